import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def gather_kernel(
    out: tl.tensor,
    rows: tl.tensor,
    weights: tl.tensor,
    route_map: tl.tensor,
    hidden: int,
    TOPK: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    token = tl.program_id(0)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = columns < hidden
    total = tl.zeros((BLOCK,), tl.float32)
    for slot in tl.static_range(TOPK):
        row = tl.load(route_map + token * TOPK + slot)
        values = tl.load(rows + row.to(tl.int64) * hidden + columns, mask=inside & (row >= 0), other=0.0)
        term = values.to(tl.float32) * tl.load(weights + token * TOPK + slot)
        total = tl.where(row >= 0, total + term, total)
    tl.store(out + token.to(tl.int64) * hidden + columns, total.to(out.dtype.element_ty), mask=inside)


def gather(
    out: torch.Tensor, rows: torch.Tensor, weights: torch.Tensor, route_map: torch.Tensor, BLOCK: int = 256
) -> None:
    tokens, hidden = out.shape
    grid = (tokens, triton.cdiv(hidden, BLOCK))
    # Triton would otherwise fuse each multiply with its add, which changes bits.
    gather_kernel[grid](out, rows, weights, route_map, hidden, weights.shape[1], BLOCK, enable_fp_fusion=False)
