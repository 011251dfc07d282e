"""One handler for each step of `src/protocol/messages.ts`, which says what each must do."""

import hashlib
import os
from collections.abc import Callable
from typing import TypedDict, cast

import torch

from .accuracy import set_switches
from .arm import Arm, load_arm
from .bandwidth import best_bytes_per_second, best_flops_per_second, evict_cache
from .calls import Call, Setting, store_results
from .cpu_events import count_cpu_events
from .devices import keeps_subnormals, list_devices, open_device, profiled, synchronize
from .digests import folded_digest
from .errors import Shortage, UsageError, is_out_of_memory
from .fences import can_fence
from .frames import Payloads
from .memory import Memory, Range, View
from .problem.judge import Judge
from .problem.reference import ReferenceArm
from .problem.rules import Terms
from .shared import Address, Shared
from .strided import Strided
from .threads import threads_rest
from .timing import Cycle, floor_ms
from .warm_up import warm_up

Result = dict[str, object]
SETTLE_SECONDS, SETTLE_WINDOWS = 0.04, 25
LARGE_BYTES = 1 << 31


class Card(TypedDict):
    kind: str
    device: dict[str, object]
    threads: int | None


class Session:
    _device: torch.device
    _is_on_card: bool
    _arm: Arm
    _memory: Memory
    _judge: Judge

    def __init__(self) -> None:
        torch.set_grad_enabled(False)
        self.is_on_host = False
        self._views: list[list[View]] = []
        self._setting = Setting()
        self._calls: dict[int, Call] = {}
        self._shared: Shared | None = None
        self._cycles: dict[tuple[str, tuple[int, ...]], Cycle] = {}

    def perform(self, step: dict[str, object], payloads: Payloads) -> Result:
        name, span = step.pop("do"), cast(Range, step)
        if name == "load":
            self._arm = load_arm(cast(Result, step["arm"]), bytes(payloads.take(span["bytes"])), self._device)
            return {"loaded": self._arm.hashes}
        if name == "fill":
            self._memory.fill(span, cast(int, step["value"]))
        elif "shared" in step:
            self._exchange(name == "write", span, cast(int, step["shared"]))
        elif name == "write":
            self._memory.write(span, payloads.take(span["bytes"]))
        elif name == "read":
            payloads.given.append(self._memory.read(span))
        elif name == "digest" and step.get("folded"):
            return {"sha256": folded_digest(self._memory.at(span))}
        elif name == "digest":
            return {"sha256": hashlib.sha256(self._memory.read(span)).hexdigest()}
        else:
            handler: Callable[..., Result | None] | None = getattr(self, f"do_{name}", None)
            if handler is None:
                raise UsageError(f"the PyTorch worker knows no step `{name}`")
            return handler(**step) or {}
        return {}

    def _exchange(self, inward: bool, span: Range, offset: int) -> None:
        assert self._shared is not None
        shared = self._shared.at(offset, span["bytes"])
        if inward:
            self._memory.overwriting(span).copy_(shared)
            self._shared.release(offset, span["bytes"])
        else:
            shared.copy_(self._memory.at(span))
        synchronize(self._device)

    def _join(self, address: Address | None) -> bool:
        if self._shared is not None:
            self._shared.close()
        self._shared = None
        try:
            self._shared = None if address is None else Shared.join(address)
        except OSError as error:
            if address is None or not address["on_card"]:
                raise UsageError(
                    f"cannot share memory with the judge, which must be on this machine: {error}"
                ) from error
        return self._shared is not None

    def do_query(self, question: Result) -> Result:
        if "join" in question:
            return {"answer": self._join(cast("Address | None", question["join"]))}
        if "warm_up" in question:
            warm_up(self._device)
            return {"answer": None}
        if "terms" in question:
            self._judge = Judge(cast(ReferenceArm, self._arm), self._device, cast(Terms, question["terms"]))
            return {"answer": self._judge.count()}
        if "task" in question:
            return {"answer": self._judge.perform(str(question.pop("task")), question)}
        return {"answer": list_devices(cast("str | None", question["devices"]))}

    def do_open(self, card: Card) -> Result:
        if card["threads"] is not None:
            torch.set_num_threads(card["threads"])
        self._device = open_device(card["kind"], card["device"]["uuid"])
        self.is_on_host = self._device.type == "cpu"
        # A ggml arm may run on a card that PyTorch does not know, and cannot measure.
        self._is_on_card = card["kind"] != "cpu" or card["device"]["kind"] == "cpu"
        return {"device": {**card["device"], "keeps_subnormals": self._measured(keeps_subnormals)}}

    def _measured(self, measure: Callable[[torch.device], object]) -> object:
        return measure(self._device) if self._is_on_card else None

    def do_alloc(self, sizes: list[int], fence: str | None = None) -> Result:
        fenced = fence is not None and can_fence(self._device)
        # Smaller ones live on for a moment, so that the new ones lie elsewhere.
        if sum(sizes) > LARGE_BYTES:
            self.do_bind([])
            self._memory = Memory(self._device, [])
        try:
            self._memory = Memory(self._device, sizes, fence if fenced else None)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise Shortage(
                    f"there is no room for {sum(sizes) / 2**30:.1f} GiB of tensors: make them smaller"
                ) from error
            raise
        self.do_bind([])
        return {"fenced": fenced}

    def do_bind(self, calls: list[list[View]], setting: Setting | None = None) -> None:
        self._views, self._setting = calls, setting or Setting()
        self._calls, self._cycles = {}, {}
        set_switches(self._setting.get("switches", {}))

    def _call(self, index: int) -> Call:
        if index not in self._calls:
            self._calls[index] = Call(self._arm, self._memory, self._views[index], self._setting)
        return self._calls[index]

    def do_move(self, cpu: int) -> None:
        if hasattr(os, "sched_getaffinity"):
            allowed = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, {allowed[cpu % len(allowed)]})
            os.sched_setaffinity(0, allowed)

    def _cycle(self, calls: list[int], mode: str) -> Cycle:
        key = (mode, tuple(calls))
        if key not in self._cycles:
            self._cycles[key] = Cycle([self._call(index) for index in calls], self._device, mode)
        return self._cycles[key]

    def do_run(self, calls: list[int], cycles: int, mode: str, strided: Strided | None = None) -> Result:
        if strided is not None:
            return self._run_strided(calls[0], strided)
        cycle = self._cycle(calls, mode)
        elapsed_ms = cycle.time_ms(cycles)
        if cycles > 0:
            store_results([self._calls[index] for index in dict.fromkeys(calls)], cycle.results, self._memory)
        self._arm.require_unchanged()
        return {"elapsed_ms": elapsed_ms}

    def _run_strided(self, index: int, strided: Strided) -> Result:
        try:
            call = Call(self._arm, self._memory, self._views[index], self._setting, strided)
            cycle = Cycle([call], self._device, "eager")
            elapsed_ms = cycle.time_ms(1)
            store_results([call], cycle.results, self._memory)
        except Exception as error:
            return {"elapsed_ms": 0, "refusal": f"{type(error).__name__}: {error}".partition("\n")[0]}
        return {"elapsed_ms": elapsed_ms}

    def do_settle(self) -> Result:
        return {"rested": threads_rest(SETTLE_SECONDS, SETTLE_WINDOWS)}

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
        self._arm.require_unchanged()
        return {"calls": cycle.made - before, "driver": None, "cpu_events": events}

    def do_floor(self, calls: int, cycles: int, mode: str) -> Result:
        return {"elapsed_ms": self._measured(lambda device: floor_ms(device, calls, cycles, mode))}

    def do_bandwidth(self) -> Result:
        return {"bytes_per_second": self._measured(best_bytes_per_second)}

    def do_arithmetic(self) -> Result:
        return {"flops_per_second": self._measured(best_flops_per_second)}

    def do_evict(self) -> None:
        evict_cache(self._device)
