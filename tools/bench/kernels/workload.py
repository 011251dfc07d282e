"""A case's inputs as tensors, equal to those that workload.ts gives our kernels."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

SCALE = 2.5


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    op: str
    tokens: int
    topk: int
    hidden: int
    map: str
    calls: int
    placements: int
    threads: int | None

    @property
    def device(self) -> str:
        return "cuda" if self.threads is None else "cpu"


# Rows, weights, the route map unless it is canonical, and the shared expert's output for finalize.
Call = tuple[Tensor, Tensor, Tensor | None, Tensor | None]


def read(path: Path, dtype: torch.dtype) -> Tensor:
    return torch.frombuffer(bytearray(path.read_bytes()), dtype=dtype)


def load_calls(case: Case, folder: Path) -> list[Call]:
    files = {"pool": torch.bfloat16, "weights": torch.float32, "routes": torch.int32}
    pool, weights, routes = (read(folder / name, dtype) for name, dtype in files.items())
    return make_calls(case, pool, weights, routes)


def placeholder_calls(case: Case) -> list[Call]:
    """Inputs of the right shapes, for compiling."""
    slots = case.calls * case.tokens * case.topk
    return make_calls(case, torch.ones(1 << 16).bfloat16(), torch.ones(slots), torch.zeros(slots, dtype=torch.int32))


def make_calls(case: Case, pool: Tensor, weights: Tensor, routes: Tensor) -> list[Call]:
    def tiled(rows: int) -> Tensor:
        count = case.calls * rows * case.hidden
        return pool.to(case.device).repeat(count // len(pool) + 1)[:count].view(case.calls, rows, case.hidden)

    def slots(values: Tensor, call: int) -> Tensor:
        return values.view(case.calls, case.tokens, case.topk)[call].to(case.device, copy=True)

    rows = tiled(case.tokens * case.topk)
    shared = tiled(case.tokens) if case.op == "gather-finalize" else None
    return [
        (
            rows[call].detach(),
            slots(weights, call),
            None if case.map == "canonical" else slots(routes, call),
            None if shared is None else shared[call].detach(),
        )
        for call in range(case.calls)
    ]
