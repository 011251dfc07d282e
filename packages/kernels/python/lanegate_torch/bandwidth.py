"""What the device can do at best: passes over memory well beyond its cache, and matrix products."""

from collections.abc import Callable
from functools import cache

import torch

from .devices import describe, synchronize
from .timing import Cycle, Work

MIB = 1 << 20
TRIES = 5
CARD_PASS_BYTES, SHARE_OF_CARD = 2048 * MIB, 16


@cache
def _beyond_cache(device: torch.device) -> torch.Tensor:
    cache_bytes = describe(device.type, 0)["cache_bytes"] or 64 * MIB
    return torch.rand(min(max(4 * cache_bytes, 64 * MIB), 512 * MIB) // 4, device=device)


def evict_cache(device: torch.device) -> None:
    _beyond_cache(device).sum()
    synchronize(device)


def best_bytes_per_second(device: torch.device) -> float:
    data = _beyond_cache(device)
    if device.type == "cpu":
        return _best_rate(data)
    card = getattr(torch, device.type)
    # A card needs far longer passes than that to reach its full rate.
    wanted_bytes = min(CARD_PASS_BYTES, card.get_device_properties(0).total_memory // SHARE_OF_CARD)
    try:
        return _best_rate(data.repeat(max(1, wanted_bytes // data.nbytes)))
    except torch.cuda.OutOfMemoryError:
        return _best_rate(data)
    finally:
        card.empty_cache()


def _best_rate(data: torch.Tensor) -> float:
    """Reading it all, or copying one half to the other."""
    target, source = data.view(2, -1)
    return data.nbytes / min(_best_seconds(work, data.device) for work in (data.sum, lambda: target.copy_(source)))


def best_flops_per_second(device: torch.device) -> float:
    """In BF16 on a card, and FP32 on a CPU."""
    side, dtype = (768, torch.float32) if device.type == "cpu" else (4096, torch.bfloat16)
    matrix = torch.randn(side, side, dtype=dtype, device=device)
    return 2 * side**3 / _best_seconds(lambda: matrix @ matrix, device)


def _best_seconds(work: Callable[[], object], device: torch.device) -> float:
    # On a GPU one pass is short beside the time to start it.
    repeats = 1 if device.type == "cpu" else 8
    cycle = Cycle([Work(work)], device, "eager")
    return min(cycle.time_ms(repeats) for _ in range(TRIES)) / repeats / 1e3
