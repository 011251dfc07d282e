"""Cycles timed as the addon times ours: graph replay between events on a GPU, the monotonic clock on the CPU."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

GRAPHS = 3


@dataclass
class Arm:
    name: str
    dependent: bool
    detail: str
    # Runs one cycle, and returns its outputs: at least the last.
    cycle: Callable[[], list[Tensor]]


class Timer:
    def __init__(self, arm: Arm) -> None:
        self.cycle = arm.cycle
        self.outputs = arm.cycle()
        self.graph: torch.cuda.CUDAGraph | None = None
        if self.outputs[-1].is_cuda:
            torch.cuda.synchronize()
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.stream(torch.cuda.Stream()):
                self.graph.capture_begin()
                self.outputs = arm.cycle()
                self.graph.capture_end()
            self.outputs[-1].fill_(torch.nan)
            self.graph.replay()

    def cost_ms(self) -> float:
        """A quick estimate of one cycle."""
        cycles = min(32, int(1 / self._time_ms(1)) + 1)
        return min(self._time_ms(cycles) for _ in range(3)) / cycles

    def warm_then_time_ms(self, cycles: int) -> float:
        self._time_ms(cycles)
        return self._time_ms(cycles)

    def _time_ms(self, cycles: int) -> float:
        if self.graph is None:
            began = time.perf_counter()
            for _ in range(cycles):
                self.cycle()
            return 1000 * (time.perf_counter() - began)
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(cycles):
            self.graph.replay()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop))


def fastest_timer(arm: Arm) -> Timer:
    """No arm is judged by one unlucky graph; measure.ts does the same for ours."""
    first = Timer(arm)
    return first if first.graph is None else min([first, *(Timer(arm) for _ in range(GRAPHS - 1))], key=Timer.cost_ms)
