"""A problem whose calls take from 2 µs to over 2 ms on an H100."""

import torch
import triton
import triton.language as tl

cases = [{"rows": rows, "n": 4096} for rows in (1, 64, 1024, 4096, 32768)]


def inputs(rows: int, n: int) -> dict[str, torch.Tensor]:
    return {"x": torch.randn(rows, n).bfloat16(), "weight": torch.randn(n).bfloat16()}


def reference(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6) * weight).to(x.dtype)


@triton.jit  # type: ignore[untyped-decorator]
def _row(out: tl.tensor, x: tl.tensor, weight: tl.tensor, n: tl.constexpr) -> None:
    columns = tl.arange(0, n)
    places = tl.program_id(0) * n + columns
    wide = tl.load(x + places).to(tl.float32)
    tl.store(out + places, wide * tl.rsqrt(tl.sum(wide * wide) / n + 1e-6) * tl.load(weight + columns).to(tl.float32))


def candidate(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    _row[(x.shape[0],)](out, x, weight, x.shape[1], num_warps=8)
    return out
