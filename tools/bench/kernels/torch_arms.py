"""The torch.compile peers. Unlike our kernels they may reorder and fuse, need not skip a route of -1, and read no
route map where it is canonical."""

from collections.abc import Callable, Iterator

import torch
from timing import Arm
from torch import Tensor
from workload import SCALE, Call, Case

Gather = Callable[[Tensor, Tensor, Tensor | None, Tensor | None], Tensor]
Options = dict[str, str | int | bool]

CALLS_PER_CPU_GRAPH = 12
# The compiler times its choices for a kernel this small too roughly, and may pick one that takes twice as long.
OTHER_TUNINGS: list[Options] = [{"max_autotune_pointwise": True}, {"triton.autotune_pointwise": False}]


def finish(sums: Tensor, shared: Tensor | None) -> Tensor:
    routed = sums.bfloat16()
    return routed if shared is None else shared + routed * SCALE


def by_sum(rows: Tensor, weights: Tensor, routes: Tensor | None, shared: Tensor | None) -> Tensor:
    picked = rows.view(*weights.shape, -1) if routes is None else rows[routes]
    return finish((picked.float() * weights[:, :, None]).sum(1), shared)


def unrolled(rows: Tensor, weights: Tensor, routes: Tensor | None, shared: Tensor | None) -> Tensor:
    def term(slot: int) -> Tensor:
        picked = rows.view(*weights.shape, -1)[:, slot] if routes is None else rows[routes[:, slot]]
        return picked.float() * weights[:, slot, None]

    sums = term(0)
    for slot in range(1, weights.shape[1]):
        sums = sums + term(slot)
    return finish(sums, shared)


def each_call(gather: Gather, calls: list[Call], options: Options) -> Callable[[], list[Tensor]]:
    compiled = torch.compile(gather, dynamic=False, fullgraph=True, options={**options})

    def reusing_memory() -> list[Tensor]:
        for call in calls[:-1]:
            compiled(*call)
        return [compiled(*calls[-1])]

    return (lambda: [compiled(*call) for call in calls]) if calls[0][0].is_cuda else reusing_memory


def by_the_dozen(gather: Gather, calls: list[Call]) -> Callable[[], list[Tensor]]:
    """The CPU has no graph replay. This spares the peer most of Python's cost per call, which ours do not pay."""
    compiled = torch.compile(lambda some: [gather(*call) for call in some], dynamic=False, fullgraph=True)
    dozens = [calls[at : at + CALLS_PER_CPU_GRAPH] for at in range(0, len(calls), CALLS_PER_CPU_GRAPH)]
    return lambda: [compiled(dozen)[-1] for dozen in dozens]


def torch_arms(case: Case, calls: list[Call]) -> Iterator[Arm]:
    # An arm that fell back to eager execution would be a weak peer.
    torch._dynamo.config.recompile_limit = 64
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    torch.compiler.reset()
    # Tuning choices are made afresh, on a device that nobody else is using.
    fresh: Options = {"autotune_local_cache": False}
    for gather in (by_sum, unrolled):
        name = f"torch.compile {gather.__name__}"
        if case.device == "cpu" and case.calls % CALLS_PER_CPU_GRAPH == 0:
            yield Arm(f"{name} dozens", False, "", by_the_dozen(gather, calls))
        yield Arm(name, False, "", each_call(gather, calls, fresh))
        if case.group == "laguna":
            for tuning in OTHER_TUNINGS:
                yield Arm(name, False, str(tuning), each_call(gather, calls, fresh | tuning))
            yield Arm(name, True, "", each_call(gather, calls, fresh | {"triton.enable_pdl": True}))
