"""The clock is the host's, between two waits for the whole device, so that work on any stream is counted."""

import gc
import time
from collections.abc import Callable, Sequence

import torch

from .devices import synchronize
from .errors import UsageError


class Cycle:
    """Calls in a fixed order. `results` holds what each returned last."""

    def __init__(self, calls: Sequence[Callable[[], object]], device: torch.device, mode: str) -> None:
        self._calls = calls
        self._device = device
        self.results: list[object] = []
        self.once: Callable[[], None] = self._capture() if mode == "graph" and device.type == "cuda" else self._eager

    def _eager(self) -> None:
        self.results = [call() for call in self._calls]

    def _capture(self) -> Callable[[], None]:
        # Compilers and autotuners do their work at the first call, and cannot while a graph is captured.
        self._eager()
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph):
                self._eager()
        except RuntimeError as error:
            cause = str(error.__context__ or error).partition("\n")[0]
            raise UsageError(
                f"the arm cannot be captured in a CUDA graph ({cause}): set timing.mode to eager"
            ) from error
        return graph.replay

    def time_ms(self, cycles: int) -> float:
        once = self.once
        gc.disable()
        try:
            synchronize(self._device)
            start = time.perf_counter_ns()
            for _ in range(cycles):
                once()
            synchronize(self._device)
            return (time.perf_counter_ns() - start) / 1e6
        finally:
            gc.enable()


def floor_ms(device: torch.device, calls: int, cycles: int, mode: str) -> float:
    """PyTorch has no empty kernel, so the floor is an op on one element."""
    cycle = Cycle([torch.zeros(1, device=device).neg_] * calls, device, mode)
    cycle.once()
    return cycle.time_ms(cycles)
