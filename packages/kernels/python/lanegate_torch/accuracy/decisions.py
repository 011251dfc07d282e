"""The places where a reference's result jumps: it selects (top-k, argmax), compares, or rounds to a coarse grid.

The true run records each one. Noisy runs replay its selections and comparisons, so that they show smooth movement
only, and meanwhile measure how uncertain each deciding value is. Pushed runs then take every close call the other way.
A bend, as in ReLU, is no jump, but hides the noise from a few runs that all happen to stay on its flat side.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, cast

import torch
from torch import Tensor

from .calls import Call, Handler, tensors_in
from .domain import OutOfDomainError, require_domain
from .noise import Noise
from .precision import FLOATS, FP8, Precision, is_float

Kind = Literal["select", "compare", "round", "bend"]

_SELECTS = frozenset({"topk", "sort", "argmax", "argmin", "kthvalue"})
_SELECTS_ALONG_A_DIM = frozenset({"max", "min", "median"})
_COMPARES = frozenset({"gt", "ge", "lt", "le", "eq", "ne"})
_ROUNDS = frozenset({"round", "floor", "ceil", "trunc", "floor_divide", "bucketize", "sign"})
_BEND_NAMES = """clamp clamp_max clamp_min elu gelu hardsigmoid hardswish hardtanh leaky_relu maximum minimum mish relu
    sigmoid silu softplus tanh"""
_BENDS = frozenset(_BEND_NAMES.split())
_MOST_BENT_ELEMENTS = 2**26
# In standard deviations of the deciding value. A selection moves both rivals.
_PUSH = {"select": 5, "compare": 8, "round": 8, "bend": 8}
_FLUSHED = 1e-37


def _position(call: Call) -> int:
    return 1 if call.name == "copy" else 0


def _kind(call: Call) -> Kind | None:
    if len(call.args) <= _position(call) or not is_float(operand := call.args[_position(call)]) or not operand.numel():
        return None
    if call.name in _SELECTS or (call.name in _SELECTS_ALONG_A_DIM and call.argument("dim") is not None):
        return "select" if operand.dim() > 0 and not call.written else None
    if call.name in _BENDS:
        return "bend" if operand.numel() <= _MOST_BENT_ELEMENTS and "out" not in call.kwargs else None
    if call.name in _COMPARES:
        return None if call.written else "compare"
    if call.name in ("_to_copy", "copy"):
        target = call.tensors[0].dtype if call.name == "copy" else call.kwargs.get("dtype")
        return None if target in (None, operand.dtype, torch.bool, *FLOATS) else "round"
    return "round" if call.name in _ROUNDS or (call.name == "div" and call.argument("rounding_mode")) else None


def _operand(call: Call) -> Tensor:
    return cast(Tensor, call.args[_position(call)])


def _in_order(call: Call) -> Call:
    return call.having(4, True) if call.name == "topk" and call.argument("sorted") is False else call


def _key(call: Call, kind: Kind) -> Tensor:
    """The deciding value."""
    operand = _operand(call)
    if kind == "compare":
        other = call.args[1]
        wide = operand if operand.dtype == torch.float64 else operand.float()
        return (wide - (other.to(wide.dtype) if isinstance(other, Tensor) else cast(float, other))).float()
    key = operand.to(torch.float32, copy=True)
    return key.flatten() if kind == "select" and call.argument("dim") is None else key


@dataclass
class Decision:
    kind: Kind
    name: str
    key: Tensor
    result: Tensor
    """A selection's indices, or a comparison's answers."""
    dim: int = 0
    largest: bool = True
    ordered: bool = True
    matters: bool = True
    """Not so for a selection whose indices nobody reads, or a cast of numbers that are whole already."""
    squares: Tensor | None = None
    samples: int = 0
    noise: float = 0
    steady: Tensor | bool = True
    """Where no earlier decision has moved the key."""

    @property
    def spread(self) -> Tensor:
        """The key's standard deviation."""
        own = self.key.abs() * (self.noise / math.sqrt(3))
        moved = own if self.squares is None else torch.hypot(own, self.squares / math.sqrt(self.samples))
        return moved.nan_to_num_(0, 0, 0).clamp_min_(_FLUSHED)

    def along_dim(self, indices: Tensor) -> Tensor:
        return indices.reshape([-1 if dim == self.dim else size for dim, size in enumerate(self.key.shape)])

    def selected(self, call: Call, indices: Tensor) -> object:
        if call.name.startswith("arg"):
            return indices
        return _operand(call).gather(self.dim, self.along_dim(indices)).reshape(indices.shape), indices


Direction = Callable[[Decision], Tensor | float]
"""Which way to push each deciding value, between -1 and 1."""


def by_rank(sign: int) -> Direction:
    """With both signs, this swaps every two neighbours in the ranking that are close enough."""

    def direction(decision: Decision) -> Tensor | float:
        if decision.kind != "select":
            return sign
        order = decision.key.argsort(dim=decision.dim, stable=True)
        turns = torch.arange(order.shape[decision.dim], device=order.device) % 2 * 2 - 1
        shape = [-1 if dim == decision.dim else 1 for dim in range(order.dim())]
        return sign * torch.empty_like(order).scatter_(decision.dim, order, turns.view(shape).expand_as(order))

    return direction


def at_random(noise: Noise) -> Direction:
    return lambda decision: noise.like(decision.key).float()


class Decisions:
    def __init__(self, precision: Precision, refuse_nan: bool) -> None:
        self.made: list[Decision] = []
        self.saw_nan = False
        self._precision = precision
        self._refuse_nan = refuse_nan
        self._unread: dict[int, Decision] = {}
        self._rounds = False

    def any(self, *kinds: Kind) -> bool:
        return any(each.matters and each.kind in kinds for each in self.made)

    def note_read(self, tensors: list[Tensor]) -> None:
        for tensor in tensors if self._unread else ():
            if decision := self._unread.pop(tensor.untyped_storage().data_ptr(), None):
                decision.matters = True

    def recording(self, execute: Handler) -> Handler:
        def handle(call: Call) -> object:
            require_domain(call, self._rounds)
            self.note_read(call.tensors)
            kind = _kind(call)
            return execute(call) if kind is None else self._record(call, kind, execute)

        return handle

    def _record(self, call: Call, kind: Kind, execute: Handler) -> object:
        key, operand = _key(call, kind), _operand(call)
        if kind == "bend":
            self.made.append(Decision(kind, call.name, key, key))
            return execute(call)
        if (operand.float() if operand.dtype in FP8 else operand).isnan().any():
            self.saw_nan = True
            if self._refuse_nan:
                raise OutOfDomainError(f"{call.name} is given a NaN")
        result = execute(_in_order(call))
        decision = Decision(kind, call.name, key, tensors_in(result)[-1], ordered=_in_order(call) is call)
        if kind == "select":
            decision.dim = cast(int, call.argument("dim") or 0) % key.dim()
            decision.largest = call.argument("largest") is not False
            decision.matters = False
            self._unread[decision.result.untyped_storage().data_ptr()] = decision
        elif kind == "round":
            self._rounds = True
            is_cast = call.name in ("_to_copy", "copy") and not decision.result.is_floating_point()
            decision.matters = not (is_cast and torch.equal(key, key.round()))
        self.made.append(decision)
        # The reference may write into what it is given.
        return decision.result.clone() if kind == "compare" else result

    def _following(self, execute: Handler, decide: Callable[[Call, Decision], object]) -> Handler:
        """Pairs each decision with the recorded one, for as long as the reference takes the same path."""
        recorded = iter(self.made)

        def handle(call: Call) -> object:
            require_domain(call, self._rounds)
            kind = _kind(call)
            decision = None if kind is None else next(recorded, None)
            if decision is None or decision.name != call.name or _key(call, decision.kind).shape != decision.key.shape:
                return execute(call)
            if decision.matters:
                return decide(call, decision)
            whole = decision.kind == "round" and _operand(call).dtype not in FP8
            return execute(call.having(_position(call), _operand(call).round()) if whole else _in_order(call))

        return handle

    def replaying(self, execute: Handler) -> Handler:
        def decide(call: Call, decision: Decision) -> object:
            moved = _key(call, decision.kind) - decision.key
            if decision.kind == "bend":
                return _around_bend(call, decision.key, moved, execute)
            decision.squares = moved.abs() if decision.squares is None else torch.hypot(decision.squares, moved)
            decision.samples += 1
            decision.noise = max(decision.noise, self._precision.noise(_operand(call).dtype))
            if decision.kind == "round":
                return execute(call)
            result = decision.result.clone()
            return decision.selected(call, result) if decision.kind == "select" else result

        return self._following(execute, decide)

    def pushing(self, execute: Handler, kinds: tuple[Kind, ...], direction: Direction) -> Handler:
        def decide(call: Call, decision: Decision) -> object:
            if decision.kind not in kinds:
                return execute(_in_order(call))
            key, push = _key(call, decision.kind), _PUSH[decision.kind] * decision.spread * direction(decision)
            if decision.kind == "compare":
                # Values that are equal were copied from one another, or given so, and no rounding parts them.
                return cast(Tensor, execute(call)) ^ ((key != 0) & ((key + push > 0) != (key > 0)))
            if decision.kind == "round":
                return _shifted(call, push, execute)
            decision.steady = (key == decision.key).all(decision.dim, keepdim=True) & decision.steady
            pushed = call.having(0, (key + push).reshape(_operand(call).shape))
            indices = tensors_in(_in_order(pushed).run())[-1]
            # The values of a top-k do not jump, whichever of two rivals is taken.
            return indices if call.name.startswith("arg") else (tensors_in(_in_order(call).run())[0], indices)

        return self._following(execute, decide)

    def leaning(self, execute: Handler, size: float) -> Handler:
        """Makes whatever is rounded larger by this share, which shows where the rounded values end up."""

        def decide(call: Call, decision: Decision) -> object:
            rounds = decision.kind == "round"
            return _shifted(call, decision.key * size, execute) if rounds else execute(_in_order(call))

        return self._following(execute, decide)


def _around_bend(call: Call, key: Tensor, moved: Tensor, execute: Handler) -> Tensor:
    """Where a steeper stretch lies within the noise's reach, the result moves by the slope to there."""

    def rise(times: int) -> Tensor:
        return cast(Tensor, call.having(0, key + times * moved).run()) - level

    level, far = cast(Tensor, call.having(0, key.clone()).run()), _PUSH["bend"]
    near, ahead, behind = rise(1), rise(far) / far, rise(-far) / far
    steepest = ahead.where(ahead.abs() > behind.abs(), behind)
    missed = (steepest - near).where(steepest.abs() > 2 * near.abs(), 0).nan_to_num_(0, 0, 0)
    return cast(Tensor, execute(call)).add_(missed)


def _shifted(call: Call, push: Tensor, execute: Handler) -> object:
    """Within the values' own range, since a cast wraps round or gives a NaN beyond the limit that was clamped to."""
    operand = _operand(call)
    values = operand if operand.dtype == torch.float64 else operand.float()
    shifted = values + push.nan_to_num(0, 0, 0)
    if call.name in ("_to_copy", "copy"):
        shifted = shifted.clamp(values.min(), values.max())
    if call.written and call.name != "copy":
        operand.copy_(shifted)
        return execute(call)
    return execute(call.having(_position(call), shifted))
