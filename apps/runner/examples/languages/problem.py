"""RMS norm of BF16 rows. The file beside this one for each language computes it."""

import torch

cases = [{"rows": 8, "n": 4096}, {"rows": 3, "n": 1000}]


def inputs(rows: int, n: int) -> dict[str, object]:
    return {"x": torch.randn(rows, n).bfloat16(), "weight": (1 + 0.1 * torch.randn(n)).bfloat16(), "eps": 1e-6}


def reference(x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + eps)).to(x.dtype) * weight
