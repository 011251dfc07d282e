import difflib
import inspect
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

_INSTALLED = re.compile(r"/(?:site|dist)-packages/")


class UsageError(Exception):
    """A mistake that its message explains in full, so that no traceback is shown."""


class Misfit(UsageError):
    """An arm that does not fit the operation, or an operation that does not fit the card: bad input, not a verdict."""

    kind = "arm"


class Shortage(Misfit):
    """The machine lacks memory or a package, which says nothing of the code."""

    kind = "machine"


class NoGraph(Misfit):
    """Eager launches may still work."""

    kind = "graph"


def place_of(function: object) -> str:
    """`kernel.py:12: `, or nothing for what has no source."""
    code = getattr(inspect.unwrap(function) if callable(function) else None, "__code__", None)
    return f"{Path(code.co_filename).name}:{code.co_firstlineno}: " if code else ""


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Those in the user's files, the outermost first."""
    others = (str(Path(__file__).parent), sysconfig.get_path("stdlib"), "<")
    frames = traceback.extract_tb(error.__traceback__)
    return [each for each in frames if not each.filename.startswith(others) and not _INSTALLED.search(each.filename)]


def place_in(error: BaseException) -> str:
    """`kernel.py:12: `, for the user's line that is nearest to the error."""
    return "".join(f"{Path(frame.filename).name}:{frame.lineno}: " for frame in _own_frames(error)[-1:])


def as_misfit(error: BaseException) -> BaseException:
    """An arm that lacks a package or memory says nothing of its arithmetic."""
    if isinstance(error, ModuleNotFoundError):
        advice = "install it there, or name another interpreter with --python"
        return Shortage(f"{place_in(error)}it imports `{error.name}`, which {sys.executable} lacks: {advice}")
    if is_out_of_memory(error) and not isinstance(error, UsageError):
        return Shortage(f"{place_in(error)}it ran out of memory: make it smaller, as with --size NAME=VALUE")
    return error


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(re.search("out of memory|can't allocate memory", str(error)))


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
    place = "".join(
        f" (from {Path(frame.filename).name}:{frame.lineno})" for frame in (_own_frames(error) or report.stack)[:1]
    )
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}{place}"
