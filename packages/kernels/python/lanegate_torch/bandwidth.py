"""Passes over memory that is well beyond the last-level cache."""

from functools import cache

import torch

from .devices import describe, synchronize
from .timing import Cycle

MIB = 1 << 20
TRIES = 5


@cache
def _beyond_cache(device: torch.device) -> torch.Tensor:
    cache_bytes = describe(device.type, 0)["cache_bytes"] or 64 * MIB
    return torch.rand(min(max(4 * cache_bytes, 64 * MIB), 512 * MIB) // 4, device=device)


def evict_cache(device: torch.device) -> None:
    _beyond_cache(device).sum()
    synchronize(device)


def best_bytes_per_second(device: torch.device) -> float:
    source = _beyond_cache(device)
    target = torch.empty_like(source)
    passes = ((Cycle([source.sum], device, "eager"), 1), (Cycle([lambda: target.copy_(source)], device, "eager"), 2))
    # On a GPU one pass is short beside the wait for it.
    repeats = 1 if device.type == "cpu" else 20
    return max(
        directions * source.nbytes * repeats / cycle.time_ms(repeats) * 1e3
        for cycle, directions in passes
        for _ in range(TRIES)
    )
