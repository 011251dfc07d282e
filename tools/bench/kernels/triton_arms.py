"""The Triton peer, specialised for the shape, and tuned for it in the launch mode in which it is then timed. Like the
torch.compile peers it may fuse, need not skip a route of -1, and reads no route map where it is canonical."""

from collections.abc import Iterator
from statistics import median

import torch
import triton
import triton.language as tl
from timing import Arm, fastest_timer
from torch import Tensor
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait
from workload import SCALE, Call, Case


@triton.jit  # type: ignore[untyped-decorator, unused-ignore]
def gather(
    out: tl.tensor,
    rows: tl.tensor,
    weights: tl.tensor,
    routes: tl.tensor,
    shared: tl.tensor,
    scale: tl.constexpr,
    topk: tl.constexpr,
    hidden: tl.constexpr,
    block: tl.constexpr,
    dependent: tl.constexpr,
) -> None:
    shards: tl.constexpr = (hidden + block - 1) // block
    token = tl.program_id(0) // shards
    columns = tl.program_id(0) % shards * block + tl.arange(0, block)
    inside = columns < hidden
    if dependent:
        gdc_launch_dependents()
    # As in our kernel, the map and weights are read before the wait.
    picked = ()  # type: tuple[tl.tensor, ...]
    factors = ()  # type: tuple[tl.tensor, ...]
    for slot in tl.static_range(topk):
        row = token * topk + slot
        factors += (tl.load(weights + row),)
        if routes is not None:
            row = tl.load(routes + row)
        picked += (row,)
    if dependent:
        gdc_wait()
    sums = tl.zeros([block], tl.float32)
    for slot in tl.static_range(topk):
        sums += tl.load(rows + picked[slot] * hidden + columns, mask=inside).to(tl.float32) * factors[slot]
    result = sums.to(tl.bfloat16)
    if shared is not None:
        scaled = (result.to(tl.float32) * scale).to(tl.bfloat16).to(tl.float32)
        result = (tl.load(shared + token * hidden + columns, mask=inside).to(tl.float32) + scaled).to(tl.bfloat16)
    tl.store(out + token * hidden + columns, result, mask=inside)


def candidates(case: Case, calls: list[Call], dependent: bool) -> Iterator[Arm]:
    outs = list(torch.empty(len(calls), case.tokens, case.hidden, dtype=torch.bfloat16, device="cuda"))

    def arm(columns: int, warps: int) -> Arm:
        block = 32 * warps * columns
        kernel = gather[(case.tokens * triton.cdiv(case.hidden, block),)]

        def cycle() -> list[Tensor]:
            for out, call in zip(outs, calls, strict=True):
                kernel(
                    out, *call, SCALE, case.topk, case.hidden, block, dependent, num_warps=warps, launch_pdl=dependent
                )
            return outs

        return Arm("triton", dependent, f"block={block} warps={warps}", cycle)

    widths = (1, 2, 4, 8) if case.tokens <= 64 else (2, 4, 8, 16)
    return (arm(columns, warps) for columns in widths for warps in (1, 2, 4, 8))


def launch_modes() -> tuple[bool, ...]:
    return (False, True) if torch.cuda.get_device_capability()[0] >= 9 else (False,)


def triton_arms(case: Case, calls: list[Call]) -> Iterator[Arm]:
    """The three best of a first pass meet again in turn, since single timings are some percent apart."""
    for dependent in launch_modes():
        timers = [(arm, fastest_timer(arm)) for arm in candidates(case, calls, dependent)]
        finalists = sorted(timers, key=lambda pair: pair[1].cost_ms())[:3]
        rounds = [[timer.cost_ms() for _, timer in finalists] for _ in range(5)]
        costs = [median(column) for column in zip(*rounds, strict=True)]
        yield finalists[costs.index(min(costs))][0]
