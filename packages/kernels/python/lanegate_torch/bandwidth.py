"""What the device can do at best: passes over memory well beyond its cache, and matrix products."""

from collections.abc import Callable
from functools import cache

import torch

from .devices import describe, synchronize
from .timing import Cycle, Work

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
    passes = ((source.sum, 1), (lambda: target.copy_(source), 2))
    return max(directions * source.nbytes / _best_seconds(work, device) for work, directions in passes)


def best_flops_per_second(device: torch.device) -> float:
    """In BF16 on a card, and FP32 on a CPU."""
    side, dtype = (768, torch.float32) if device.type == "cpu" else (4096, torch.bfloat16)
    matrix = torch.randn(side, side, dtype=dtype, device=device)
    return 2 * side**3 / _best_seconds(lambda: matrix @ matrix, device)


def _best_seconds(work: Callable[[], object], device: torch.device) -> float:
    # On a GPU one pass is short beside the time to start it.
    repeats = 1 if device.type == "cpu" else 20
    cycle = Cycle([Work(work)], device, "eager")
    return min(cycle.time_ms(repeats) for _ in range(TRIES)) / repeats / 1e3
