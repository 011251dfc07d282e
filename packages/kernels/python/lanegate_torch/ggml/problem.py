"""`--problem ggml:MUL_MAT`: the problem of one op, with no file behind it."""

from collections.abc import Callable
from typing import cast

import torch

from ..errors import UsageError
from ..problem.plain import resized
from ..problem.problem import Case, Problem, Source
from .allowance import Allowance
from .blocks import Blocks
from .library import Ggml
from .ops import OPS, Sizes
from .types import find_type

REAL_SIZES = ("eps", "slack")


def _require_sizes(case: Case) -> None:
    for name, size in case.sizes.items():
        kinds = (int, float) if name in REAL_SIZES else (int,)
        if name != "type" and not (type(size) in kinds and cast(float, size) > 0):
            raise UsageError(
                f"the size `{name}` must be a {'' if float in kinds else 'whole '}number above 0, not {size}"
            )


def read_ggml(source: Source) -> Problem | None:
    if source.spec.get("format") != "ggml":
        return None
    name = str(source.spec["op"])
    op, ggml = OPS[name], Ggml(str(source.spec["base"]))
    cases = resized([Case(sizes) for sizes in op.cases], source.sizes, f"ggml's {name}", ["slack"])

    def blocks_of(case: Case) -> Blocks:
        return Blocks(ggml, find_type(ggml, str(case.sizes.get("type", "f32"))))

    def sizes_of(case: Case) -> Sizes:
        return cast(Sizes, case.sizes)

    def reference(case: Case, _: torch.device) -> Callable[..., torch.Tensor]:
        allowance = Allowance(blocks_of(case), bool(source.spec["on_gpu"]), sizes_of(case).get("slack", 1))
        return lambda **given: op.reference(sizes_of(case), given, allowance)

    for case in cases:
        _require_sizes(case)
        blocks_of(case)
    moved = op.bytes_moved
    return Problem(
        cases=cases,
        inputs=lambda case: op.inputs(sizes_of(case), blocks_of(case)),
        reference=reference,
        constants=op.weights,
        leave_alone=op.leave_alone,
        bytes_moved=moved and (lambda case: moved(sizes_of(case), blocks_of(case))),
        flops=lambda case: op.flops(sizes_of(case)),
    )
