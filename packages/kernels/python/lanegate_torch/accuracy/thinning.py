"""Outputs too large to keep a truth and a scale for each element.

The rule is applied to an even sample of the elements. Every other one is held against the reference's own value, with
the widest scale that the sample showed for its size.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from .floats import typical_size
from .options import Outputs
from .precision import FLOATS
from .yardsticks import Yardstick, as_number

MOST_ELEMENTS = 2**26
_SAMPLE_SHARE = 16


def is_thinned(output: Tensor) -> bool:
    return output.dtype in FLOATS and output.numel() > MOST_ELEMENTS


def _step(output: Tensor) -> int:
    """It shares no factor with the shape, so that every column is met."""
    step = output.numel() * _SAMPLE_SHARE // MOST_ELEMENTS
    while math.gcd(step, output.numel()) > 1:
        step += 1
    return step


def _sample(output: Tensor) -> Tensor:
    return output.flatten()[:: _step(output)].clone()


def thinned(outputs: Outputs) -> Outputs:
    return {name: _sample(each) if is_thinned(each) else each for name, each in outputs.items()}


def for_all_elements(sampled: Yardstick, own: Tensor) -> Yardstick:
    assert sampled.scale is not None
    typical, largest = typical_size(sampled.truth, own), torch.finfo(own.dtype).max
    known = _sample(own).isfinite() & (sampled.truth.abs() < largest / 2) & (sampled.scale != 1)
    tiny = torch.finfo(torch.float32).tiny
    # Twice that, since the reference errs too.
    share = 2 * (sampled.scale / (sampled.truth.abs() + typical + tiny)).where(known, 0).max().float()

    def errors(output: Tensor) -> Tensor:
        found = torch.empty(own.numel(), dtype=torch.bfloat16, device=own.device)
        for part, got, wanted in zip(
            *(each.flatten().split(MOST_ELEMENTS) for each in (found, output, own)), strict=True
        ):
            size = as_number(wanted).abs()
            error = (as_number(got) - wanted).abs() / (share * (size + typical) + tiny)
            part.copy_(error.nan_to_num_(math.inf, math.inf).where(size < largest / 2, 0))
        found[:: _step(own)] = sampled.errors(_sample(output))
        return found.view(own.shape)

    def rms(output: Tensor) -> Tensor:
        return sampled.rms(sampled.errors(_sample(output)))

    judged = sampled.judged * _step(own)
    return replace(sampled, errors=errors, truth=own, judged=judged, unsettled=None, scale=None, sampled_rms=rms)
