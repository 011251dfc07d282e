"""For each rule and kind of output: every element's error, and how the errors are summed up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from .decisions import Decision, Decisions
from .movement import Movement
from .precision import FP8

Kind = Literal["rms", "largest", "flips", "differing"]

LARGEST_FLOOR = 5.0
_PART = 2**26
_BITS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


@dataclass(frozen=True)
class Yardstick:
    kind: Literal["float", "quantised", "choice", "integer", "bits", "tolerance"]
    errors: Callable[[Tensor], Tensor]
    """Of an output's elements; zero for those that cannot be judged."""
    floors: dict[Kind, Tensor | float]
    """What each summary of the errors is allowed, however small the reference's own is."""
    truth: Tensor
    judged: Tensor | int
    unsettled: Tensor | None = None
    """Elements that hang on a close call."""
    scale: Tensor | None = None
    flipped: Callable[[Tensor], Tensor] | None = None
    sampled_rms: Callable[[Tensor], Tensor] | None = None

    def rms(self, errors: Tensor) -> Tensor:
        settled = errors if self.unsettled is None else errors.masked_fill(self.unsettled, 0)
        count = self.judged - (0 if self.unsettled is None else self.unsettled.sum())
        return (settled.square().sum() / torch.as_tensor(count).clamp_min(1)).sqrt()

    def summarise(self, output: Tensor, errors: Tensor) -> list[Tensor]:
        return [self._summary(kind, output, errors).float() for kind in self.floors]

    def _summary(self, kind: Kind, output: Tensor, errors: Tensor) -> Tensor:
        if kind == "largest":
            return errors.max()
        if kind == "rms":
            return self.sampled_rms(output) if self.sampled_rms else self.rms(errors)
        return count_nonzero(self.flipped(output) if self.flipped else errors)


def count_nonzero(tensor: Tensor) -> Tensor:
    """In parts, because PyTorch first makes a copy of eight bytes an element."""
    return torch.stack([part.count_nonzero() for part in tensor.flatten().split(_PART)]).sum()


def is_nan(tensor: Tensor) -> Tensor:
    return (tensor.half() if tensor.dtype in FP8 else tensor).isnan()


def as_number(tensor: Tensor) -> Tensor:
    """In a dtype that every operator takes."""
    if tensor.is_floating_point():
        return tensor if tensor.dtype == torch.float64 else tensor.float()
    return tensor.long()


def bits_differ(output: Tensor, own: Tensor) -> Tensor:
    """One NaN is as good as another."""
    differ = output.view(_BITS[own.itemsize]) != own.view(_BITS[own.itemsize])
    return differ & ~(is_nan(output) & is_nan(own)) if own.is_floating_point() else differ


def exact(own: Tensor) -> Yardstick:
    return Yardstick("bits", lambda output: bits_differ(output, own).byte(), {"differing": 0}, own, own.numel())


def tolerance(own: Tensor, atol: float | None, rtol: float | None) -> tuple[float, float]:
    usual = 0 if not own.is_floating_point() else 1e-4 if own.itemsize >= 4 else 1e-2
    return usual if atol is None else atol, usual if rtol is None else rtol


def allclose(own: Tensor, atol: float, rtol: float) -> Yardstick:
    wanted = as_number(own)
    allowed = atol + rtol * wanted.abs().float()

    def errors(output: Tensor) -> Tensor:
        got = as_number(output)
        close = torch.isclose(got, wanted, rtol, atol)
        return ((got - wanted).abs() / allowed).nan_to_num(math.inf, math.inf).clamp_min(1).masked_fill(close, 0)

    return Yardstick("tolerance", errors, {"differing": 0}, own, own.numel(), scale=allowed)


def with_their_like(jumped: Tensor, decisions: Decisions) -> Tensor:
    """A few runs cannot try every order of many rivals. Whatever ranks among those that jumped could have, too."""
    for each in decisions.made:
        if each.kind == "select" and each.matters and each.key.shape == jumped.shape:
            low = each.key.where(jumped, math.inf).amin(each.dim, keepdim=True)
            high = each.key.where(jumped, -math.inf).amax(each.dim, keepdim=True)
            jumped = jumped | ((each.key >= low) & (each.key <= high))
    # Where most of a row has jumped, the rest stood still by chance.
    return jumped | (jumped.float().mean(-1, keepdim=True) > 0.5) if jumped.dim() > 1 else jumped


def quantised(own: Tensor, movement: Movement, shifted: bool) -> Yardstick:
    """One step off is what rounding does to a value near a boundary, so such values are counted and not measured."""
    scale = torch.maximum(movement.spread, movement.rounded / 8).clamp_min(0.05)
    unsettled = movement.chosen > 0
    ignored = unsettled
    if own.dtype in FP8:
        ignored = unsettled | ~(own.float().isfinite() & movement.truth.float().isfinite())

    def steps(output: Tensor) -> Tensor:
        found = movement.distance(output)
        if own.dtype in FP8:
            found = found.where(output.float().isfinite(), math.inf)
        return found.masked_fill(ignored, 0)

    def by_element(each_code: Tensor) -> Tensor:
        return each_code.amax(-1) if each_code.dim() > own.dim() else each_code

    def errors(output: Tensor) -> Tensor:
        found = steps(output)
        # A single step counts a little, so that there is a worst element to show when too many have flipped.
        return by_element((found - 1).clamp_min(0) / scale + 0.01 * found.sign())

    expected = movement.mean_flips
    # Shifted inputs are all alike, so that their values flip all together or not at all.
    flips: dict[Kind, Tensor | float] = {} if shifted else {"flips": 1 + expected + 1.5 * expected.sqrt()}
    return Yardstick(
        "quantised",
        errors,
        {"largest": LARGEST_FLOOR, **flips},
        movement.truth,
        own.numel(),
        by_element(unsettled.float()) > 0,
        flipped=steps,
    )


def integers(own: Tensor, movement: Movement, decisions: Decisions) -> Yardstick:
    moved = (movement.spread + movement.chosen + movement.rounded + movement.distance(own)) > 0
    unsettled = with_their_like(moved, decisions)
    return Yardstick(
        "integer",
        lambda output: movement.distance(output).masked_fill(unsettled, 0),
        {"differing": 0},
        movement.truth,
        own.numel(),
        unsettled,
    )


def choices(truth: Tensor, decision: Decision) -> Yardstick:
    """Another index is as good if its value is as good, to within rounding. None may be out of range or repeated."""
    dim, key, spread = decision.dim, decision.key, decision.spread
    wanted = decision.along_dim(truth.long())

    def errors(output: Tensor) -> Tensor:
        got = decision.along_dim(output.long())
        inside = got.clamp(0, key.shape[dim] - 1)
        one, other = key.gather(dim, inside), key.gather(dim, wanted)
        apart = (one - other).abs() / torch.hypot(spread.gather(dim, inside), spread.gather(dim, wanted))
        apart = apart.nan_to_num(math.inf, math.inf).where((one != other) & (got != wanted) & decision.steady, 0)
        ranked, order = got.sort(dim=dim, stable=True)
        again = ranked.diff(dim=dim, prepend=ranked.narrow(dim, 0, 1) - 1) == 0
        repeated = torch.zeros_like(again).scatter_(dim, order, again)
        return apart.masked_fill(repeated | (got != inside), math.inf).reshape(output.shape)

    return Yardstick("choice", errors, {"largest": LARGEST_FLOOR}, truth, truth.numel())
