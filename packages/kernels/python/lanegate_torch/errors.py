import difflib
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path


class UsageError(Exception):
    """A mistake that its message explains in full, so that no traceback is shown."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), 1)
    return f"; did you mean `{close[0]}`?" if close else ""


def explain(error: BaseException) -> str:
    """One line for the gate. The traceback, less the worker's own frames, is printed to be kept as evidence."""
    if isinstance(error, UsageError):
        return str(error)
    own = (str(Path(__file__).parent), "<frozen importlib")
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(own)]
    print(*report.format(), sep="", end="", file=sys.stderr, flush=True)
    place = "".join(f" (from {Path(frame.filename).name}:{frame.lineno})" for frame in report.stack[:1])
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}{place}"
