"""The gated activation of a Llama MLP."""

import torch
from torch import Tensor
from torch.nn.functional import silu

cases = [dict(tokens=4, n=1376), dict(tokens=1, n=250)]


def inputs(tokens: int, n: int) -> dict[str, object]:
    return dict(gate=torch.randn(tokens, n).bfloat16(), up=torch.randn(tokens, n).bfloat16())


def reference(gate: Tensor, up: Tensor) -> Tensor:
    return silu(gate) * up


def right_one_rounding(gate: Tensor, up: Tensor) -> Tensor:
    return (gate.float() / (1 + (-gate.float()).exp()) * up.float()).to(gate.dtype)


def right_through_tanh(gate: Tensor, up: Tensor) -> Tensor:
    half = gate.float() / 2
    return (half * (1 + half.tanh()) * up.float()).to(gate.dtype)


def wrong_overflows(gate: Tensor, up: Tensor) -> Tensor:
    grown = gate.float().exp()
    return (gate.float() * grown / (1 + grown) * up.float()).to(gate.dtype)


def wrong_clamps_the_gate(gate: Tensor, up: Tensor) -> Tensor:
    return reference(gate.clamp(-7, 7), up)


def wrong_in_fp16(gate: Tensor, up: Tensor) -> Tensor:
    return (silu(gate.half()) * up.half()).to(gate.dtype)
