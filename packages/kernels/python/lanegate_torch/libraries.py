"""Opens shared libraries, and frees what they hand out."""

import ctypes
import weakref
from collections.abc import Callable
from pathlib import Path

from .errors import UsageError


def open_library(binary: bytes) -> ctypes.CDLL:
    """From memory, so that the bytes that were hashed are the bytes that run. The descriptor stays open with it."""
    # Conda's Pythons are built without os.memfd_create.
    descriptor = ctypes.CDLL(None).memfd_create(b"kernel", 0)
    with open(descriptor, "wb", closefd=False) as file:
        file.write(binary)
    return open_path(f"/proc/self/fd/{descriptor}")


def open_path(path: str) -> ctypes.CDLL:
    """A file, or else a name for the system's loader to look for."""
    try:
        return ctypes.CDLL(str(Path(path).absolute()) if Path(path).exists() else path)
    except OSError as error:
        raise UsageError(f"a library cannot be loaded: {error}") from error


def release_with(owner: object, free: Callable[[int], object], handle: int) -> Callable[[], object]:
    """Frees the handle when its owner goes, or when the result is called. Not at exit: a driver may be gone by then."""
    release = weakref.finalize(owner, free, handle)
    release.atexit = False  # type: ignore[misc]
    return release


def mapped_files() -> str:
    """For `src/arms/libraries/watch.ts`. Only Linux tells."""
    maps = Path("/proc/self/maps")
    return maps.read_text(errors="replace") if maps.exists() else ""
