"""Symmetric 4-bit quantising with one scale a row, two values to a byte."""

from collections.abc import Callable

import torch
from torch import Tensor

cases = [dict(rows=16, n=512), dict(rows=3, n=130)]
outputs = ["packed", "scales"]


def inputs(rows: int, n: int) -> dict[str, object]:
    return dict(x=torch.randn(rows, n).half())


def _quantise(x: Tensor, rounding: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
    scales = x.float().abs().amax(-1, keepdim=True).clamp_min(1e-8) / 7
    codes = (rounding(x.float() / scales).clamp(-8, 7) + 8).to(torch.uint8)
    return codes[:, ::2] | codes[:, 1::2] << 4, scales


def reference(x: Tensor) -> tuple[Tensor, Tensor]:
    return _quantise(x, torch.round)


def right_halves_go_up(x: Tensor) -> tuple[Tensor, Tensor]:
    return _quantise(x, lambda scaled: (scaled + 0.5).floor())


def right_through_fp16(x: Tensor) -> tuple[Tensor, Tensor]:
    return _quantise(x, lambda scaled: scaled.half().round())


def wrong_truncates(x: Tensor) -> tuple[Tensor, Tensor]:
    return _quantise(x, torch.trunc)


def wrong_rounds_twice(x: Tensor) -> tuple[Tensor, Tensor]:
    return _quantise(x, lambda scaled: ((scaled * 16).round() / 16).round())


def wrong_nibbles_swapped(x: Tensor) -> tuple[Tensor, Tensor]:
    packed, scales = reference(x)
    return packed >> 4 | packed << 4, scales
