"""What a workload means by `{"type": "random"}`."""

import math
import re
from collections.abc import Callable

import torch
from torch import Tensor

from ..errors import UsageError


def random_tensor(name: str, shape: list[int], dtype: torch.dtype) -> Tensor:
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if not dtype.is_floating_point:
        bound = 128 if dtype.itemsize == 1 else 1024
        return torch.randint(-bound, bound, shape).to(dtype)
    if "float4" in str(dtype):
        raise UsageError(f"`{name}` is FP4, which cannot be drawn at random: give it as a safetensors or custom input")
    return (torch.randn(shape).clamp(-2, 2) if dtype.itemsize == 1 else torch.randn(shape)).to(dtype)


def _between(low: float, high: float) -> Callable[[Tensor], Tensor]:
    return lambda normal: normal.uniform_(low, high)


# SOL-ExecBench shapes a random float by its name, so that the references stay within their domains.
_SHAPED_BY_NAME: dict[str, Callable[[Tensor], Tensor]] = {
    r"(.*_)?(layer)?norm\d*_weight": torch.ones_like,
    r"(.*_)?(layer)?norm\d*_bias": torch.zeros_like,
    r"(x|text|drop|aspect_ratio|attention)_mask": lambda normal: (normal > 0).float(),
    r"(rope_)?cos(_cached)?": torch.cos,
    r"(rope_)?sin(_cached)?": torch.sin,
    r"(.*_)?(r?std|var|variance)\d*": lambda normal: normal.abs() + 0.1,
    r"A": _between(-1, -0.001),
    r"A_log": _between(-5, -1),
    r"A_cumsum": lambda normal: normal.uniform_(-0.1, 0).cumsum(-1),
    r"g": _between(-5, 0),
    r"(attn|attention|routing)_weights": lambda normal: normal.softmax(-1),
    r"(weight|.*_(weights?|projs?|weight_matrix))\d*": lambda normal: (
        normal / math.sqrt(normal.shape[-1]) if normal.dim() > 1 else normal
    ),
}


def shaped_tensor(name: str, shape: list[int], dtype: torch.dtype) -> Tensor:
    if not dtype.is_floating_point or dtype.itemsize == 1:
        return random_tensor(name, shape, dtype)
    if name in ("attention_mask", "causal_mask") and len(shape) > 1 and shape[-1] == shape[-2]:
        return torch.full(shape, torch.finfo(dtype).min, dtype=dtype).triu(1)
    shape_it = next((each for pattern, each in _SHAPED_BY_NAME.items() if re.fullmatch(pattern, name)), torch.positive)
    return shape_it(torch.randn(shape)).to(dtype)
