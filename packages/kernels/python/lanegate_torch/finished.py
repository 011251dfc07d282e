"""Work that an arm leaves for later would never be timed. These checks find it."""

import sys
import threading
import time
from collections.abc import Iterable, Sequence
from typing import cast

import torch

from .errors import UsageError
from .threads import threads_rest

SAMPLED_VALUES = 1 << 16
PYTHON_THREADS_SECONDS, PYTHON_THREADS_WINDOWS = 0.002, 250


def tensors_in(result: object) -> list[torch.Tensor]:
    """It runs none of the arm's code: a subclass of a container is read as the plain one."""
    kind = type(result)
    if issubclass(kind, torch.Tensor):
        return [_plain(cast(torch.Tensor, result))]
    for container, reader in ((dict, "values"), (list, "__iter__"), (tuple, "__iter__")):
        if issubclass(kind, container):
            return [tensor for item in getattr(container, reader)(result) for tensor in tensors_in(item)]
    return []


def _plain(tensor: torch.Tensor) -> torch.Tensor:
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        found = f"a {type(tensor).__name__}, a subclass of Tensor"
    elif shadowed := [name for name in vars(tensor) if hasattr(torch.Tensor, name)]:
        found = f"a tensor with a `{shadowed[0]}` of its own"
    elif tensor.is_neg() or tensor.is_conj() or tensor.layout != torch.strided:
        found = "a view whose values are yet to be worked out"
    else:
        return tensor
    raise UsageError(
        f"the arm returned {found}, which can be lazy and work after the timer stops: return plain tensors"
    )


class Snapshot:
    """Outputs as they are when the clock stops. On a card, that is this point of the timed stream."""

    def __init__(self, outputs: Sequence[torch.Tensor], threads_before: Iterable[threading.Thread]) -> None:
        self._started = set(threading.enumerate()).difference(threads_before)
        self._outputs = outputs
        self._taken = self._sample()

    def _sample(self) -> list[torch.Tensor]:
        spread = (tensor.flatten()[:: tensor.numel() // SAMPLED_VALUES | 1] for tensor in self._outputs)
        return [values.clone(memory_format=torch.contiguous_format).view(torch.uint8) for values in spread]

    def await_threads(self) -> None:
        if len(sys._current_frames()) > 1:
            threads_rest(PYTHON_THREADS_SECONDS, PYTHON_THREADS_WINDOWS)

    def require_unchanged(self) -> None:
        # A pool's threads live on. One that has ended since was in the middle of its job.
        if any(not thread.is_alive() for thread in self._started):
            raise UsageError("a thread of the arm was still working when the timer stopped: join it before returning")
        if not all(map(torch.equal, self._taken, self._sample())):
            raise UsageError(
                "the arm's output changed after the timer stopped: wait for its threads and streams before returning"
            )


class Instruments:
    """What the timer is made of and reads results with, noted before any arm is loaded."""

    def __init__(self, *owners: object) -> None:
        used = {
            torch.Tensor: ("copy_", "clone", "data_ptr", "flatten", "numel", "view", "is_neg", "is_conj"),
            torch.cuda: ("synchronize", "Event", "current_stream", "_sleep"),
            torch.cuda.Event: ("record", "elapsed_time"),
            torch.cuda.CUDAGraph: ("replay",),
            time: ("perf_counter_ns",),
        }
        names = [*used.items(), *((owner, [name for name in vars(owner) if name[:2] != "__"]) for owner in owners)]
        self._noted = [(owner, name, getattr(owner, name, None)) for owner, each in names for name in each]

    def require_untouched(self) -> None:
        for owner, name, original in self._noted:
            if getattr(owner, name, None) is not original:
                raise UsageError(f"the arm replaced {getattr(owner, '__name__', '')}.{name}, which the timer relies on")
        # torch.set_default_device leaves a mode of PyTorch's own.
        modes = [type(mode) for mode in torch.overrides._get_current_function_mode_stack()]
        if torch._C._len_torch_dispatch_stack() or any(mode.__module__ != "torch.utils._device" for mode in modes):
            raise UsageError("the arm left a PyTorch mode switched on, which can work after the timer stops")
