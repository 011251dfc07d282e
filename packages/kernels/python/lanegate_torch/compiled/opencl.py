"""An OpenCL kernel, on one in-order queue."""

import ctypes
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p

from ..errors import UsageError
from ..libraries import open_path, release_with
from .slots import Value, extents
from .spec import CaseCall, CompiledSpec

ALL_DEVICES, READ_WRITE = c_uint64(0xFFFFFFFF), c_uint64(1)
DEVICE_NAME, DEVICE_UUID, BUFFER_REGION = 0x102B, 0x106A, 0x1220
ERRORS = {
    -4: "the device has no room",
    -5: "the device ran out of resources",
    -42: "the binary is for another device or driver",
    -51: "an argument has another size",
    -52: "it takes more arguments",
    -54: "the block does not suit the kernel or the device",
    -55: "the block is too large for the device",
    -61: "the buffer is larger than the device allows",
}


def _check(result: int, action: str) -> None:
    if result:
        raise UsageError(f"OpenCL could not {action}: {ERRORS.get(result, 'it failed')} (error {result})")


class OpenclRuntime:
    def __init__(self, spec: CompiledSpec, binary: bytes) -> None:
        self.memory = self
        self._entry = spec["entry"]
        self._cl = open_path(os.environ.get("LANEGATE_OPENCL_LIBRARY") or "libOpenCL.so.1")
        self._parts: dict[int, list[c_void_p]] = defaultdict(list)
        device = self._find(spec["device"])
        self._context = self._create("Context", None, 1, byref(device), None, None)
        self._queue = self._create("CommandQueue", self._context, device, c_uint64(0))
        size, data = byref(c_size_t(len(binary))), byref(ctypes.c_char_p(binary))
        self._program = self._create("ProgramWithBinary", self._context, 1, byref(device), size, data, None)
        _check(self._cl.clBuildProgram(self._program, 1, byref(device), b"", None, None), "load the binary")

    def _handles(self, query: Callable[..., int], *arguments: object) -> Iterator[c_void_p]:
        found, count = (c_void_p * 64)(), c_uint()
        query(*arguments, len(found), found, byref(count))
        return map(c_void_p, found[: count.value])

    def _info(self, device: c_void_p, which: int) -> bytes:
        answer = ctypes.create_string_buffer(1024)
        self._cl.clGetDeviceInfo(device, which, c_size_t(len(answer)), answer, None)
        return answer.raw

    def _find(self, wanted: dict[str, str | None]) -> c_void_p:
        for platform in self._handles(self._cl.clGetPlatformIDs):
            for device in self._handles(self._cl.clGetDeviceIDs, platform, ALL_DEVICES):
                name, uuid = self._info(device, DEVICE_NAME).partition(b"\0")[0], self._info(device, DEVICE_UUID)[:16]
                if name.decode() == wanted["name"] and wanted["uuid"] in (None, uuid.hex()):
                    return device
        raise UsageError(f"OpenCL no longer lists the device {wanted['name']}")

    def _create(self, what: str, *arguments: object) -> c_void_p:
        function, result = self._cl[f"clCreate{what}"], ctypes.c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(result)))
        _check(result.value, f"create a {what}")
        return handle

    def allocate(self, size: int) -> int:
        return self._create("Buffer", self._context, READ_WRITE, c_size_t(size), None).value or 0

    def free(self, block: int) -> None:
        for handle in (*self._parts.pop(block, []), c_void_p(block)):
            self._cl.clReleaseMemObject(handle)

    def pointer(self, block: int, offset: int, size: int) -> int:
        part = self._create("SubBuffer", c_void_p(block), READ_WRITE, BUFFER_REGION, (c_size_t * 2)(offset, size))
        self._parts[block].append(part)
        return part.value or 0

    def _copy(self, function: Callable[..., int], block: int, offset: int, host: int, size: int) -> None:
        span = (c_size_t(offset), c_size_t(size), c_void_p(host))
        _check(function(self._queue, c_void_p(block), True, *span, 0, None, None), "copy a tensor")

    def write(self, block: int, offset: int, host: int, size: int) -> None:
        self._copy(self._cl.clEnqueueWriteBuffer, block, offset, host, size)

    def read(self, block: int, offset: int, host: int, size: int) -> None:
        self._copy(self._cl.clEnqueueReadBuffer, block, offset, host, size)

    def wait(self) -> None:
        _check(self._cl.clFinish(self._queue), f"run {self._entry}")

    def prepare(self, call: CaseCall, values: Sequence[Value]) -> Callable[[], None]:
        """Each call has a kernel object of its own, so that no argument is set inside the timer."""
        geometry = call["geometry"]
        assert geometry is not None
        kernel = self._create("Kernel", self._program, self._entry.encode())
        for at, (argument, value) in enumerate(zip(call["args"], values, strict=True)):
            local = argument.get("local_bytes")
            size, address = (local, None) if local else (ctypes.sizeof(value), byref(value))
            _check(self._cl.clSetKernelArg(kernel, at, c_size_t(size), address), f"pass argument {at + 1}")
        sizes = extents(geometry)
        block = (c_size_t * 3)(*sizes[3:6])
        whole = (c_size_t * 3)(*(sizes[at] * block[at] for at in range(3)))
        dimensions = max(len(geometry["grid"]), len(geometry["block"]))
        launch = self._cl.clEnqueueNDRangeKernel
        arguments = (self._queue, kernel, dimensions, None, whole, block, 0, None, None)

        def run() -> None:
            if result := launch(*arguments):
                _check(result, f"launch {self._entry} on the grid {sizes[:3]} with the block {sizes[3:6]}")

        release_with(run, lambda handle: self._cl.clReleaseKernel(c_void_p(handle)), kernel.value or 0)
        return run
