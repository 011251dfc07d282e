"""Turns an exception of the user's code into one message with their file and line."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import Misfit, Shortage, UsageError, is_out_of_memory, place_in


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
            raise Shortage(
                f"{place_in(error)}{doing} ran out of memory: make it smaller with --size NAME=VALUE"
            ) from error
        raise Misfit(f"{place_in(error)}{doing} raised {type(error).__name__}: {first_line}") from error
