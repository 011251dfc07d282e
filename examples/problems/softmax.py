"""Softmax over a vocabulary, with a temperature."""

import math

import torch
from torch import Tensor

cases = [dict(rows=2, n=8200), dict(rows=5, n=333)]


def inputs(rows: int, n: int) -> dict[str, object]:
    return dict(logits=torch.randn(rows, n).half(), temperature=0.8)


def reference(logits: Tensor, temperature: float) -> Tensor:
    return (logits.float() / temperature).softmax(-1).to(logits.dtype)


def _powers(logits: Tensor, temperature: float) -> Tensor:
    scaled = logits.float() * (math.log2(math.e) / temperature)
    return (scaled - scaled.amax(-1, keepdim=True)).exp2()


def right_in_base_two(logits: Tensor, temperature: float) -> Tensor:
    powers = _powers(logits, temperature)
    return (powers * powers.sum(-1, keepdim=True).reciprocal()).to(logits.dtype)


def right_through_logsumexp(logits: Tensor, temperature: float) -> Tensor:
    scaled = logits.float() / temperature
    return (scaled - scaled.logsumexp(-1, keepdim=True)).exp().to(logits.dtype)


def wrong_no_maximum(logits: Tensor, temperature: float) -> Tensor:
    powers = (logits.float() / temperature).exp()
    return (powers / powers.sum(-1, keepdim=True)).to(logits.dtype)


def wrong_sum_skips_the_tail(logits: Tensor, temperature: float) -> Tensor:
    powers = _powers(logits, temperature)
    return (powers / powers[:, : logits.shape[1] // 32 * 32].sum(-1, keepdim=True)).to(logits.dtype)


def wrong_pads_with_zeros(logits: Tensor, temperature: float) -> Tensor:
    padded = torch.nn.functional.pad(logits, (0, -logits.shape[1] % 16))
    return reference(padded, temperature)[:, : logits.shape[1]]


def wrong_ignores_the_temperature(logits: Tensor, temperature: float) -> Tensor:
    return reference(logits, 1)
