"""What one call of the reference costs."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from ..devices import synchronize

# An op whose result has a size that depends on values, or that hands one to Python, makes the host wait for the card.
WAITS = "called a synchronizing"


class _FlopCount(TorchDispatchMode):
    flops = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """PyTorch would else take seconds to import its compiler."""
        return False

    def __torch_dispatch__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        result = func(*args, **(kwargs or {}))
        if formula := flop_registry.get(getattr(func, "overloadpacket", None)):
            self.flops += formula(*args, **(kwargs or {}), out_val=result)
        return result


def count_flops(call: Callable[[], object]) -> int | None:
    """Of its matrix products, convolutions and attention. None where PyTorch cannot count them."""
    counter = _FlopCount()  # type: ignore[no-untyped-call]
    try:
        with counter:
            call()
    except Exception:
        return None
    return counter.flops or None


def time_call(call: Callable[[], object], device: torch.device) -> tuple[float, bool]:
    """Roughly, in milliseconds; and whether it never waits for the card, as a graph requires."""
    watches = device.type == "cuda"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        synchronize(device)
        start = time.perf_counter()
        if watches:
            torch.cuda.set_sync_debug_mode("warn")
        try:
            call()
        finally:
            if watches:
                torch.cuda.set_sync_debug_mode("default")
        synchronize(device)
        elapsed_ms = (time.perf_counter() - start) * 1e3
    return elapsed_ms, not any(WAITS in str(each.message) for each in caught)
