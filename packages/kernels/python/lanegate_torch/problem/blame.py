"""Turns an exception of the user's code into one message with their file and line."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import Misfit, UsageError, is_out_of_memory
from ..locate import is_installed

_OWN = Path(__file__).parents[1]


def _place(error: BaseException) -> str:
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    users = [
        f"{path.name}:{line}: "
        for path, line in frames
        if path.suffix == ".py" and not path.is_relative_to(_OWN) and not is_installed("", path)
    ]
    return users[-1] if users else ""


@contextmanager
def blamed(doing: str) -> Iterator[None]:
    """`doing` is such as `the reference, in the case n=4,`."""
    try:
        yield
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        first_line = str(error).strip().partition("\n")[0]
        if is_out_of_memory(error):
            raise Misfit(f"{_place(error)}{doing} ran out of memory: make it smaller with --size NAME=VALUE") from error
        raise Misfit(f"{_place(error)}{doing} raised {type(error).__name__}: {first_line}") from error
