"""Each token's loss in float32. A target of -100 is ignored."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

cases = [dict(tokens=6, vocabulary=5003)]


def inputs(tokens: int, vocabulary: int) -> dict[str, object]:
    targets = torch.randint(0, vocabulary, (tokens,))
    targets[1] = -100
    return dict(logits=torch.randn(tokens, vocabulary), targets=targets)


def reference(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits, targets, reduction="none")


def _loss(log_total: Tensor, logits: Tensor, targets: Tensor) -> Tensor:
    return (log_total - logits.gather(-1, targets.clamp_min(0)[:, None])[:, 0]).where(targets >= 0, 0)


def right_in_chunks(logits: Tensor, targets: Tensor) -> Tensor:
    return _loss(torch.stack([part.logsumexp(-1) for part in logits.split(512, -1)]).logsumexp(0), logits, targets)


def wrong_no_maximum(logits: Tensor, targets: Tensor) -> Tensor:
    return _loss(logits.exp().sum(-1).log(), logits, targets)


def wrong_drops_the_last_word(logits: Tensor, targets: Tensor) -> Tensor:
    return _loss(logits[:, :-1].logsumexp(-1), logits, targets)


def wrong_sums_bf16_logits(logits: Tensor, targets: Tensor) -> Tensor:
    return _loss(logits.bfloat16().float().logsumexp(-1), logits, targets)
