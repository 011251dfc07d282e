"""FP8 activations with one scale for each group of 128."""

import torch
from torch import Tensor

cases = [dict(tokens=8, n=1024), dict(tokens=1, n=384)]
outputs = ["q", "scales"]

GROUP = 128
FP8 = torch.float8_e4m3fn


def inputs(tokens: int, n: int) -> dict[str, object]:
    return dict(x=torch.randn(tokens, n).bfloat16())


def _groups(x: Tensor) -> Tensor:
    return x.float().view(len(x), -1, GROUP)


def _scales(groups: Tensor, least: float = 1e-10) -> Tensor:
    return groups.abs().amax(-1, keepdim=True).clamp_min(least) / 448


def _finish(scaled: Tensor, scales: Tensor) -> tuple[Tensor, Tensor]:
    return scaled.clamp(-448, 448).flatten(1).to(FP8), scales.squeeze(-1)


def reference(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = _scales(_groups(x))
    return _finish(_groups(x) / scales, scales)


def right_times_the_reciprocal(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = _scales(_groups(x))
    return _finish(_groups(x) * scales.reciprocal(), scales)


def right_through_bf16(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = _scales(_groups(x))
    return _finish((_groups(x) / scales).bfloat16(), scales)


def wrong_truncates(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = _scales(_groups(x))
    return _finish(((_groups(x) / scales).view(torch.int32) & -(1 << 20)).view(torch.float32), scales)


def wrong_maximum_skips_the_last(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = _scales(_groups(x)[..., :-1])
    return _finish(_groups(x) / scales, scales)


def wrong_divides_zero_by_zero(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = _scales(_groups(x), least=0)
    return _finish(_groups(x) / scales, scales)


def wrong_floor_under_the_scale(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = _scales(_groups(x)).clamp_min(1e-4)
    return _finish(_groups(x) / scales, scales)
