"""Quantised outputs: values on a coarse grid, perhaps several to an element."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .precision import FP8

_PACKED_WIDTHS = (16, 8, 4, 2)
_SHARE_OF_SINGLE_STEPS = 0.8


@dataclass(frozen=True)
class Grid:
    dtype: torch.dtype
    bits: int | None = None
    """Of each code, where an element packs several."""

    def codes(self, tensor: Tensor) -> Tensor:
        """Each value's place on the grid, so that neighbours differ by one. Packed codes gain a last dimension."""
        if self.dtype in FP8:
            bits = tensor.to(self.dtype).view(torch.uint8).int()
            return torch.where(bits < 128, bits, 128 - bits)
        if self.bits is None:
            return tensor.long() if self.dtype.itemsize > 2 else tensor.int()
        shifts = torch.arange(0, 8 * self.dtype.itemsize, self.bits, device=tensor.device)
        return tensor.long().unsqueeze(-1).bitwise_right_shift(shifts).bitwise_and((1 << self.bits) - 1).int()

    def steps(self, one: Tensor, other: Tensor) -> Tensor:
        """A packed code may be signed or not, so its two ends are neighbours."""
        apart = (self.codes(one) - self.codes(other)).abs()
        return (apart if self.bits is None else torch.minimum(apart, 2**self.bits - apart)).float()


def grid_of(dtype: torch.dtype, truth: Tensor, leaned: Tensor) -> Grid | None:
    """An output is quantised if a slight lean before the rounding moves it, and packed as it then moves by one step."""
    if dtype in FP8:
        return Grid(dtype)
    if dtype.is_floating_point or dtype == torch.bool or truth.shape != leaned.shape or torch.equal(truth, leaned):
        return None
    grids = [Grid(dtype), *(Grid(dtype, bits) for bits in _PACKED_WIDTHS if bits < 8 * dtype.itemsize)]
    for grid in grids:
        steps = grid.steps(truth, leaned)
        if (steps == 1).sum() >= _SHARE_OF_SINGLE_STEPS * (steps > 0).sum():
            return grid
    return grids[0]
