"""Variations of a case's inputs, on which a wrong kernel can no longer hide its error in the rounding."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from .noise import generator, part_size
from .options import Inputs, Options
from .precision import is_float

AS_GIVEN = "as given"
SIGNS = "with random signs"
SMALL = "divided by 1024"
MOST_FAMILIES = 64

_LEAST_KINDS = 2
_SPIKE = 64
_SHIFT = 256
_LEAST_TILE = 32
_LARGE_BYTES = 2**28


def _whole(tensor: Tensor) -> list[Tensor]:
    return [tensor]


class _Change(NamedTuple):
    how: Callable[[Tensor, Tensor, torch.Generator], Tensor]
    """From some of an input's values, which it may overwrite, and the RMS of all."""
    where: Callable[[Tensor], list[Tensor]] = _whole


class _Family(NamedTuple):
    inputs: list[str]
    change: _Change


def _normal(values: Tensor, random: torch.Generator) -> Tensor:
    return torch.randn(values.shape, generator=random, device=values.device)


def _edges(values: Tensor) -> list[tuple[int, int]]:
    return [(dim, index) for dim in reversed(range(values.dim())) if values.shape[dim] > 1 for index in (-1, 0)]


def _spike(values: Tensor, rms: Tensor, _: torch.Generator) -> Tensor:
    return values.add_(_SPIKE * rms)


def _spikes(only: tuple[int, int] | None = None) -> _Change:
    return _Change(_spike, lambda tensor: [tensor.select(*place) for place in _edges(tensor) if only in (None, place)])


def _first_row(tensor: Tensor) -> list[Tensor]:
    """None where all values are positive, as scales and temperatures must be."""
    row = tensor[(0,) * (tensor.dim() - 1)]
    return [row] if tensor.dim() > 1 and not (next(_parts(tensor)).float() > 0).all() else []


def _tile_ends(tensor: Tensor) -> list[Tensor]:
    """Where a kernel passes from one warp, tile or half of a row to the next."""
    size = tensor.shape[-1] if tensor.dim() else 0
    ends = sorted({size // 2, *(2**power for power in range(size.bit_length()))})
    return [tensor[..., end - 1 : end + 1] for end in ends if _LEAST_TILE <= end < size]


def _uneven_spike(values: Tensor, rms: Tensor, random: torch.Generator) -> Tensor:
    """Equal ones would tie in a top-k."""
    return values.add_(_SPIKE * rms * (1 + _normal(values, random) / 4))


_EDGE_SPIKES = "with spikes at its edges"
_TILE_SPIKES = "with spikes around powers of two"
_ZERO_ROW = "with a first row of zeros"
# Those that catch the most come first.
_CHANGES: dict[str, _Change] = {
    _EDGE_SPIKES: _spikes(),
    SIGNS: _Change(lambda values, _, random: values.copysign_(_normal(values, random))),
    "times 128": _Change(lambda values, *_: values.mul_(128)),
    SMALL: _Change(lambda values, *_: values.div_(1024)),
    f"plus {_SHIFT} times its RMS": _Change(lambda values, rms, _: values.add_(_SHIFT * rms)),
    f"minus {_SHIFT} times its RMS": _Change(lambda values, rms, _: values.sub_(_SHIFT * rms)),
    "with widely spread sizes": _Change(
        lambda values, _, random: values.mul_(_normal(values, random).mul_(1.5).exp_())
    ),
    "made negative": _Change(lambda values, *_: values.abs_().neg_()),
    _ZERO_ROW: _Change(lambda values, *_: values.zero_(), _first_row),
    _TILE_SPIKES: _Change(_uneven_spike, _tile_ends),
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
                    yield f"{name} with a spike at {place}", _Family([name], _spikes((dim, index)))
            elif tensor.dim() > 1 if words == _ZERO_ROW else change.where(tensor):
                yield f"{name} {words}", _Family([name], change)


def _all_at_once(tensors: dict[str, Tensor]) -> dict[str, _Family]:
    changes = _CHANGES.items() if len(tensors) > 1 else ()
    return {f"each input {words}": _Family(list(tensors), change) for words, change in changes if words != _TILE_SPIKES}


def _every_family(tensors: dict[str, Tensor]) -> dict[str, _Family]:
    return _all_at_once(tensors) | dict(_one_at_a_time(tensors, True)) | dict(_one_at_a_time(tensors, False))


def changed_by(family: str, inputs: Inputs, options: Options) -> list[str]:
    return [] if family == AS_GIVEN else _every_family(varied_inputs(inputs, options))[family].inputs


def is_spiked(family: str) -> bool:
    return " with a spike at " in family or family.endswith((_EDGE_SPIKES, _TILE_SPIKES))


def is_shifted(family: str) -> bool:
    return family.endswith("times its RMS")


def families(inputs: Inputs, options: Options, affordable: float = MOST_FAMILIES) -> list[str]:
    """
    Where there would be too many, several inputs and edges share a family. Kinds of change are dropped only where not
    even one family is affordable.
    """
    most = int(min(affordable, MOST_FAMILIES))
    tensors = varied_inputs(inputs, options)
    together = list(_all_at_once(tensors))
    alone = list(dict(_one_at_a_time(tensors, each_edge=True)))
    if len(alone) + len(together) > most:
        alone = list(dict(_one_at_a_time(tensors, each_edge=False)))[: max(most, len(_CHANGES)) - len(together)]
    kept = None if most > 0 else max(_LEAST_KINDS, int(affordable * len(_CHANGES)))
    return [AS_GIVEN, *([*alone, *together] if kept is None else (together or alone)[:kept])]


def is_large(value: object) -> bool:
    return isinstance(value, Tensor) and value.nbytes > _LARGE_BYTES


def copy_inputs(inputs: Inputs, options: Options, changed: Collection[str] = ()) -> Inputs:
    """
    With the same strides and offsets, and sharing memory where the originals do. A large tensor is copied only if it is
    known that it will change.
    """
    storages: dict[int, torch.UntypedStorage] = {}

    def copy(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in storages:
            storages[storage.data_ptr()] = storage.clone()
        made = tensor.new_empty(0)
        return made.set_(storages[storage.data_ptr()], tensor.storage_offset(), tensor.shape, tensor.stride())

    def stays(name: str, value: object) -> bool:
        return name in options.constants or (is_large(value) and name not in (*changed, *options.in_place))

    return {name: value if stays(name, value) else tree_map_only(Tensor, copy, value) for name, value in inputs.items()}


def _parts(tensor: Tensor) -> Iterator[Tensor]:
    """Views that cover it, each small enough to be copied as float32."""
    if tensor.numel() <= part_size(tensor):
        yield tensor
        return
    dim = next(dim for dim, size in enumerate(tensor.shape) if size > 1)
    for part in tensor.split(max(1, part_size(tensor) * tensor.shape[dim] // tensor.numel()), dim):
        yield from _parts(part)


def _unmasked(part: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Its values in a dtype that every operator takes, where its masks are, and a wide copy without them."""
    before = part.float() if part.itemsize == 1 else part
    masks = ~(before.abs() < (torch.finfo(part.dtype).max if part.itemsize > 1 else math.inf))
    return before, masks, before.masked_fill(masks, 0).to(torch.promote_types(before.dtype, torch.float32))


def _distinct(tensor: Tensor) -> Tensor:
    for dim, stride in enumerate(tensor.stride()):
        tensor = tensor.narrow(dim, 0, 1) if stride == 0 else tensor
    return tensor


def _rms(tensor: Tensor) -> Tensor:
    """1 for a tensor of zeros, such as an empty cache or a first state, which would else stay as it is."""
    norms = torch.stack([torch.linalg.vector_norm(_unmasked(part)[2]) for part in _parts(tensor)])
    rms: Tensor = torch.linalg.vector_norm(norms) / math.sqrt(tensor.numel())
    return rms.where(rms > 0, 1)


def rewrite(tensor: Tensor, change: Callable[[Tensor], Tensor]) -> None:
    """Gives `change` the values, part by part. Masks (infinities, and the dtype's extremes) stay, and none is added."""
    largest = torch.finfo(tensor.dtype).max
    for part in _parts(_distinct(tensor)):
        before, masks, values = _unmasked(part)
        part.copy_(before.where(masks, change(values).clamp_(-largest, largest).to(before.dtype)))


def vary(inputs: Inputs, family: str, options: Options) -> Inputs:
    """Fresh copies. The same seed and kind of card give the same bits, in any process."""
    if family == AS_GIVEN:
        return copy_inputs(inputs, options)
    names, change = _every_family(varied_inputs(inputs, options))[family]
    copies = copy_inputs(inputs, options, names)
    tensors = varied_inputs(copies, options)
    for name in names:
        tensor = _distinct(tensors[name])
        random, rms = generator(tensor.device, options.seed, f"{family} {name}"), _rms(tensor)
        for region in change.where(tensor):
            rewrite(region, lambda values: change.how(values, rms, random))  # noqa: B023
    return copies
