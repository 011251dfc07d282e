"""Every call that is particular to `torch.cuda` or `torch.xpu`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import torch

from .errors import NoGraph, UsageError
from .host import Description, describe_cpu, list_cpus, nvidia_driver


def _count(kind: str) -> int:
    if kind == "xpu":
        if not hasattr(torch, "xpu") or not torch.xpu.is_available():
            return 0
        # Until then the count ignores ONEAPI_DEVICE_SELECTOR.
        torch.xpu.init()
        return torch.xpu.device_count()
    if kind == "cuda":
        return torch.cuda.device_count() if torch.cuda.is_available() else 0
    return 1


def describe(kind: str, index: int) -> Description:
    if kind == "cpu":
        return describe_cpu()
    # Older releases lack some properties, so each is optional.
    properties: object
    if kind == "cuda":
        properties = torch.cuda.get_device_properties(index)
        driver = f"HIP {torch.version.hip}" if torch.version.hip else nvidia_driver()
        cache_bytes = getattr(properties, "L2_cache_size", None)
    else:
        properties = torch.xpu.get_device_properties(index)
        driver = getattr(properties, "driver_version", None)
        cache_bytes = getattr(properties, "last_level_cache_size", None)
    address = [getattr(properties, f"pci_{part}_id", -1) for part in ("domain", "bus", "device")]
    return Description(
        name=getattr(properties, "name", kind),
        uuid=str(getattr(properties, "uuid", "")).replace("-", "").lower() or None,
        pci=None if -1 in address else "{:04x}:{:02x}:{:02x}.0".format(*address),
        driver=driver,
        cache_bytes=cache_bytes,
    )


def list_devices(wanted: str | None) -> dict[str, object]:
    kind = wanted or next(kind for kind in ("xpu", "cuda", "cpu") if _count(kind) > 0)
    if kind == "cpu":
        return list_cpus()
    if _count(kind) == 0:
        raise UsageError(f"PyTorch {torch.__version__} finds no {kind} device")
    return {
        "kind": kind,
        "hip": torch.version.hip,
        "graphs": _graph_type(kind) is not None,
        "devices": [describe(kind, index) for index in range(_count(kind))],
    }


def open_device(kind: str, uuid: object) -> torch.device:
    """The one card in view. Indices differ between PyTorch and the driver on some machines, so the UUID decides."""
    if _count(kind) != 1:
        raise UsageError(f"the worker should see one {kind} device, and sees {_count(kind)}")
    found = describe(kind, 0)["uuid"]
    if found != uuid:
        raise UsageError(f"the worker should see the card {uuid}, and sees {found}")
    return torch.device(kind)


def synchronize(device: torch.device) -> None:
    """Waits for every stream of the device, where an event would wait for one."""
    if device.type == "cuda":
        torch.cuda.synchronize()
    elif device.type == "xpu":
        # unitrace collects its records when a stream is waited for, but not when the device is.
        torch.xpu.current_stream().synchronize()
        torch.xpu.synchronize()


def _graph_type(kind: str) -> type[torch.cuda.CUDAGraph] | None:
    return torch.cuda.CUDAGraph if kind == "cuda" else getattr(torch.xpu, "XPUGraph", None)


def capture(work: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """The work as a graph to replay."""
    graph_type = _graph_type(device.type)
    if graph_type is None:
        raise NoGraph(f"PyTorch {torch.__version__} has no graphs on {device.type}: set timing.mode to eager")
    graph = graph_type()
    try:
        with getattr(torch, device.type).graph(graph):
            work()
    except RuntimeError as error:
        cause = str(error.__context__ or error).partition("\n")[0]
        raise NoGraph(
            f"the arm cannot be captured in a {device.type.upper()} graph ({cause}): set timing.mode to eager"
        ) from error
    return graph.replay


def keeps_subnormals(device: torch.device) -> bool:
    smallest = torch.ones(1, dtype=torch.int32, device=device).view(torch.float32)
    return bool((smallest * 2.0 + smallest).view(torch.int32).item() == 3)


@contextmanager
def profiled(device: torch.device) -> Iterator[None]:
    """What Nsight Compute and unitrace, started paused, are to look at."""
    synchronize(device)
    os.environ["PTI_ENABLE_COLLECTION"] = "1"
    try:
        with torch.cuda.profiler.profile() if device.type == "cuda" and not torch.version.hip else nullcontext():
            yield
            synchronize(device)
    finally:
        os.environ["PTI_ENABLE_COLLECTION"] = "0"
