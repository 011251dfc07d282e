"""The rounding rule for an output of floats: each element's error, in units of what rounding does to that element."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .decisions import Decisions
from .families import is_shifted, is_spiked
from .movement import Movement
from .precision import Precision, roundoff
from .yardsticks import LARGEST_FLOOR, Kind, Yardstick, as_number, with_their_like

# Inputs that were shifted far from zero have few bits left. Their roundings are then all alike, and do not average out.
_SHIFTED_RMS_FLOOR, _SHIFTED_LARGEST_FLOOR = 3.0, 15.0
# Beside a spike a few elements hang on large sums, which a kernel may round once more.
_SPIKED_RMS_FLOOR, _SPIKED_LARGEST_FLOOR = 2.0, 10.0
# An element has jumped if it moves by this many times its scale: by another choice, by another rounding to a coarse
# grid, or in the reference itself.
_CHOICE_JUMP, _ROUNDING_JUMP, _OWN_JUMP = 2, 5, 10


@dataclass(frozen=True)
class Setting:
    precision: Precision
    given_size: Tensor
    """The output's typical size on the inputs as given."""
    has_truth: bool
    decisions: Decisions
    family: str


def typical_size(truth: Tensor, own: Tensor) -> Tensor:
    sizes = as_number(truth).abs()
    ordinary = sizes < torch.finfo(own.dtype).max / 2
    return (sizes.where(ordinary, 0) / ordinary.sum().clamp_min(1)).sum().float()


def _scale(own: Tensor, movement: Movement, setting: Setting) -> Tensor:
    precision, size = setting.precision, as_number(movement.truth).abs().float()
    scale = torch.hypot(movement.noisy.rms(size), size * (precision.noise(own.dtype) / math.sqrt(3)))
    # An error far below the output's usual size is lost in the next addition, whatever the element's own size.
    unit, negligible = roundoff(own.dtype), 4 * precision.arithmetic
    share = max(unit**2, negligible) if setting.has_truth else precision.noise(own.dtype) / 4
    least = torch.maximum(typical_size(movement.truth, own) * share, setting.given_size * negligible)
    # Cards flush float32's subnormals to zero, and keep float16's.
    smallest = torch.finfo(own.dtype).tiny * unit if own.dtype == torch.float16 else torch.finfo(torch.float32).tiny
    return scale.maximum(movement.dithered.rms(size)).maximum(least.clamp_min(smallest))


def floats(own: Tensor, movement: Movement, setting: Setting) -> Yardstick:
    truth, largest = movement.truth, torch.finfo(own.dtype).max
    scale = _scale(own, movement, setting)
    judged = own.isfinite() & (truth.abs() < largest / 2) & scale.isfinite()
    # A mask is an infinity or the dtype's extreme that the reference put there, and did not reach by overflow.
    masks = (own.abs() >= largest) & ((own == truth) | (truth.abs() == torch.finfo(truth.dtype).max))
    unsettled = None
    if setting.decisions.any("select", "compare", "round"):
        own_distance = movement.distance(own).where(own.isfinite(), 0)
        reach = torch.maximum(movement.chosen, movement.rounded).maximum(own_distance)
        # A close call may also decide whether an element is masked.
        either = with_their_like(reach > largest / 2, setting.decisions)
        masks, judged = masks & ~either, judged & ~either
        jumped = (movement.chosen > _CHOICE_JUMP * scale) | (movement.rounded > _ROUNDING_JUMP * scale)
        unsettled = with_their_like(jumped | (own_distance > _OWN_JUMP * scale), setting.decisions) & judged
        scale = torch.where(unsettled, scale.maximum(reach.where(unsettled, 0).max() / 4), scale)
    divisor, unjudged, mask_signs = scale.where(judged, 1), ~judged, own.sign().where(masks, 0)

    def errors_of(distance: Tensor) -> Tensor:
        return (distance / divisor).nan_to_num_(math.inf, math.inf).masked_fill_(unjudged, 0)

    def errors(output: Tensor) -> Tensor:
        unmasked = masks & ~(output * mask_signs > largest / 2)
        return errors_of(movement.distance(output)).masked_fill_(unmasked, math.inf)

    held_out = movement.none if movement.held_out is None else movement.held_out
    scatter = errors_of(held_out.nan_to_num(0, 0)).max()
    shifted, spiked = is_shifted(setting.family), is_spiked(setting.family)
    least = _SHIFTED_LARGEST_FLOOR if shifted else _SPIKED_LARGEST_FLOOR if spiked else LARGEST_FLOOR
    # The RMS of a few elements scatters too.
    rms = (_SHIFTED_RMS_FLOOR if shifted else _SPIKED_RMS_FLOOR if spiked else 1) + 2 / judged.sum().clamp_min(1).sqrt()
    floors: dict[Kind, Tensor | float] = {"rms": rms, "largest": scatter.clamp_min(least)}
    return Yardstick("float", errors, floors, truth, (judged | masks).sum(), unsettled, divisor)
