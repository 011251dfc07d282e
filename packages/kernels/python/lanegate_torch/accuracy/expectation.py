"""What a right kernel gives on one family of inputs."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from . import yardsticks
from .codes import Grid, grid_of
from .decisions import Decision, Decisions
from .families import is_shifted
from .floats import Setting, floats, typical_size
from .movement import Movement
from .options import Outputs
from .precision import FLOATS
from .runs import Runs, Subject
from .thinning import for_all_elements, is_thinned, thinned
from .yardsticks import Yardstick


@dataclass(frozen=True)
class Traits:
    """What an output is like, learnt from the inputs as given."""

    grid: Grid | None
    size: Tensor

    @staticmethod
    def of(own: Tensor, truth: Tensor, leaned: Tensor) -> "Traits":
        size = typical_size(truth, own) if own.dtype in FLOATS else torch.zeros(())
        return Traits(grid_of(own.dtype, truth, leaned), size)


@dataclass
class Expectation:
    own: Outputs
    """The reference's outputs."""
    yardsticks: dict[str, Yardstick] = field(default_factory=dict)
    unordered: dict[str, Decision] = field(default_factory=dict)
    """Outputs that are the indices of a top-k which promises no order."""

    def in_order(self, outputs: Outputs) -> Outputs:
        """Ranks such indices, and with them every output of their shape."""
        for name, decision in self.unordered.items():
            shape, dim = outputs[name].shape, decision.dim
            indices = decision.along_dim(outputs[name].long()).clamp(0, decision.key.shape[dim] - 1)
            order = decision.key.gather(dim, indices).argsort(dim=dim, descending=decision.largest, stable=True)
            outputs = {
                key: decision.along_dim(each).gather(dim, order).reshape(shape) if each.shape == shape else each
                for key, each in outputs.items()
            }
        return outputs


def _selection_of(truth: Tensor, decisions: Decisions) -> Decision | None:
    """The selection whose indices, or the first few of them, this output is."""
    if truth.is_floating_point() or truth.dtype == torch.bool:
        return None
    for decision in reversed(decisions.made):
        if decision.kind == "select" and decision.matters:
            indices = decision.along_dim(decision.result)
            count, rest = divmod(truth.numel() * indices.shape[decision.dim], indices.numel())
            fits = rest == 0 and count <= indices.shape[decision.dim]
            if fits and torch.equal(indices.narrow(decision.dim, 0, count).flatten(), truth.long().flatten()):
                return decision
    return None


def _follow(movements: dict[str, Movement], runs: Iterable[Outputs], add: Callable[[Movement, Tensor], None]) -> None:
    for outputs in runs:
        for name, movement in movements.items():
            if outputs[name].shape == movement.truth.shape:
                add(movement, movement.distance(outputs[name]))


def within_rounding(subject: Subject, runs: Runs, own: Outputs, traits: dict[str, Traits], family: str) -> Expectation:
    """For the outputs named in `traits`."""
    movements = {name: Movement(runs.truth[name], each.grid) for name, each in traits.items()}
    _follow(movements, runs.noisy(), Movement.add_noisy)
    # Noise does not reach into code that is not PyTorch's.
    unmoved = [each for name, each in movements.items() if own[name].dtype in FLOATS and each.is_unmoved()]
    for movement in unmoved:
        movement.held_out = None
    _follow(movements, runs.dithered(alone=runs.method.dtype is None or bool(unmoved)), Movement.add_dithered)
    _follow(movements, runs.pushed("select", "compare"), Movement.add_chosen)
    _follow(movements, runs.pushed("round"), Movement.add_rounded)
    selections = {name: found for name in traits if (found := _selection_of(runs.truth[name], runs.decisions))}
    expectation = Expectation(own, unordered={name: each for name, each in selections.items() if not each.ordered})
    has_truth = runs.method.dtype is not None
    ranked = thinned(expectation.in_order(own))
    for name, movement in movements.items():
        if name in selections:
            yardstick = yardsticks.choices(movement.truth, selections[name])
        elif movement.grid:
            yardstick = yardsticks.quantised(ranked[name], movement, is_shifted(family))
        elif own[name].dtype in FLOATS:
            setting = Setting(subject.precision, traits[name].size, has_truth, runs.decisions, family)
            yardstick = floats(ranked[name], movement, setting)
            yardstick = for_all_elements(yardstick, own[name]) if is_thinned(own[name]) else yardstick
        else:
            yardstick = yardsticks.integers(ranked[name], movement, runs.decisions)
        expectation.yardsticks[name] = yardstick
    return expectation


def agrees(truth: Outputs, own: Outputs) -> bool:
    """Whether a widened run computed the same thing at all. Code that PyTorch cannot see may misread wider floats."""
    for name, output in own.items():
        if name not in truth or truth[name].shape != output.shape:
            return False
        if output.dtype in FLOATS and output.numel():
            size = typical_size(output, output)
            near = (truth[name] - output).abs() <= (size + output.abs()) / 4
            # An output that should be zero is all rounding error in the reference.
            vanishes = truth[name].abs() < math.sqrt(torch.finfo(output.dtype).eps) * size
            near |= ~output.isfinite() | (vanishes & (truth[name] != 0))
            if near.float().mean() < 0.75:
                return False
    return True
