"""Rotary position embedding, with the two halves of a head paired as Llama pairs them."""

import torch
from torch import Tensor

cases = [dict(tokens=33, heads=4, d=64), dict(tokens=1, heads=3, d=80)]


def inputs(tokens: int, heads: int, d: int) -> dict[str, object]:
    return dict(x=torch.randn(tokens, heads, d).bfloat16(), positions=torch.randint(300, 4096, (tokens,)))


def _angles(x: Tensor, positions: Tensor) -> Tensor:
    frequencies = 10_000 ** (-torch.arange(0, x.shape[-1], 2, device=x.device) / x.shape[-1])
    return (positions[:, None] * frequencies)[:, None]


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    low, high = x.to(cos.dtype).chunk(2, -1)
    return torch.cat([low * cos - high * sin, high * cos + low * sin], -1).to(x.dtype)


def _by(x: Tensor, angles: Tensor) -> Tensor:
    return _rotate(x, angles.cos(), angles.sin())


def reference(x: Tensor, positions: Tensor) -> Tensor:
    return _by(x, _angles(x, positions))


def right_in_bf16(x: Tensor, positions: Tensor) -> Tensor:
    angles = _angles(x, positions)
    return _rotate(x, angles.cos().bfloat16(), angles.sin().bfloat16())


def right_as_complex_numbers(x: Tensor, positions: Tensor) -> Tensor:
    turned = torch.complex(*x.float().chunk(2, -1)) * torch.exp(1j * _angles(x, positions))
    return torch.cat([turned.real, turned.imag], -1).to(x.dtype)


def wrong_angles_in_fp16(x: Tensor, positions: Tensor) -> Tensor:
    return _by(x, _angles(x, positions).half().float())


def wrong_pairs_neighbours(x: Tensor, positions: Tensor) -> Tensor:
    return reference(torch.cat([x[..., ::2], x[..., 1::2]], -1), positions)


def wrong_slowest_pair_stands_still(x: Tensor, positions: Tensor) -> Tensor:
    angles = _angles(x, positions)
    angles[..., -1] = 0
    return _by(x, angles)
