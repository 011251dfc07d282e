"""Times calls, and nothing of what comes before and after them."""

import gc
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch

from . import clocks
from .clocks import Clock, DeviceClock, HostClock
from .devices import capture, synchronize
from .finished import Instruments, Snapshot, tensors_in

Hook = Callable[[], object] | None


class Timed(Protocol):
    """Only `run` and `wait` are timed."""

    @property
    def run(self) -> Callable[[], object]: ...
    @property
    def outputs(self) -> Sequence[torch.Tensor]:
        """Those that it writes, rather than returns."""

    @property
    def restore(self) -> Hook:
        """Puts back the inputs that it overwrites."""

    @property
    def push(self) -> Hook: ...
    @property
    def wait(self) -> Hook: ...
    @property
    def pull(self) -> Hook: ...


@dataclass(eq=False)
class Work:
    """A call of the worker's own."""

    run: Callable[[], object]
    outputs: Sequence[torch.Tensor] = ()
    restore: Hook = None
    push: Hook = None
    wait: Hook = None
    pull: Hook = None


class Cycle:
    """Calls in a fixed order. `results` holds what each of `calls`, which has no repeats, returned last.

    `made` counts the calls so far.
    """

    def __init__(self, order: Sequence[Timed], device: torch.device, mode: str) -> None:
        self.calls = list({id(call): call for call in order}.values())
        self.results: list[object] = [None] * len(self.calls)
        self.made = 0
        self._device = device
        self._is_graph = mode == "graph" and device.type != "cpu"
        self._restores = any(call.restore for call in self.calls)
        places = {id(call): place for place, call in enumerate(self.calls)}
        stretches = self._split([places[id(call)] for call in order])
        self._last = stretches[-1][-1]
        self._stretches = [(stretch, self._prepare(stretch)) for stretch in stretches]

    def _split(self, order: list[int]) -> list[list[int]]:
        """The clock must stop before a call meets inputs that it has overwritten."""
        stretches: list[list[int]] = [[]]
        for place in order:
            if self._restores and place in stretches[-1]:
                stretches.append([])
            stretches[-1].append(place)
        return stretches

    def _prepare(self, stretch: list[int]) -> Callable[[], None]:
        eager = partial(_run, [(place, self.calls[place].run) for place in stretch], self.results)
        if not self._is_graph:
            return eager
        # Compilers and autotuners do their work at the first call, and cannot while a graph is captured.
        self._ready(stretch)
        eager()
        return capture(eager, self._device)

    def _ready(self, stretch: Sequence[int]) -> None:
        for place in stretch:
            for hook in (self.calls[place].restore, self.calls[place].push):
                if hook:
                    hook()

    def _repeat(self, stretches: Sequence[tuple[list[int], Callable[[], None]]], cycles: int) -> Callable[[], None]:
        runs = [run for _, run in stretches] * cycles
        count = cycles * sum(len(stretch) for stretch, _ in stretches)
        wait = self.calls[self._last].wait

        def work() -> None:
            for run in runs:
                run()
            if wait:
                wait()
            self.made += count

        return work

    def rounds(self, cycles: int) -> Sequence[tuple[Callable[[], None], Callable[[], None]]]:
        """What to do untimed and what to do timed, in turn."""
        if self._restores:
            return [(partial(self._ready, each[0]), self._repeat([each], 1)) for each in self._stretches] * cycles
        return [(partial(self._ready, range(len(self.calls))), self._repeat(self._stretches, cycles))]

    def time_ms(self, cycles: int) -> float:
        device = self._device
        clock: Clock = HostClock() if device.type == "cpu" else DeviceClock(device, lead=self._is_graph)
        rounds, threads = self.rounds(cycles), threading.enumerate()
        gc.disable()
        try:
            synchronize(device)
            for ready, work in rounds:
                ready()
                clock.time(work)
            at_stop = Snapshot([*tensors_in(self.results[self._last]), *self.calls[self._last].outputs], threads)
        finally:
            gc.enable()
        INSTRUMENTS.require_untouched()
        at_stop.await_threads()
        synchronize(device)
        at_stop.require_unchanged()
        for call in self.calls:
            if call.pull:
                call.pull()
        return clock.total_ms()


def _run(calls: Sequence[tuple[int, Callable[[], object]]], results: list[object]) -> None:
    for place, call in calls:
        # Freed first, so that the call may take the same memory, as it would in a model.
        results[place] = None
        results[place] = call()


def floor_ms(device: torch.device, calls: int, cycles: int, mode: str) -> float:
    """PyTorch has no empty kernel, so the floor is an op on one element."""
    cycle = Cycle([Work(torch.zeros(1, device=device).neg_)] * calls, device, mode)
    cycle.time_ms(1)
    return cycle.time_ms(cycles)


INSTRUMENTS: Instruments = Instruments(clocks, HostClock, DeviceClock, Cycle, Snapshot, sys.modules[__name__])
