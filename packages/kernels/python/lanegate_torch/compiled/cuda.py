"""A CUDA kernel, launched through the driver on PyTorch's own tensors and stream."""

import ctypes
from collections.abc import Callable, Sequence
from itertools import count

import torch

from ..errors import UsageError
from ..libraries import open_path
from .slots import Value, addresses, extents
from .spec import CaseCall, CompiledSpec

DEFAULT_SHARED_BYTES = 48 << 10
MAX_DYNAMIC_SHARED_BYTES = 8


def current_stream() -> int:
    """Asked at each call, since a graph is captured on a stream of its own. The public way takes microseconds."""
    return torch._C._cuda_getCurrentRawStream(0)


class CudaRuntime:
    memory = None

    def __init__(self, spec: CompiledSpec, binary: bytes) -> None:
        # It makes PyTorch's context the current one.
        torch.cuda.synchronize()
        self._entry = spec["entry"]
        self._driver = driver = open_path("libcuda.so.1")
        module, self._function = ctypes.c_void_p(), ctypes.c_void_p()
        loading = "load the binary (is it for this card, and from a compiler no newer than the driver?)"
        self._check(driver.cuModuleLoadData(ctypes.byref(module), binary), loading)
        found = driver.cuModuleGetFunction(ctypes.byref(self._function), module, str(spec["symbol"]).encode())
        self._check(found, f"find the kernel {self._entry}")

    def _check(self, result: int, action: str) -> None:
        if result:
            text = ctypes.c_char_p(b"unknown error")
            self._driver.cuGetErrorString(result, ctypes.byref(text))
            raise UsageError(f"CUDA could not {action}: {(text.value or b'').decode()}")

    def _require_sizes(self, values: Sequence[Value]) -> None:
        """All that a ready binary tells of its parameters, to a driver for CUDA 12.4 or later."""
        if not hasattr(self._driver, "cuFuncGetParamInfo"):
            return
        offset, size, taken = ctypes.c_size_t(), ctypes.c_size_t(), []
        for at in count():
            if self._driver.cuFuncGetParamInfo(self._function, ctypes.c_size_t(at), *map(ctypes.byref, (offset, size))):
                break
            taken.append(size.value)
        if taken != (given := [ctypes.sizeof(value) for value in values]):
            raise UsageError(f"{self._entry} takes arguments of {taken} bytes, and is given {given}")

    def prepare(self, call: CaseCall, values: Sequence[Value]) -> Callable[[], None]:
        assert call["geometry"] is not None
        self._require_sizes(values)
        sizes = extents(call["geometry"])
        if sizes[-1] > DEFAULT_SHARED_BYTES:
            allowed = self._driver.cuFuncSetAttribute(self._function, MAX_DYNAMIC_SHARED_BYTES, sizes[-1])
            self._check(allowed, f"give {self._entry} {sizes[-1]} bytes of shared memory")
        launch, stream = self._driver.cuLaunchKernel, ctypes.c_void_p()
        arguments = (self._function, *map(ctypes.c_uint, sizes), stream, addresses(values), None)

        def run() -> None:
            stream.value = current_stream()
            if result := launch(*arguments):
                self._check(result, f"launch {self._entry} on the grid {sizes[:3]} with the block {sizes[3:6]}")

        return run
