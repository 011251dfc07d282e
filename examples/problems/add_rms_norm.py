"""Adds to the residual stream in place, and gives its RMSNorm."""

import torch
from torch import Tensor

cases = [dict(rows=4, n=2048), dict(rows=3, n=1000)]
in_place = ["residual"]


def inputs(rows: int, n: int) -> dict[str, object]:
    x, residual = torch.randn(rows, n).bfloat16(), torch.randn(rows, n).bfloat16()
    return dict(x=x, residual=residual, weight=(1 + 0.1 * torch.randn(n)).bfloat16(), eps=1e-6)


def _norm(total: Tensor, weight: Tensor, eps: float) -> Tensor:
    total = total.float()
    return (total * torch.rsqrt(total.pow(2).mean(-1, keepdim=True) + eps) * weight).to(weight.dtype)


def reference(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> Tensor:
    total = x.float() + residual.float()
    residual.copy_(total)
    return _norm(total, weight, eps)


def right_norms_the_rounded_sum(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> Tensor:
    return _norm(residual.add_(x), weight, eps)


def right_rounds_before_the_weight(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> Tensor:
    return _norm(residual.add_(x), torch.ones_like(weight), eps) * weight


def wrong_leaves_the_residual(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> Tensor:
    return _norm(x.float() + residual.float(), weight, eps)


def wrong_ten_times_eps(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> Tensor:
    return reference(x, residual, weight, 10 * eps)


def wrong_squares_summed_in_bf16(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> Tensor:
    squares = torch.zeros_like(x[:, :1])
    for part in residual.add_(x).split(8, -1):
        squares += part.pow(2).sum(-1, keepdim=True)
    return (residual.float() * torch.rsqrt(squares.float() / x.shape[1] + eps) * weight).to(x.dtype)
