"""Runs the reference on one family's inputs, in each of the ways that the rule needs."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Literal

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..errors import is_out_of_memory
from .calls import Call, Handler, Intercept, tensors_in, terms_summed
from .decisions import Decisions, Direction, Kind, at_random, by_rank
from .families import copy_inputs, is_large, rewrite, varied_inputs
from .noise import Noise
from .options import Inputs, Options, Outputs, Run
from .precision import FP8, Precision
from .thinning import thinned
from .widen import CannotWidenError, OneDtype, Widen

_WIDE_SAMPLES = 6
_OWN_SAMPLES = 4
_RANDOM_PUSHES = 4
_NO_WORK = re.compile(r"_like$|^new_")
_LEAN = 2.0**-8
_PRODUCTS_PER_ELEMENT_MOVED = 64


@dataclass(frozen=True)
class Method:
    """A way to the truth."""

    truth: Literal["float64", "float32", "reference"]
    intercepts: bool = True

    @property
    def dtype(self) -> torch.dtype | None:
        return {"float64": torch.float64, "float32": torch.float32}.get(self.truth)


# The best first. Float32 serves where a card has no float64, or too little memory for it.
METHODS = (
    Method("float64"),
    Method("float32"),
    Method("reference"),
    Method("reference", intercepts=False),
)


@dataclass(frozen=True)
class Subject:
    """What the runs of all families share."""

    reference: Run
    options: Options
    precision: Precision
    noise: Noise


@contextmanager
def _dropped_if_refused() -> Iterator[None]:
    """Noise may carry an input past one of the reference's own checks. The other runs then suffice."""
    try:
        yield
    except Exception as error:
        if isinstance(error, CannotWidenError) or is_out_of_memory(error):
            raise


class Runs:
    def __init__(self, subject: Subject, inputs: Inputs, method: Method, refuse_nan: bool) -> None:
        self._subject = subject
        self._inputs = inputs
        self.method = method
        self.decisions = Decisions(subject.precision, refuse_nan)
        self.operators = 0
        self.elements = 0
        self.computes = False
        """Whether PyTorch's own operators take part, or only code that cannot be widened."""
        self.truth = self._wide(lambda execute: self.decisions.recording(self._counting(execute)))

    def _counting(self, execute: Handler) -> Handler:
        def handle(call: Call) -> object:
            result = execute(call)
            self.operators += 1
            if not call.operator.is_view:
                self.computes |= bool(call.tensors) and not _NO_WORK.search(call.name)
                made = sum(each.numel() for each in tensors_in(result))
                read = 0 if "index" in call.name else sum(each.numel() for each in call.tensors)
                self.elements += read + made * (1 + terms_summed(call, result) // _PRODUCTS_PER_ELEMENT_MOVED)
            return result

        return handle

    def _run(self, inputs: Inputs, handler: Handler, wide: torch.dtype | None = None) -> Outputs:
        with ExitStack() as stack:
            if wide is not None:
                stack.enter_context(sdpa_kernel(SDPBackend.MATH))
                stack.enter_context(OneDtype(wide))
            if self.method.intercepts:
                stack.enter_context(Intercept(handler))
            outputs = self._subject.reference(inputs)
        self.decisions.note_read(list(outputs.values()))
        return thinned(outputs)

    def _wide(self, around: Callable[[Handler], Handler], noise: Noise | None = None) -> Outputs:
        inputs, dtype = copy_inputs(self._inputs, self._subject.options), self.method.dtype
        if dtype is None:
            return self._run(inputs, around(Call.run))
        return self._run(inputs, around(Widen(dtype, self._subject.precision, noise)), dtype)

    def noisy(self) -> Iterator[Outputs]:
        """With noise in place of each rounding. One more than is needed, so that one can be held out."""
        for _ in range(_WIDE_SAMPLES + 1 if self.method.dtype else 0):
            with _dropped_if_refused():
                yield self._wide(self.decisions.replaying, self._subject.noise)

    def dithered(self, alone: bool) -> Iterator[Outputs]:
        """In its own dtypes, on inputs whose last bit may differ: this shows the reference's own rounding."""
        subject = self._subject
        varied = varied_inputs(self._inputs, subject.options)
        # A large one takes too long, and noise has reached it already.
        names = [name for name, each in varied.items() if not is_large(each) or self.method.dtype is None]
        for _ in range(_OWN_SAMPLES + (_WIDE_SAMPLES if alone else 0) if names or not varied else 0):
            inputs = copy_inputs(self._inputs, subject.options, names)
            for name, tensor in varied_inputs(inputs, subject.options).items():
                if name in names and tensor.dtype not in FP8:
                    size = subject.precision.noise(tensor.dtype) * (1 if self.method.dtype else 2)
                    rewrite(tensor, lambda values: subject.noise.nudged(values, size, values.dtype))  # noqa: B023
            with _dropped_if_refused():
                yield self._run(inputs, self.decisions.replaying(Call.run))
            del inputs

    def pushed(self, *kinds: Kind) -> Iterator[Outputs]:
        """With the close calls of these kinds gone the other way."""
        directions: list[Direction] = [by_rank(1), by_rank(-1)] if self.decisions.any(*kinds) else []
        if "select" in kinds and self.decisions.any("select"):
            directions += [at_random(self._subject.noise)] * _RANDOM_PUSHES
        for direction in directions:
            with _dropped_if_refused():
                yield self._wide(lambda execute: self.decisions.pushing(execute, kinds, direction))  # noqa: B023

    def leaned(self) -> Outputs:
        rounds = self.decisions.any("round")
        return self._wide(lambda execute: self.decisions.leaning(execute, _LEAN)) if rounds else self.truth
