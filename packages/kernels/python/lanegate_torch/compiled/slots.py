"""Arguments as C values. A kernel takes them as a list of their addresses, in every language."""

import ctypes
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import torch

from .spec import Argument, Geometry

if TYPE_CHECKING:
    Value: TypeAlias = ctypes._SimpleCData[int] | ctypes._SimpleCData[float] | ctypes.c_void_p
else:
    Value = object


def number(argument: Argument) -> Value:
    dtype, text = argument["dtype"], argument["value"]
    if "float" not in dtype:
        whole: Value = getattr(ctypes, f"c_{dtype}")(int(text))
        return whole
    if dtype.endswith("16"):
        return ctypes.c_int16(int(torch.tensor(float(text), dtype=getattr(torch, dtype)).view(torch.int16)))
    return ctypes.c_float(float(text)) if dtype == "float32" else ctypes.c_double(float(text))


def addresses(values: Sequence[Value]) -> "ctypes.Array[ctypes.c_void_p]":
    """The caller keeps `values` alive."""
    return (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))


def extents(geometry: Geometry) -> list[int]:
    """The grid and the block in three dimensions each, then the bytes of shared memory."""
    return [*[*geometry["grid"], 1, 1][:3], *[*geometry["block"], 1, 1][:3], geometry["shared_bytes"]]


def span_of(tensor: torch.Tensor) -> torch.Tensor:
    """Every byte from its first element to its last, whatever its strides."""
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.as_strided([last + 1 if tensor.numel() else 0], [1]).view(torch.uint8)
