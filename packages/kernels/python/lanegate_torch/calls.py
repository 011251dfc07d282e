"""One call of the arm on given tensors, and what becomes of its result."""

from collections.abc import Sequence
from functools import partial

import torch

from .arm import Arm
from .errors import UsageError
from .finished import tensors_in
from .memory import Memory, View

# A NaN in every floating-point type.
POISON_BYTE = 0xFF
# How `src/torch/tensors/workload.ts` names the output of an input that is overwritten.
IN_PLACE = " after"


def _form(tensor: torch.Tensor) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')} {list(tensor.shape)} on {tensor.device.type}"


def _saw(returned: list[torch.Tensor]) -> str:
    forms = " and ".join(map(_form, returned)) or "no tensor"
    return f"but it returned {forms}. For an operation of your own, `tensors.outputs` declares the outputs"


def _copy_all(copies: list[tuple[torch.Tensor, torch.Tensor]]) -> None:
    for target, source in copies:
        target.copy_(source)


class Call:
    def __init__(self, arm: Arm, memory: Memory, views: Sequence[View]) -> None:
        inputs = {view["name"]: memory.tensor(view) for view in views if view["role"] == "input"}
        outputs = {view["name"]: memory.tensor(view) for view in views if view["role"] == "output"}
        # The arm overwrites a copy, so that each call starts from the same values and the inputs can be checked.
        self._in_place = {name: outputs.pop(name + IN_PLACE) for name in inputs if name + IN_PLACE in outputs}
        arguments = arm.arguments(list(inputs), list(outputs))
        self.run = arm.bind(arguments, {**inputs, **outputs, **self._in_place})
        copies = [(target, inputs[name]) for name, target in self._in_place.items()]
        self.restore = partial(_copy_all, copies) if copies else None
        self.push = self.wait = self.pull = None
        self._awaited = {name: tensor for name, tensor in outputs.items() if name not in arguments.names()}
        written = [tensor for name, tensor in outputs.items() if name not in self._awaited]
        self.outputs = [*written, *self._in_place.values()]
        self._written = {tensor.data_ptr() for tensor in self.outputs}

    def store(self, result: object) -> list[torch.Tensor]:
        """Copies the returned outputs to where the coordinator reads them, and gives the originals."""
        # Many ops also return what they wrote in place.
        returned = [tensor for tensor in tensors_in(result) if tensor.data_ptr() not in self._written]
        # A plain function may return the values that the other arm writes in place.
        returns_all = len(returned) == len(self._awaited) + len(self._in_place)
        targets = {**self._awaited, **self._in_place} if returns_all else self._awaited
        if not targets:
            return []
        if len(returned) != len(targets):
            raise UsageError(f"the arm must return {', '.join(targets)} or take it as an argument, {_saw(returned)}")
        for (name, target), tensor in zip(targets.items(), returned, strict=True):
            if _form(tensor) != _form(target):
                raise UsageError(f"`{name}` must be {_form(target)}, {_saw([tensor])}")
            target.copy_(tensor)
        return returned


def store_results(calls: Sequence[Call], results: Sequence[object], memory: Memory) -> None:
    returned = [call.store(result) for call, result in zip(calls, results, strict=True)]
    fresh = [[tensor for tensor in tensors if tensor.numel() and not memory.holds(tensor)] for tensors in returned]
    addresses = [address for tensors in fresh for address in {tensor.data_ptr() for tensor in tensors}]
    if len(set(addresses)) < len(addresses):
        raise UsageError("the arm returned the same memory from two calls: return new tensors, or write in place")
    # PyTorch hands this memory out again, and an arm that skips part of its output must not find the answer there.
    for tensor in (tensor for tensors in fresh for tensor in tensors if tensor.is_contiguous()):
        tensor.view(-1).view(torch.uint8).fill_(POISON_BYTE)
