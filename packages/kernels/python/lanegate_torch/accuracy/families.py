"""Variations of a case's inputs, on which a wrong kernel can no longer hide its error in the rounding."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from .noise import generator
from .options import Inputs, Options
from .precision import is_float

AS_GIVEN = "as given"
SIGNS = "with random signs"
SMALL = "divided by 1024"
MOST_FAMILIES = 64

_SPIKE = 64
_SHIFT = 256

_Change = Callable[[Tensor, Tensor, torch.Generator], Tensor]
"""From an input's values, which it may overwrite, and their RMS."""


class _Family(NamedTuple):
    inputs: list[str]
    change: _Change


def _normal(values: Tensor, random: torch.Generator) -> Tensor:
    return torch.randn(values.shape, generator=random, device=values.device)


def _spikes(values: Tensor, rms: Tensor, places: list[tuple[int, int]]) -> Tensor:
    for dim, index in places:
        values.select(dim, index).add_(_SPIKE * rms)
    return values


def _edges(values: Tensor) -> list[tuple[int, int]]:
    return [(dim, index) for dim in reversed(range(values.dim())) if values.shape[dim] > 1 for index in (-1, 0)]


def _spike_at(place: tuple[int, int], values: Tensor, rms: Tensor, _: torch.Generator) -> Tensor:
    return _spikes(values, rms, [place] if place in _edges(values) else [])


def _zero_row(values: Tensor, *_: object) -> Tensor:
    if values.dim() > 1:
        values[(0,) * (values.dim() - 1)] = 0
    return values


_EDGE_SPIKES = "with spikes at its edges"
_ZERO_ROW = "with a first row of zeros"
# Those that catch the most come first.
_CHANGES: dict[str, _Change] = {
    _EDGE_SPIKES: lambda values, rms, _: _spikes(values, rms, _edges(values)),
    SIGNS: lambda values, _, random: values.copysign_(_normal(values, random)),
    "times 128": lambda values, *_: values.mul_(128),
    SMALL: lambda values, *_: values.div_(1024),
    f"plus {_SHIFT} times its RMS": lambda values, rms, _: values.add_(_SHIFT * rms),
    f"minus {_SHIFT} times its RMS": lambda values, rms, _: values.sub_(_SHIFT * rms),
    "with widely spread sizes": lambda values, _, random: values.mul_(_normal(values, random).mul_(1.5).exp_()),
    "made negative": lambda values, *_: values.abs_().neg_(),
    _ZERO_ROW: _zero_row,
}


def varied_inputs(inputs: Inputs, options: Options) -> dict[str, Tensor]:
    alone = options.fixed | options.constants
    return {name: value for name, value in inputs.items() if is_float(value) and value.numel() and name not in alone}


def _one_at_a_time(tensors: dict[str, Tensor], each_edge: bool) -> Iterator[tuple[str, _Family]]:
    for words, change in _CHANGES.items():
        for name, tensor in tensors.items():
            if words == _EDGE_SPIKES and each_edge:
                for dim, index in _edges(tensor):
                    place = f"{name}[{':, ' * dim}{index}]"
                    yield f"{name} with a spike at {place}", _Family([name], partial(_spike_at, (dim, index)))
            elif words != _ZERO_ROW or tensor.dim() > 1:
                yield f"{name} {words}", _Family([name], change)


def _all_at_once(tensors: dict[str, Tensor]) -> dict[str, _Family]:
    changes = _CHANGES.items() if len(tensors) > 1 else ()
    return {f"each input {words}": _Family(list(tensors), change) for words, change in changes}


def _every_family(tensors: dict[str, Tensor]) -> dict[str, _Family]:
    return _all_at_once(tensors) | dict(_one_at_a_time(tensors, True)) | dict(_one_at_a_time(tensors, False))


def changed_by(family: str, inputs: Inputs, options: Options) -> list[str]:
    return [] if family == AS_GIVEN else _every_family(varied_inputs(inputs, options))[family].inputs


def is_spiked(family: str) -> bool:
    return " with a spike at " in family or family.endswith(_EDGE_SPIKES)


def is_shifted(family: str) -> bool:
    return family.endswith("times its RMS")


def families(inputs: Inputs, options: Options, most: int = MOST_FAMILIES) -> list[str]:
    """Where there would be more than `most`, several inputs and edges share a family. No kind of change is dropped."""
    tensors = varied_inputs(inputs, options)
    together = list(_all_at_once(tensors))
    alone = list(dict(_one_at_a_time(tensors, each_edge=True)))
    if len(alone) + len(together) > most:
        alone = list(dict(_one_at_a_time(tensors, each_edge=False)))[: max(most, len(_CHANGES)) - len(together)]
    return [AS_GIVEN, *alone, *together]


def copy_inputs(inputs: Inputs, options: Options) -> Inputs:
    """With the same strides and offsets, and sharing memory where the originals do."""
    storages: dict[int, torch.UntypedStorage] = {}

    def copy(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in storages:
            storages[storage.data_ptr()] = storage.clone()
        made = tensor.new_empty(0)
        return made.set_(storages[storage.data_ptr()], tensor.storage_offset(), tensor.shape, tensor.stride())

    return {
        name: value if name in options.constants else tree_map_only(Tensor, copy, value)
        for name, value in inputs.items()
    }


def rewrite(tensor: Tensor, change: Callable[[Tensor, Tensor], Tensor]) -> None:
    """Gives `change` the values and their RMS. Masks (infinities, and the dtype's extremes) stay, and none is added."""
    for dim, stride in enumerate(tensor.stride()):
        tensor = tensor.narrow(dim, 0, 1) if stride == 0 else tensor
    largest = torch.finfo(tensor.dtype).max
    before = tensor.float() if tensor.itemsize == 1 else tensor
    masks = ~(before.abs() < (largest if tensor.itemsize > 1 else math.inf))
    values = before.masked_fill(masks, 0).to(torch.promote_types(before.dtype, torch.float32))
    rms = torch.linalg.vector_norm(values) / math.sqrt(values.numel())
    values = change(values, rms).clamp_(-largest, largest).to(before.dtype)
    tensor.copy_(before.where(masks, values))


def vary(inputs: Inputs, family: str, options: Options) -> Inputs:
    """Fresh copies. The same seed and kind of card give the same bits, in any process."""
    copies = copy_inputs(inputs, options)
    if family == AS_GIVEN:
        return copies
    tensors = varied_inputs(copies, options)
    names, change = _every_family(tensors)[family]
    for name in names:
        random = generator(tensors[name].device, options.seed, f"{family} {name}")
        rewrite(tensors[name], lambda values, rms: change(values, rms, random))  # noqa: B023
    return copies
