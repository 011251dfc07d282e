"""What each language brings to a compiled arm."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Protocol

from ..errors import UsageError
from .slots import Value
from .spec import CaseCall


class DeviceMemory(Protocol):
    """Memory that PyTorch cannot reach. A block is known by the runtime's own handle."""

    def allocate(self, size: int) -> int: ...
    def free(self, block: int) -> None: ...
    def pointer(self, block: int, offset: int, size: int) -> int: ...
    def write(self, block: int, offset: int, host: int, size: int) -> None: ...
    def read(self, block: int, offset: int, host: int, size: int) -> None: ...
    def wait(self) -> None: ...


class Runtime(Protocol):
    @property
    def memory(self) -> DeviceMemory | None:
        """None where the kernel works on the tensors themselves."""

    def prepare(self, call: CaseCall, values: Sequence[Value]) -> Callable[[], None]:
        """One call, with nothing left to look up. Each queue, stream and local array is null in `values`."""


def reporting(library: ctypes.CDLL, name: str, doing: str) -> Callable[..., None]:
    """A function of the glue, which returns what went wrong."""
    function = library[name]
    function.restype = ctypes.c_char_p

    def call(*arguments: object) -> None:
        if failure := function(*arguments):
            raise UsageError(f"{doing} failed: {failure.decode(errors='replace')}")

    return call
