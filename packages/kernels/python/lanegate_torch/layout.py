"""How a tensor lies in memory, so that it keeps its strides wherever its bytes are copied."""

import math
from collections.abc import Sequence
from typing import TypedDict

import torch

# The types that plans name themselves. Any other travels as an integer of its width.
PLAIN_TYPES = frozenset(
    {"bfloat16", "float16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"}
    | {"int8", "uint8", "int16", "int32", "int64", "bool"}
)
CARRIERS = {1: "uint8", 2: "int16", 4: "int32", 8: "int64"}


class Shaped(TypedDict):
    dtype: str
    shape: list[int]


class Form(Shaped, total=False):
    strides: list[int]
    torch_dtype: str


def type_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def form_of(tensor: torch.Tensor, *, dense: bool = False) -> Form:
    name = type_name(tensor.dtype)
    form = Form(dtype=name if name in PLAIN_TYPES else CARRIERS[tensor.element_size()], shape=list(tensor.shape))
    if name not in PLAIN_TYPES:
        form["torch_dtype"] = name
    if not dense and not tensor.is_contiguous():
        form["strides"] = list(tensor.stride())
    return form


def _span(shape: Sequence[int], strides: Sequence[int] | None) -> int:
    if strides is None or 0 in shape:
        return math.prod(shape)
    return 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))


def dtype_of(form: Form) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, form.get("torch_dtype", form["dtype"]))
    return dtype


def byte_count(form: Form) -> int:
    return _span(form["shape"], form.get("strides")) * dtype_of(form).itemsize


def bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    """The memory from its first element to its last, with any gaps. Nothing is copied."""
    return tensor.as_strided([_span(tensor.shape, tensor.stride())], [1]).view(torch.uint8)


def is_same(one: torch.Tensor, other: torch.Tensor) -> bool:
    """Whether one is the other, or all of it in another shape."""
    return one is other or (one.nbytes == other.nbytes > 0 and one.data_ptr() == other.data_ptr())


def arranged(flat: torch.Tensor, form: Form) -> torch.Tensor:
    return flat.as_strided(form["shape"], form["strides"]) if "strides" in form else flat.view(form["shape"])


def shaped(data: torch.Tensor, form: Form) -> torch.Tensor:
    """The reverse of `bytes_of`."""
    return arranged(data.view(dtype_of(form)) if data.numel() else data.new_empty(0, dtype=dtype_of(form)), form)


def copied(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """With the same strides, which `to` and `clone` keep only for dense tensors."""
    return shaped(bytes_of(tensor).to(device, copy=True), form_of(tensor))


def laid_out(values: torch.Tensor, model: torch.Tensor) -> torch.Tensor:
    """These values with the model's strides. Where its elements share memory, the first of them is taken."""
    if model.is_contiguous():
        return values.contiguous()
    result = copied(model, model.device)
    once = tuple(slice(0, 1) if stride == 0 else slice(None) for stride in model.stride())
    result[once].copy_(values[once])
    return result
