"""What one call of the reference costs."""

import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

from ..devices import synchronize
from ..layout import bytes_of

# An op whose result has a size that depends on values, or that hands one to Python, makes the host wait for the card.
WAITS = "called a synchronizing"
# These touch only as much of their first argument as they give, or as they are given.
PICKING = frozenset({"index", "index_select", "embedding", "gather", "take"})
PLACING = frozenset({"index_put_", "index_copy_", "index_add_", "scatter_", "scatter_add_"})


def _tensors(values: object) -> list[torch.Tensor]:
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


class _Count(TorchDispatchMode):
    def __init__(self, inputs: Iterable[torch.Tensor]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.flops = 0
        self._whole = {each.untyped_storage().data_ptr(): min(each.nbytes, len(bytes_of(each))) for each in inputs}
        self._touched = dict.fromkeys(self._whole, 0)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """PyTorch would else take seconds to import its compiler."""
        return False

    def bytes_with(self, returned: object) -> int:
        fresh = [each for each in _tensors(returned) if each.untyped_storage().data_ptr() not in self._whole]
        return sum(map(min, self._whole.values(), self._touched.values())) + sum(each.nbytes for each in fresh)

    def __torch_dispatch__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        result = func(*args, **(kwargs or {}))
        packet = getattr(func, "overloadpacket", None)
        if formula := flop_registry.get(packet):
            self.flops += formula(*args, **(kwargs or {}), out_val=result)
        used = [] if getattr(func, "is_view", False) else _tensors([args, kwargs])
        name = getattr(packet, "__name__", "")
        parts = _tensors(result) if name in PICKING else used[-1:] if name in PLACING else used[:1]
        for tensor, count in zip(
            used, [sum(each.nbytes for each in parts), *(each.nbytes for each in used[1:])], strict=False
        ):
            if (address := tensor.untyped_storage().data_ptr()) in self._touched:
                self._touched[address] += count
        return result


def count_work(call: Callable[[], object], inputs: Iterable[torch.Tensor]) -> tuple[int | None, int | None]:
    """
    The bytes of its results and of the parts of its inputs that it touches, each once; and the flops of its matrix
    products, convolutions and attention. None where PyTorch cannot count them.
    """
    counter = _Count(inputs)
    try:
        with counter:
            returned = call()
        return counter.bytes_with(returned), counter.flops or None
    except Exception:
        return None, None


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
