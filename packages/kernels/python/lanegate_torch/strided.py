"""A tensor's values as a model might hand them over: as a slice of a wider one, or transposed."""

from typing import TypedDict

import torch

# What lies between the rows. It is ordinary, so that a kernel that reads it is wrong and no more.
GAP_VALUE = 3


class Strided(TypedDict):
    layout: str
    names: list[str]


def restrided(tensor: torch.Tensor, layout: str) -> torch.Tensor:
    if layout == "transposed":
        axes = [axis for axis, extent in enumerate(tensor.shape) if extent > 1][-2:]
        return tensor.transpose(*axes).contiguous().transpose(*axes)
    columns = tensor.shape[-1]
    return tensor.new_full((*tensor.shape[:-1], 2 * columns), GAP_VALUE)[..., :columns].copy_(tensor)
