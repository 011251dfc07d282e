"""Stopwatches. On a card the time is the device's own, so that the host's cost of starting and waiting stays out."""

from collections.abc import Callable
from time import perf_counter_ns
from typing import Protocol

import torch

# About 100 µs, which is longer than the host takes to queue a graph.
LEAD_CLOCKS = 200_000


class Clock(Protocol):
    def time(self, work: Callable[[], None]) -> None:
        """Adds the work's time to the total."""

    def total_ms(self) -> float:
        """Once the device is idle."""


class HostClock:
    def __init__(self) -> None:
        self._total_ns = 0

    def time(self, work: Callable[[], None]) -> None:
        start = perf_counter_ns()
        work()
        self._total_ns += perf_counter_ns() - start

    def total_ms(self) -> float:
        return self._total_ns / 1e6


class DeviceClock:
    """With `lead`, the device is kept busy while the work is queued, so that it never waits for the host."""

    def __init__(self, device: torch.device, lead: bool) -> None:
        self._runtime = getattr(torch, device.type)
        self._spin: Callable[[int], None] | None = getattr(self._runtime, "_sleep", None) if lead else None
        self._spans: list[tuple[torch.cuda.Event, torch.cuda.Event]] = []

    def time(self, work: Callable[[], None]) -> None:
        stream = self._runtime.current_stream()
        start, stop = self._runtime.Event(enable_timing=True), self._runtime.Event(enable_timing=True)
        # The first record makes the event, which must not happen while the clock runs.
        stop.record(stream)
        if self._spin:
            self._spin(LEAD_CLOCKS)
        start.record(stream)
        work()
        if self._runtime.current_stream() != stream:
            stream.wait_stream(self._runtime.current_stream())
        stop.record(stream)
        self._spans.append((start, stop))

    def total_ms(self) -> float:
        return float(sum(start.elapsed_time(stop) for start, stop in self._spans))
