"""Stands between a reference and PyTorch's operators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import cast

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode


@cache
def _name(operator: OpOverload) -> str:
    return str(operator.overloadpacket.__name__).removesuffix("_")


@cache
def _written(operator: OpOverload) -> tuple[str, ...]:
    return tuple(each.name for each in operator._schema.arguments if each.alias_info and each.alias_info.is_write)


def tensors_in(value: object) -> list[Tensor]:
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, Tensor) else []


@dataclass(frozen=True)
class Call:
    operator: OpOverload
    args: tuple[object, ...]
    kwargs: dict[str, object]

    @property
    def name(self) -> str:
        """The same for an operator and its in-place form."""
        return _name(self.operator)

    @property
    def tensors(self) -> list[Tensor]:
        return tensors_in((*self.args, *self.kwargs.values()))

    @property
    def written(self) -> list[Tensor]:
        return tensors_in([self.argument(name) for name in _written(self.operator)])

    def argument(self, name: str) -> object:
        for position, each in enumerate(self.operator._schema.arguments):
            if each.name == name:
                return self.args[position] if position < len(self.args) else self.kwargs.get(name, each.default_value)
        return None

    def having(self, position: int, value: object) -> "Call":
        return replace(self, args=(*self.args[:position], value, *self.args[position + 1 :]))

    def mapped(self, change: Callable[[object], object]) -> "Call":
        def each(value: object) -> object:
            return [each(item) for item in value] if isinstance(value, list) else change(value)

        return Call(self.operator, tuple(map(each, self.args)), {key: each(v) for key, v in self.kwargs.items()})

    def run(self) -> object:
        return self.operator(*self.args, **self.kwargs)


Handler = Callable[[Call], object]


class Intercept(TorchDispatchMode):
    def __init__(self, handler: Handler) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._handler = handler

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise the first call imports the compiler, which takes longer than most checks."""
        return False

    def __torch_dispatch__(
        self,
        func: OpOverload,
        types: Sequence[type],
        args: tuple[object, ...] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        return self._handler(Call(func, args, kwargs or {}))


def terms_summed(call: Call, result: object) -> int:
    """How many terms go into each element of a sum or a matrix product; 1 for any other operator."""
    if not isinstance(result, Tensor) or result.numel() == 0:
        return 1
    if call.name in ("mm", "bmm", "mv", "dot", "addmm", "baddbmm", "addmv"):
        return call.tensors[1 if "add" in call.name else 0].shape[-1]
    if call.name in ("sum", "mean", "linalg_vector_norm"):
        return call.tensors[0].numel() // result.numel()
    if call.name == "cumsum":
        return result.shape[cast(int, call.args[1])] if result.dim() else 1
    if call.name == "convolution":
        return call.tensors[1][0].numel()
    return 1


def is_random(call: Call) -> bool:
    return torch.Tag.nondeterministic_seeded in call.operator.tags
