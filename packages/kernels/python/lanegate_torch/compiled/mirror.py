"""A tensor's twin in memory that PyTorch cannot reach."""

import ctypes

import torch

from ..errors import UsageError
from ..libraries import release_with
from .runtime import DeviceMemory
from .slots import span_of

# The bands around PyTorch's own tensor cannot see what happens here. This is large and finite as any float.
GUARD = bytes([0xCB]) * 16384


class Mirror:
    def __init__(self, memory: DeviceMemory, name: str, tensor: torch.Tensor) -> None:
        self._memory, self._name, self._bytes = memory, name, span_of(tensor)
        self._size = self._bytes.numel()
        self._block = memory.allocate(self._size + 2 * len(GUARD))
        release_with(self, memory.free, self._block)
        self._bands = {"before the start": 0, "past the end": len(GUARD) + self._size}
        guard = ctypes.create_string_buffer(GUARD)
        for offset in self._bands.values():
            memory.write(self._block, offset, ctypes.addressof(guard), len(GUARD))
        self.pointer = memory.pointer(self._block, len(GUARD), self._size + len(GUARD))

    def push(self) -> None:
        host = self._bytes.cpu()
        if self._size:
            self._memory.write(self._block, len(GUARD), host.data_ptr(), self._size)

    def pull(self) -> None:
        host = self._bytes if self._bytes.is_cpu else torch.empty(self._size, dtype=torch.uint8)
        if self._size:
            self._memory.read(self._block, len(GUARD), host.data_ptr(), self._size)
        self._bytes.copy_(host)
        band = ctypes.create_string_buffer(len(GUARD))
        for side, offset in self._bands.items():
            self._memory.read(self._block, offset, ctypes.addressof(band), len(GUARD))
            if band.raw != GUARD:
                raise UsageError(f"the kernel wrote {side} of `{self._name}`")
