import zlib

import torch
from torch import Tensor

_CPU_PART, _CARD_PART = 2**20, 2**24
_SHIFTS = 65_521
_SHIFT_STEP = 7_919


def part_size(tensor: Tensor) -> int:
    """How many elements to work on at once. On a CPU, larger copies leave the cache and each need new pages."""
    return _CPU_PART if tensor.is_cpu else _CARD_PART


def generator(device: torch.device, seed: int, purpose: str) -> torch.Generator:
    return torch.Generator(device).manual_seed(zlib.crc32(f"{seed} {purpose}".encode()))


class Noise:
    """Uniform in (-1, 1). Drawing is slow on a CPU, so every draw is another stretch of one pool."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._pools: dict[torch.device, Tensor] = {}
        self._draws = 0

    def like(self, dense: Tensor) -> Tensor:
        self._draws += 1
        needed, pool = dense.numel() + _SHIFTS, self._pools.get(dense.device)
        if pool is None or len(pool) < needed:
            pool = torch.empty(needed + _SHIFTS, dtype=torch.float16, device=dense.device)
            self._pools[dense.device] = pool.uniform_(-1, 1, generator=generator(dense.device, self._seed, "noise"))
        return pool.as_strided(dense.shape, dense.stride(), self._draws * _SHIFT_STEP % _SHIFTS)

    def nudged(self, tensor: Tensor, size: float, dtype: torch.dtype) -> Tensor:
        """A copy in `dtype`, each element times 1 + size x noise. Zeros and infinities stay."""
        copy = tensor.to(dtype, copy=True)
        for part in copy.as_strided([copy.numel()], [1]).split(part_size(copy)):
            part.mul_(self.like(part).to(dtype).mul_(size).add_(1))
        return copy
