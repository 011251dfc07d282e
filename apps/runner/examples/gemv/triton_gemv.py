import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def gemv_kernel(out: tl.tensor, x: tl.tensor, w: tl.tensor, K: tl.constexpr, BLOCK: tl.constexpr) -> None:
    """One program for each row of `w`."""
    row = tl.program_id(0).to(tl.int64)
    sums = tl.zeros((BLOCK,), tl.float32)
    for start in tl.static_range(0, K, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        weights = tl.load(w + row * K + columns, mask=columns < K, other=0.0)
        values = tl.load(x + columns, mask=columns < K, other=0.0)
        sums += weights.to(tl.float32) * values.to(tl.float32)
    tl.store(out + row, tl.sum(sums).to(out.dtype.element_ty))
