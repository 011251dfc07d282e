"""A GEMV with 4-bit weights, two to a byte, and one scale for each group of 64."""

import torch
from torch import Tensor

cases = [dict(n=48, k=2048), dict(n=17, k=192)]
constants = ["packed", "scales"]

GROUP = 64


def inputs(n: int, k: int) -> dict[str, object]:
    packed = torch.randint(0, 256, (n, k // 2), dtype=torch.uint8)
    return dict(x=torch.randn(k).half(), packed=packed, scales=(0.002 + 0.002 * torch.rand(n, k // GROUP)).half())


def _codes(packed: Tensor) -> Tensor:
    return torch.stack([packed & 15, packed >> 4], -1).view(len(packed), -1, GROUP).float()


def _by_group(x: Tensor, codes: Tensor, scales: Tensor) -> Tensor:
    return (codes * x.float().view(-1, GROUP)).sum(-1) * scales


def reference(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    return (((_codes(packed) - 8) * scales[..., None]).flatten(1) @ x.float()).to(x.dtype)


def right_weights_in_fp16(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    return (((_codes(packed) - 8).half() * scales[..., None]).flatten(1).float() @ x.float()).to(x.dtype)


def right_zero_point_taken_out(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    correction = 8 * x.float().view(-1, GROUP).sum(-1) * scales
    return (_by_group(x, _codes(packed), scales) - correction).sum(-1).to(x.dtype)


def wrong_activations_in_int8(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    step = x.float().abs().max() / 127
    return _by_group((x / step).round() * step, _codes(packed) - 8, scales).sum(-1).to(x.dtype)


def wrong_scales_in_bf16(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    return reference(x, packed, scales.bfloat16())


def wrong_last_nibble_dropped(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    codes = _codes(packed) - 8
    codes[:, -1, -1] = 0
    return _by_group(x, codes, scales).sum(-1).to(x.dtype)
