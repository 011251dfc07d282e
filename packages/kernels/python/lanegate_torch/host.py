"""What can be told of this machine without PyTorch."""

import os
import platform
import re
import resource
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

SHARE_OF_FREE = 0.9


class Description(TypedDict):
    name: str
    uuid: str | None
    pci: str | None
    driver: str | None
    cache_bytes: int | None


def _first_match(path: str, pattern: str) -> str | None:
    with suppress(OSError):
        if match := re.search(pattern, Path(path).read_text()):
            return match[1]
    return None


def limit_to_free_memory() -> None:
    """Asking for more then raises, at the line that asked. Linux would grant it, and kill a process later."""
    held = _first_match("/proc/self/status", r"VmData:\s*(\d+) kB")
    free = _first_match("/proc/meminfo", r"MemAvailable:\s*(\d+) kB")
    if held is None or free is None:
        return
    room, hard = 1024 * int(free), resource.getrlimit(resource.RLIMIT_DATA)[1]
    if container := _first_match("/sys/fs/cgroup/memory.max", r"(\d+)"):
        room = min(room, int(container) - int(_first_match("/sys/fs/cgroup/memory.stat", r"anon (\d+)") or 0))
    if hard == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * int(held) + int(SHARE_OF_FREE * room), hard))


def nvidia_driver() -> str | None:
    return _first_match("/proc/driver/nvidia/version", r"\s(\d+\.\d+(?:\.\d+)?)\s")


def describe_cpu() -> Description:
    name = _first_match("/proc/cpuinfo", r"model name\s*: (.+)") or platform.machine()
    cache_kib = int(_first_match("/proc/cpuinfo", r"cache size\s*: (\d+) KB") or 0)
    return Description(name=name, uuid=None, pci=None, driver=None, cache_bytes=cache_kib * 1024 or None)


def list_cpus() -> dict[str, object]:
    copies = os.environ.get("LANEGATE_CPU_DEVICES", "")
    return {"kind": "cpu", "devices": [describe_cpu()] * (int(copies) if copies.isdecimal() else 1)}
