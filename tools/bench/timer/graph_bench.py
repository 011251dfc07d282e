"""Prints what triton.testing.do_bench_cudagraph gives for each case, in ms a call. Arguments: each case's sets."""

import json
import sys
from collections.abc import Callable
from itertools import cycle

import timed_norm as problem
import torch
from triton.testing import do_bench_cudagraph


def call_ms(arm: Callable[..., torch.Tensor], sets: list[dict[str, torch.Tensor]]) -> float:
    turns = cycle(range(len(sets)))
    results: list[torch.Tensor | None] = [None] * len(sets)

    def call() -> None:
        # Each set keeps its own output, as in Lanegate's cycle.
        turn = next(turns)
        results[turn] = None
        results[turn] = arm(**sets[turn])

    return float(do_bench_cudagraph(call, return_mode="median"))


def measure(case: dict[str, int], count: int) -> dict[str, list[float]]:
    with torch.device("cuda"):
        sets = [problem.inputs(**case) for _ in range(count)]
    arms = (problem.reference, problem.candidate)
    return {"warm": [call_ms(arm, sets) for arm in arms], "hot": [call_ms(arm, sets[:1]) for arm in arms]}


print(json.dumps([measure(case, int(count)) for case, count in zip(problem.cases, sys.argv[1:], strict=True)]))
