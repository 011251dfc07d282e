"""The two arms. On a GPU they are the vendor's library and Triton. A CPU has neither, so two others stand in."""

import torch


def incumbent(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    if x.is_cpu:
        return (x.float() * w.float()).sum(1)[None].to(x.dtype)
    return x @ w.T


def gemv(x: torch.Tensor, w: torch.Tensor, BLOCK: int = 4096, WARPS: int = 8) -> torch.Tensor:
    if x.is_cpu:
        return torch.mv(w, x[0])[None]
    from triton_gemv import gemv_kernel

    n, k = w.shape
    out = x.new_empty(1, n)
    gemv_kernel[(n,)](out, x.contiguous(), w.contiguous(), k, BLOCK, num_warps=WARPS)
    return out
