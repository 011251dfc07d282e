"""Linux's perf events, under the names that the native worker gives them."""

import ctypes
import os
import platform
import struct
from collections.abc import Callable
from contextlib import ExitStack

HARDWARE, SOFTWARE = 0, 1
EVENTS = {"instructions": (HARDWARE, 1), "cache_misses": (HARDWARE, 3), "task_clock_ns": (SOFTWARE, 1)}
PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}.get(platform.machine()) if platform.system() == "Linux" else None

# The first, 64-byte version of perf_event_attr: type, size, config, read_format and the flags.
ATTRIBUTES = struct.Struct("=IIQ16xQQ16x")
WITH_TIME_ENABLED_AND_RUNNING = 0b11
INHERITED_AND_USER_ONLY = 1 << 1 | 1 << 5 | 1 << 6
READING = struct.Struct("=QQQ")


def _open(event: tuple[int, int], stack: ExitStack) -> list[int] | None:
    """One counter for each thread, or None if the machine lacks the event or does not allow it."""
    if PERF_EVENT_OPEN is None:
        return None
    kind, config = event
    attributes = ATTRIBUTES.pack(kind, ATTRIBUTES.size, config, WITH_TIME_ENABLED_AND_RUNNING, INHERITED_AND_USER_ONLY)
    counters: list[int] = []
    for thread in os.listdir("/proc/self/task"):
        thread_cpu_group_flags = map(ctypes.c_long, (int(thread), -1, -1, 0))
        counter = ctypes.CDLL(None).syscall(ctypes.c_long(PERF_EVENT_OPEN), attributes, *thread_cpu_group_flags)
        if counter < 0:
            return None
        stack.callback(os.close, counter)
        counters.append(counter)
    return counters


def _read(counters: list[int]) -> float:
    # An event that had to share the hardware ran for only part of the time.
    readings = [READING.unpack(os.read(counter, READING.size)) for counter in counters]
    return float(sum(value * enabled / running for value, enabled, running in readings if running > 0))


def count_cpu_events(work: Callable[[], object]) -> dict[str, int | None]:
    with ExitStack() as stack:
        opened = {name: counters for name, event in EVENTS.items() if (counters := _open(event, stack))}
        before = {name: _read(counters) for name, counters in opened.items()}
        work()
        return {name: round(_read(opened[name]) - before[name]) if name in opened else None for name in EVENTS}
