"""The coordinator's buffers, and the tensors that lie in them."""

from collections.abc import Sequence
from typing import TypedDict

import torch

from .fences import fenced
from .layout import Form, arranged, byte_count, dtype_of


class Range(TypedDict):
    buffer: int
    offset: int
    bytes: int


class View(Form):
    name: str
    role: str
    buffer: int
    offset: int


class Memory:
    def __init__(self, device: torch.device, sizes: Sequence[int], fence: str | None = None) -> None:
        self._buffers = [
            fenced(size, fence, device) if fence else torch.empty(size, dtype=torch.uint8, device=device)
            for size in sizes
        ]
        self._tensors: dict[tuple[int, int], torch.Tensor] = {}

    def at(self, span: Range) -> torch.Tensor:
        return self._buffers[span["buffer"]].narrow(0, span["offset"], span["bytes"])

    def overwriting(self, span: Range) -> torch.Tensor:
        """An arm may keep what it made of a tensor for as long as that has the same version."""
        if (tensor := self._tensors.get((span["buffer"], span["offset"]))) is not None:
            torch.autograd.graph.increment_version(tensor)
        return self.at(span)

    def fill(self, span: Range, value: int) -> None:
        self.at(span).fill_(value)

    def write(self, span: Range, data: memoryview) -> None:
        if data:
            self.overwriting(span).copy_(torch.frombuffer(data, dtype=torch.uint8))

    def read(self, span: Range) -> bytearray:
        data = bytearray(span["bytes"])
        if data:
            torch.frombuffer(data, dtype=torch.uint8).copy_(self.at(span))
        return data

    def tensor(self, view: View) -> torch.Tensor:
        """It gets a storage of its own: torch.compile refuses to write to views of one storage in several dtypes."""
        buffer = self._buffers[view["buffer"]]
        tensor = torch.empty(0, dtype=dtype_of(view), device=buffer.device)
        start = int(buffer.storage_offset()) + view["offset"]
        end = start + byte_count(view)
        tensor = arranged(tensor.set_(buffer.untyped_storage()[start:end]), view)
        self._tensors[view["buffer"], view["offset"]] = tensor
        return tensor

    def holds(self, tensor: torch.Tensor) -> bool:
        return any(0 <= tensor.data_ptr() - buffer.data_ptr() < buffer.numel() for buffer in self._buffers)
