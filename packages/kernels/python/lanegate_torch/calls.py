"""One call of the arm on given tensors, and what becomes of its result."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import torch

from .arm import Arm, Given
from .errors import Misfit, UsageError
from .finished import tensors_in
from .layout import bytes_of, is_same, type_name
from .memory import Memory, View
from .results import as_tensor, leaves
from .strided import Strided, restrided
from .values import read_values

# A NaN in every floating-point type.
POISON_BYTE = 0xFF
# How an operation names the output of an input that is overwritten.
IN_PLACE = " after"


class Setting(TypedDict, total=False):
    """What the calls of one case share."""

    case: int
    values: dict[str, str]
    order: list[str]
    constants: list[str]
    switches: dict[str, bool]


def _tensors(memory: Memory, views: Sequence[View], role: str) -> dict[str, torch.Tensor]:
    return {view["name"]: memory.tensor(view) for view in views if view["role"] == role}


def _form(tensor: torch.Tensor) -> str:
    return f"{type_name(tensor.dtype)} {list(tensor.shape)} on {tensor.device.type}"


class Call:
    """Made once its inputs hold values, since the arm's setup reads them."""

    def __init__(
        self, arm: Arm, memory: Memory, views: Sequence[View], setting: Setting, strided: Strided | None = None
    ) -> None:
        inputs, outputs = _tensors(memory, views, "input"), _tensors(memory, views, "output")
        # The arm overwrites a copy, so that each call starts from the same values and the inputs can be checked.
        self._in_place = {name: outputs.pop(name + IN_PLACE) for name in inputs if name + IN_PLACE in outputs}
        self._copies = [(bytes_of(target), bytes_of(inputs[name])) for name, target in self._in_place.items()]
        self.restore = self._restore if self._copies else None
        self._restore()
        moved = {name: restrided(inputs[name], strided["layout"]) for name in strided["names"]} if strided else {}
        tensors = {**inputs, **moved, **self._in_place}
        values = read_values(setting.get("values", {}), tensors)
        order, constants = setting.get("order", list(inputs)), setting.get("constants", [])
        bound = arm.bind(Given(tensors, outputs, values, order, constants, setting.get("case", 0)))
        self.run, self.push, self.wait, self.pull = bound.run, bound.push, bound.wait, bound.pull
        self._place = bound.place
        self._is_of_problem = "order" in setting
        self._awaited = {name: tensor for name, tensor in outputs.items() if name not in bound.written}
        self._written = {name: tensor for name, tensor in outputs.items() if name in bound.written}
        self.outputs = [*self._written.values(), *self._in_place.values()]

    def _restore(self) -> None:
        for target, source in self._copies:
            target.copy_(source)

    def _is_written(self, leaf: object) -> bool:
        return isinstance(leaf, torch.Tensor) and any(is_same(leaf, tensor) for tensor in self.outputs)

    def _misfit(self, wanted: str, returned: Sequence[torch.Tensor]) -> Misfit:
        forms = " and ".join(map(_form, returned)) or "no tensor"
        advice = "" if self._is_of_problem else ". For an operation of your own, `tensors.outputs` declares the outputs"
        return Misfit(f"{self._place}{wanted}, but it returned {forms}{advice}")

    def _require_written(self, returned: Sequence[torch.Tensor]) -> None:
        """A stray parameter gets an output, and the verdict would then be on the poison that fills it."""
        for name, target in self._written.items():
            alike = [each for each in returned if _form(each) == _form(target)]
            if target.numel() > 1 and alike:
                lowest, highest = bytes_of(target).aminmax()
                if 0 < lowest == highest and any(not bytes_of(each).eq(lowest).all() for each in alike):
                    wanted = f"a parameter that is named after no input gets the output `{name}`, and must be filled"
                    raise self._misfit(wanted, returned)

    def _match(self, result: object) -> tuple[Mapping[str, torch.Tensor], list[torch.Tensor]]:
        """Where each returned value goes."""
        # This refuses what could be lazy, before anything of it is read.
        tensors_in(result)
        # Many ops also return what they wrote in place.
        found = {name: leaf for name, leaf in leaves(result) if not self._is_written(leaf)}
        tensors = {name: leaf for name, leaf in found.items() if isinstance(leaf, torch.Tensor)}
        # A plain function may return the values that the other arm writes in place.
        for targets in ({**self._awaited, **self._in_place}, self._awaited):
            for returned in (tensors, found) if self._awaited else (tensors,):
                if len(returned) == len(targets):
                    names = targets if returned.keys() == targets.keys() else returned
                    pairs = zip(names, targets.values(), strict=True)
                    return targets, [as_tensor(returned[name], target.device) for name, target in pairs]
        if not self._awaited:
            if self._is_of_problem:
                self._require_written(list(tensors.values()))
            return {}, []
        wanted = f"the arm must return {', '.join(self._awaited)} or take it as an argument"
        raise self._misfit(wanted, list(tensors.values()))

    def store(self, result: object) -> list[torch.Tensor]:
        """Copies the returned outputs to where the coordinator reads them, and gives the originals."""
        targets, returned = self._match(result)
        for (name, target), tensor in zip(targets.items(), returned, strict=True):
            if _form(tensor) != _form(target):
                raise self._misfit(f"`{name}` must be {_form(target)}", [tensor])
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
