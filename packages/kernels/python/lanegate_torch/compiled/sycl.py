"""A SYCL function, with the queue and the device memory that `glue/sycl.inc` provides."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_size_t, c_void_p
from functools import partial

from .runtime import reporting
from .slots import Value, addresses
from .spec import CaseCall, CompiledSpec


class SyclRuntime:
    def __init__(self, spec: CompiledSpec, library: ctypes.CDLL) -> None:
        self.memory = self
        self._call = reporting(library, "lanegate_call", spec["entry"])
        self._wait = reporting(library, "lanegate_sycl_wait", spec["entry"])
        opening, self._allocate, self._free, self._copy = (
            reporting(library, f"lanegate_sycl_{name}", f"SYCL's {name}")
            for name in ("open", "allocate", "free", "copy")
        )
        self._queue = c_void_p()
        uuid = spec["device"]["uuid"]
        opening(byref(self._queue), spec["device"]["kind"] == "gpu", uuid and bytes.fromhex(uuid))

    def allocate(self, size: int) -> int:
        block = c_void_p()
        self._allocate(self._queue, byref(block), c_size_t(size))
        return block.value or 0

    def free(self, block: int) -> None:
        self._free(self._queue, c_void_p(block))

    def pointer(self, block: int, offset: int, size: int) -> int:
        return block + offset

    def write(self, block: int, offset: int, host: int, size: int) -> None:
        self._copy(self._queue, c_void_p(block + offset), c_void_p(host), c_size_t(size))

    def read(self, block: int, offset: int, host: int, size: int) -> None:
        self._copy(self._queue, c_void_p(host), c_void_p(block + offset), c_size_t(size))

    def wait(self) -> None:
        self._wait(self._queue)

    def prepare(self, call: CaseCall, values: Sequence[Value]) -> Callable[[], None]:
        slots = addresses(values)
        for at, argument in enumerate(call["args"]):
            if "queue" in argument:
                slots[at] = self._queue.value if argument["queue"] == "object" else ctypes.addressof(self._queue)
        return partial(self._call, slots)
