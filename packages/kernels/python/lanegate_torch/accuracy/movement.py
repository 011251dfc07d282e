"""How far one output moves from the truth over the reference's many runs."""

import math

import torch
from torch import Tensor

from .codes import Grid


class Spread:
    """The RMS of several tensors, element by element, without squares that could overflow."""

    def __init__(self) -> None:
        self._total: Tensor | None = None
        self.count = 0

    def add(self, moved: Tensor) -> None:
        self._total = moved if self._total is None else torch.hypot(self._total, moved)
        self.count += 1

    def rms(self, like: Tensor) -> Tensor:
        return torch.zeros_like(like) if self._total is None else self._total / math.sqrt(self.count)


class Movement:
    def __init__(self, truth: Tensor, grid: Grid | None) -> None:
        self.truth = truth
        self.grid = grid
        self.none = torch.zeros((), device=truth.device).expand(self.distance(truth).shape)
        self.noisy = Spread()
        self.dithered = Spread()
        self.held_out: Tensor | None = None
        """A noisy run that is no part of the spread, and so shows what the spread's own scatter does to a verdict."""
        self.flips = self.none.sum()
        self.chosen = self.none
        """The farthest that another selection or comparison takes each element."""
        self.rounded = self.none

    def distance(self, output: Tensor) -> Tensor:
        if self.grid:
            return self.grid.steps(output, self.truth)
        if self.truth.is_floating_point():
            output = output.to(torch.promote_types(self.truth.dtype, torch.float32))
            return (output - self.truth).abs_().float().masked_fill_(output == self.truth, 0)
        return (output != self.truth).float()

    def _add(self, spread: Spread, moved: Tensor) -> None:
        if self.held_out is None:
            self.held_out = moved
        else:
            spread.add(moved)
            self.flips = self.flips + moved.count_nonzero() if self.grid else self.flips

    def is_unmoved(self) -> bool:
        return self.held_out is None or not self.held_out.any()

    def add_noisy(self, moved: Tensor) -> None:
        self._add(self.noisy, moved)

    def add_dithered(self, moved: Tensor) -> None:
        self._add(self.dithered, moved)

    def add_chosen(self, moved: Tensor) -> None:
        self.chosen = torch.maximum(self.chosen, moved.nan_to_num(math.inf, math.inf))

    def add_rounded(self, moved: Tensor) -> None:
        self.rounded = torch.maximum(self.rounded, moved.nan_to_num(math.inf, math.inf))

    @property
    def spread(self) -> Tensor:
        return torch.maximum(self.noisy.rms(self.none), self.dithered.rms(self.none))

    @property
    def mean_flips(self) -> Tensor:
        return self.flips / max(self.noisy.count + self.dithered.count, 1)
