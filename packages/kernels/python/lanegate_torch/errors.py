import traceback
from pathlib import Path


class UsageError(Exception):
    """A mistake that its message explains in full, so that no traceback is shown."""


def explain(error: BaseException) -> str:
    """The error first, then the user's own frames: the harness's would only hide them."""
    if isinstance(error, UsageError):
        return str(error)
    own = (str(Path(__file__).parent), "<frozen importlib")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(own)]
    return f"{type(error).__name__}: {error}\n{''.join(traceback.format_list(frames[-5:]))}".rstrip()
