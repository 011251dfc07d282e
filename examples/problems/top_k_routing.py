"""Chooses each token's experts and their weights. BF16 logits often tie, and either expert is then right."""

import torch
from torch import Tensor

cases = [dict(tokens=64, experts=60, k=4), dict(tokens=3, experts=8, k=2)]
outputs = ["weights", "experts"]


def inputs(tokens: int, experts: int, k: int) -> dict[str, object]:
    return dict(logits=torch.randn(tokens, experts).bfloat16(), k=k)


def reference(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    weights, experts = logits.float().softmax(-1).topk(k)
    return weights / weights.sum(-1, keepdim=True), experts.int()


def right_softmax_of_the_chosen(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    best, experts = logits.float().topk(k)
    return best.softmax(-1), experts.int()


def right_last_of_a_tie(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    best, experts = (each[:, -k:].flip(-1) for each in logits.float().sort(stable=True))
    return best.softmax(-1), experts.int()


def wrong_repeats_an_expert_on_a_tie(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    best = logits.float().topk(k).values
    return best.softmax(-1), (logits[:, None] == best[..., None]).int().argmax(-1).int()


def wrong_never_the_last_expert(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    return reference(logits[:, :-1], k)


def wrong_not_renormalised(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    weights, experts = logits.float().softmax(-1).topk(k)
    return weights, experts.int()


def wrong_only_for_positive_logits(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    experts = logits.float().clamp_min(0).topk(k).indices
    return logits.float().gather(-1, experts).softmax(-1), experts.int()
