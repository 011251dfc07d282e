"""How far ggml's kernels are from the truth by design.

They round activations to the weights' precision before they multiply, each backend in its own way. The accuracy rule
lets a kernel be twice as far from the truth as the reference is. So each reference gives the truth plus one standard
deviation of that rounding, which favours no backend's way. The rule's own float64 runs get the truth alone.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .blocks import Blocks
from .types import PLAIN

LONG_BLOCK, SHORT_BLOCK, LARGEST_INT8 = 256, 32, 127
F16_VARIANCE = (torch.finfo(torch.float16).eps / 2) ** 2 / 3
# GPU kernels round to 8 bits or add in 16 whatever the type, and 4-bit ones triple that error through their offset.
GPU_SLACK = 2


def is_truth(result: Tensor) -> bool:
    return result.dtype == torch.float64


@dataclass(frozen=True)
class Allowance:
    blocks: Blocks
    on_gpu: bool
    slack: float = 1

    def _added(self, truth: Tensor, variance: Tensor) -> Tensor:
        return truth + variance.sqrt() * self.slack * (GPU_SLACK if self.on_gpu else 1)

    def _variance(self, x: Tensor) -> Tensor:
        """Of each activation, once it is rounded."""
        if not (self.blocks.is_quantised or self.on_gpu):
            return (x * torch.finfo(getattr(torch, PLAIN[self.blocks.type.name])).eps / 2).square() / 3
        width = LONG_BLOCK if self.blocks.type.block_values == LONG_BLOCK else SHORT_BLOCK
        parts = torch.nn.functional.pad(x, (0, -x.shape[-1] % width)).unflatten(-1, (-1, width))
        steps: Tensor = (parts.abs().amax(-1, keepdim=True) / LARGEST_INT8).square() / 12
        # A block may keep its step and its sum in 16 bits; weights with an offset multiply both by that.
        in_halves: Tensor = F16_VARIANCE * (parts.square() + (4 * parts.sum(-1, keepdim=True)).square() / width)
        return (steps + in_halves).flatten(-2)[..., : x.shape[-1]]

    def product(self, x: Tensor, weights: Tensor) -> Tensor:
        values = self.blocks.values(weights)
        truth = x @ values.T
        return truth if is_truth(truth) else self._added(truth, self._variance(x) @ values.square().T)

    def attention(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
        """Each is (heads, positions, columns)."""
        scores = q @ k.mT / math.sqrt(q.shape[-1]) + mask
        shares = scores.softmax(-1)
        truth = shares @ v
        if is_truth(truth):
            return truth
        # What all positions have in common cancels.
        k, own = k - k.mean(-2, keepdim=True), v - v.mean(-2, keepdim=True)
        of_scores = self._variance(q) @ k.square().mT / q.shape[-1]
        # An error in a score can lift a share that was all but nothing.
        reach = (scores / (1 + 2 * of_scores.amax(-1, keepdim=True).sqrt())).softmax(-1).maximum(shares)
        pull, middle = reach.square() * of_scores, shares @ own
        variance = (
            pull @ own.square() - 2 * middle * (pull @ own) + middle.square() * pull.sum(-1, keepdim=True)
        ).abs()
        if self.on_gpu or self.blocks.type.name == "f16":
            # The values are added up in f16, position by position, and divided only at the end.
            variance += F16_VARIANCE * v.shape[-2] * (truth.square() + shares.square() @ v.square()) / 2
            overflows = truth.abs() / shares.amax(-1, keepdim=True) > torch.finfo(torch.float16).max / 2
            variance = variance.masked_fill(overflows, math.inf)
        return self._added(truth, variance)
