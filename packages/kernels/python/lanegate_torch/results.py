"""What a function returned, as tensors with names."""

from collections.abc import Iterator, Mapping

import torch

Leaf = torch.Tensor | bool | int | float


def _parts(result: object) -> Mapping[object, object]:
    """It runs none of the arm's code: a subclass of a container is read as the plain one."""
    if isinstance(result, dict):
        return dict(dict.items(result))
    if not isinstance(result, (list, tuple)):
        return {}
    items = [*(list.__iter__(result) if isinstance(result, list) else tuple.__iter__(result))]
    # Named tuples have these, and so has what `torch.topk` returns.
    return dict(zip(vars(type(result)).get("__match_args__", range(len(items))), items, strict=False))


def leaves(result: object, name: str = "") -> Iterator[tuple[str, Leaf]]:
    """`out` for one; `out0`, `out1` for a tuple; a dict's keys or a named tuple's fields. `None` is no output."""
    if isinstance(result, (torch.Tensor, bool, int, float)):
        yield name or "out", result
    for key, part in _parts(result).items():
        yield from leaves(part, f"{name}_{key}" if name else f"out{key}" if isinstance(key, int) else str(key))


def as_tensor(leaf: Leaf, device: torch.device) -> torch.Tensor:
    return leaf.detach() if isinstance(leaf, torch.Tensor) else torch.tensor(leaf, device=device)
