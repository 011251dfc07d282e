"""What can be told of this machine without PyTorch."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path
from typing import TypedDict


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


def nvidia_driver() -> str | None:
    return _first_match("/proc/driver/nvidia/version", r"\s(\d+\.\d+(?:\.\d+)?)\s")


def describe_cpu() -> Description:
    name = _first_match("/proc/cpuinfo", r"model name\s*: (.+)") or platform.machine()
    cache_kib = int(_first_match("/proc/cpuinfo", r"cache size\s*: (\d+) KB") or 0)
    return Description(name=name, uuid=None, pci=None, driver=None, cache_bytes=cache_kib * 1024 or None)


def list_cpus() -> dict[str, object]:
    copies = os.environ.get("LANEGATE_CPU_DEVICES", "")
    return {"kind": "cpu", "devices": [describe_cpu()] * (int(copies) if copies.isdecimal() else 1)}
