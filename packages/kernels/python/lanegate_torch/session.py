"""One handler for each step of `src/protocol/messages.ts`, which says what each must do."""

import hashlib
import os
from collections.abc import Callable
from typing import TypedDict, cast

import torch

from .arm import Arm, ArmSpec
from .bandwidth import best_bytes_per_second, evict_cache
from .calls import Call, store_results
from .cpu_events import count_cpu_events
from .devices import keeps_subnormals, list_devices, open_device, profiled
from .errors import UsageError
from .frames import Payloads
from .memory import Memory, Range, View
from .timing import Cycle, floor_ms

Result = dict[str, object]


class Card(TypedDict):
    kind: str
    device: dict[str, object]
    threads: int | None


class Session:
    _device: torch.device
    _arm: Arm
    _memory: Memory

    def __init__(self) -> None:
        torch.set_grad_enabled(False)
        self._calls: list[Call] = []
        self._cycles: dict[tuple[str, tuple[int, ...]], Cycle] = {}

    def perform(self, step: dict[str, object], payloads: Payloads) -> Result:
        name, span = step.pop("do"), cast(Range, step)
        if name == "load":
            self._arm = Arm(cast(ArmSpec, step["arm"]), bytes(payloads.take(span["bytes"])))
            return {"loaded": self._arm.hashes}
        if name == "fill":
            self._memory.fill(span, cast(int, step["value"]))
        elif name == "write":
            self._memory.write(span, payloads.take(span["bytes"]))
        elif name == "read":
            payloads.given.append(self._memory.read(span))
        elif name == "digest":
            return {"sha256": hashlib.sha256(self._memory.read(span)).hexdigest()}
        else:
            handler: Callable[..., Result | None] | None = getattr(self, f"do_{name}", None)
            if handler is None:
                raise UsageError(f"the PyTorch worker knows no step `{name}`")
            return handler(**step) or {}
        return {}

    def do_query(self, question: dict[str, str | None]) -> Result:
        return {"answer": list_devices(question["devices"])}

    def do_open(self, card: Card) -> Result:
        if card["threads"] is not None:
            torch.set_num_threads(card["threads"])
        self._device = open_device(card["kind"], card["device"]["uuid"])
        return {"device": {**card["device"], "keeps_subnormals": keeps_subnormals(self._device)}}

    def do_alloc(self, sizes: list[int]) -> None:
        self._memory = Memory(self._device, sizes)
        self.do_bind([])

    def do_bind(self, calls: list[list[View]]) -> None:
        self._calls = [Call(self._arm, self._memory, views) for views in calls]
        self._cycles = {}

    def do_move(self, cpu: int) -> None:
        if hasattr(os, "sched_getaffinity"):
            allowed = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, {allowed[cpu % len(allowed)]})
            os.sched_setaffinity(0, allowed)

    def _cycle(self, calls: list[int], mode: str) -> Cycle:
        key = (mode, tuple(calls))
        if key not in self._cycles:
            self._cycles[key] = Cycle([self._calls[index] for index in calls], self._device, mode)
        return self._cycles[key]

    def do_run(self, calls: list[int], cycles: int, mode: str) -> Result:
        cycle = self._cycle(calls, mode)
        elapsed_ms = cycle.time_ms(cycles)
        if cycles > 0:
            store_results([self._calls[index] for index in dict.fromkeys(calls)], cycle.results, self._memory)
        self._arm.files.require_unchanged()
        return {"elapsed_ms": elapsed_ms}

    def do_profile(self, calls: list[int], cycles: int) -> Result:
        """PyTorch does not say what it launches: on a GPU, that comes from the profiler around this process."""
        cycle = self._cycle(calls, "eager")

        def work() -> None:
            for ready, timed in cycle.rounds(cycles):
                ready()
                timed()

        before = cycle.made
        with profiled(self._device):
            events = count_cpu_events(work)
        self._arm.files.require_unchanged()
        return {"calls": cycle.made - before, "driver": None, "cpu_events": events}

    def do_floor(self, calls: int, cycles: int, mode: str) -> Result:
        return {"elapsed_ms": floor_ms(self._device, calls, cycles, mode)}

    def do_bandwidth(self) -> Result:
        return {"bytes_per_second": best_bytes_per_second(self._device)}

    def do_evict(self) -> None:
        evict_cache(self._device)
