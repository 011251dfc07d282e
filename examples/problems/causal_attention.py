"""Causal attention over a sliding window."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

cases = [dict(heads=2, tokens=100, d=32, window=96)]


def inputs(heads: int, tokens: int, d: int, window: int) -> dict[str, object]:
    q, k, v = (torch.randn(1, heads, tokens, d).bfloat16() for _ in range(3))
    return dict(q=q, k=k, v=v, window=window)


def _seen(q: Tensor, window: int) -> Tensor:
    return torch.ones(q.shape[2], q.shape[2], dtype=torch.bool, device=q.device).tril().triu(1 - window)


def _scores(q: Tensor, k: Tensor, window: int, hidden: float = -torch.inf) -> Tensor:
    return (q.float() @ k.float().mT).mul(q.shape[-1] ** -0.5).masked_fill(~_seen(q, window), hidden)


def reference(q: Tensor, k: Tensor, v: Tensor, window: int) -> Tensor:
    return (_scores(q, k, window).softmax(-1) @ v.float()).to(q.dtype)


def right_pytorch_sdpa(q: Tensor, k: Tensor, v: Tensor, window: int) -> Tensor:
    return scaled_dot_product_attention(q, k, v, _seen(q, window))


def right_probabilities_in_bf16(q: Tensor, k: Tensor, v: Tensor, window: int) -> Tensor:
    scores = _scores(q, k, window)
    powers = (scores - scores.amax(-1, keepdim=True)).exp()
    return (powers.bfloat16().float() @ v.float() / powers.sum(-1, keepdim=True)).to(q.dtype)


def wrong_window_one_too_long(q: Tensor, k: Tensor, v: Tensor, window: int) -> Tensor:
    return reference(q, k, v, window + 1)


def wrong_masks_with_minus_fifty(q: Tensor, k: Tensor, v: Tensor, window: int) -> Tensor:
    return (_scores(q, k, window, hidden=-50).softmax(-1) @ v.float()).to(q.dtype)


def wrong_probabilities_in_fp8(q: Tensor, k: Tensor, v: Tensor, window: int) -> Tensor:
    coarse = (_scores(q, k, window).softmax(-1) * 256).to(torch.float8_e4m3fn).float() / 256
    return (coarse @ v.float()).to(q.dtype)
