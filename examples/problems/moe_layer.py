"""A whole mixture-of-experts layer. The routing inside it makes the output jump where two experts nearly tie."""

import torch
from torch import Tensor
from torch.nn.functional import silu

cases = [dict(tokens=48, d=32, inner=24, experts=6)]
constants = ["router", "up", "down"]


def inputs(tokens: int, d: int, inner: int, experts: int) -> dict[str, object]:
    shapes = dict(router=(experts, d), up=(experts, inner, d), down=(experts, d, inner))
    weights = {name: (torch.randn(shape) / shape[-1] ** 0.5).bfloat16() for name, shape in shapes.items()}
    return dict(x=torch.randn(tokens, d).bfloat16(), **weights)


def _gates(logits: Tensor) -> Tensor:
    best, chosen = logits.float().topk(2)
    return torch.zeros_like(logits.float()).scatter(-1, chosen, best.softmax(-1))


def _mix(x: Tensor, gates: Tensor, up: Tensor, down: Tensor) -> Tensor:
    hidden = silu(torch.einsum("td,eid->tei", x.float(), up.float()))
    return torch.einsum("tei,edi->td", hidden * gates[..., None], down.float()).to(x.dtype)


def reference(x: Tensor, router: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return _mix(x, _gates(x.float() @ router.float().T), up, down)


def right_logits_in_bf16(x: Tensor, router: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return _mix(x, _gates(x @ router.T), up, down)


def right_an_expert_at_a_time(x: Tensor, router: Tensor, up: Tensor, down: Tensor) -> Tensor:
    out = torch.zeros_like(x, dtype=torch.float32)
    for expert, gates in enumerate(_gates(x.float() @ router.float().T).T):
        tokens = gates.nonzero()[:, 0]
        out[tokens] += gates[tokens, None] * (silu(x[tokens] @ up[expert].T) @ down[expert].T)
    return out.to(x.dtype)


def wrong_drops_tokens_over_capacity(x: Tensor, router: Tensor, up: Tensor, down: Tensor) -> Tensor:
    gates = _gates(x.float() @ router.float().T)
    return _mix(x, gates * ((gates > 0).cumsum(0) <= 2 * len(x) // 3), up, down)


def wrong_skips_light_experts(x: Tensor, router: Tensor, up: Tensor, down: Tensor) -> Tensor:
    gates = _gates(x.float() @ router.float().T)
    return _mix(x, gates * (gates > 0.05), up, down)


def wrong_gate_before_the_activation(x: Tensor, router: Tensor, up: Tensor, down: Tensor) -> Tensor:
    gates = _gates(x.float() @ router.float().T)
    hidden = silu(torch.einsum("td,eid->tei", x.float(), up.float()) * gates[..., None])
    return torch.einsum("tei,edi->td", hidden, down.float()).to(x.dtype)
