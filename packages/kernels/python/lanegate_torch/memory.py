"""The coordinator's buffers, and the tensors that lie in them."""

import math
from collections.abc import Sequence
from typing import TypedDict

import torch


class Range(TypedDict):
    buffer: int
    offset: int
    bytes: int


class View(TypedDict):
    name: str
    dtype: str
    shape: list[int]
    role: str
    buffer: int
    offset: int


class Memory:
    def __init__(self, device: torch.device, sizes: Sequence[int]) -> None:
        self._buffers = [torch.empty(size, dtype=torch.uint8, device=device) for size in sizes]

    def _bytes(self, span: Range) -> torch.Tensor:
        return self._buffers[span["buffer"]].narrow(0, span["offset"], span["bytes"])

    def fill(self, span: Range, value: int) -> None:
        self._bytes(span).fill_(value)

    def write(self, span: Range, data: memoryview) -> None:
        if data:
            self._bytes(span).copy_(torch.frombuffer(data, dtype=torch.uint8))

    def read(self, span: Range) -> bytearray:
        data = bytearray(span["bytes"])
        if data:
            torch.frombuffer(data, dtype=torch.uint8).copy_(self._bytes(span))
        return data

    def tensor(self, view: View) -> torch.Tensor:
        """It gets a storage of its own: torch.compile refuses to write to views of one storage in several dtypes."""
        buffer = self._buffers[view["buffer"]]
        tensor = torch.empty(0, dtype=getattr(torch, view["dtype"]), device=buffer.device)
        end = view["offset"] + math.prod(view["shape"]) * tensor.element_size()
        return tensor.set_(buffer.untyped_storage()[view["offset"] : end]).view(view["shape"])

    def holds(self, tensor: torch.Tensor) -> bool:
        return any(0 <= tensor.data_ptr() - buffer.data_ptr() < buffer.numel() for buffer in self._buffers)
