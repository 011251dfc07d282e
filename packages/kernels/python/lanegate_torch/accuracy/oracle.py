"""Knows what one case of a problem should give, and measures kernels against that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

import torch
from torch import Tensor

from . import yardsticks
from .calls import tensors_in
from .domain import OutOfDomainError
from .expectation import Expectation, Traits, agrees, within_rounding
from .families import (
    AS_GIVEN,
    SIGNS,
    SMALL,
    changed_by,
    copy_inputs,
    families,
    is_large,
    varied_inputs,
    vary,
)
from .figures import Gauge, mismatch
from .noise import Noise
from .options import Figures, Inputs, Options, Outputs, Run
from .precision import FLOATS, FP8, Precision, is_float
from .runs import METHODS, Runs, Subject
from .switches import allows_tf32, read_switches, set_switches
from .thinning import thinned

# For all families together, in elements read and written by one run of each; and what starting an operator counts as.
# Counts, and not a clock, so that a busy machine tries the same families as an idle one.
_CPU_BUDGET, _CPU_OPERATOR = 4e8, 1e4
_CARD_BUDGET, _CARD_OPERATOR = 2e10, 2e6
_EXPLODED = 1e30
_MOST_KEPT_ELEMENTS = 2**25
_MOST_FLOAT64_ELEMENTS = 2**28


@dataclass(frozen=True)
class _Expected:
    expectation: Expectation
    gauges: dict[str, Gauge]


def _first_line(error: BaseException) -> str:
    line = str(error).strip().partition("\n")[0][:200]
    return line if isinstance(error, OutOfDomainError) else f"{type(error).__name__}: {line}"


def _plain(outputs: Outputs) -> Outputs:
    """Floats that PyTorch cannot compute with, such as FP4 and the scales of MX formats, are taken as their codes."""

    def plain(output: Tensor) -> Tensor:
        if output.is_complex():
            return torch.view_as_real(output.resolve_conj())
        return output.view(torch.uint8) if output.is_floating_point() and output.dtype not in FLOATS | FP8 else output

    return {name: plain(each) for name, each in outputs.items()}


def _has_nan(outputs: Outputs) -> bool:
    return any(yardsticks.is_nan(each).any() for each in outputs.values() if each.is_floating_point())


def _explodes(truth: Outputs) -> bool:
    """A right kernel's float32 may then overflow on the way, and a NaN spread to ordinary elements."""
    return any(
        ((each.abs() > _EXPLODED) & each.isfinite()).any() for each in truth.values() if each.dtype == torch.float64
    )


def _middle(own: Tensor) -> Tensor:
    """The constant that is hardest to tell from this output."""
    sample = own.flatten()[:: own.numel() // 1024 + 1]
    return sample[int(yardsticks.as_number(sample).argsort()[len(sample) // 2])].clone()


class Oracle:
    def __init__(self, reference: Run, inputs: Inputs, options: Options) -> None:
        self._inputs, self._options = inputs, options
        self._switches = read_switches()
        self._devices = {torch.device("cpu"), *(each.device for each in tensors_in(list(inputs.values())))}
        self._reference = partial(self._run, reference)
        with self._seeded():
            before = self._random_state()
            own = _plain(reference(copy_inputs(inputs, options)))
            self._random = not all(map(torch.equal, before, self._random_state()))
        own = {name: each.detach().clone() for name, each in own.items()}
        precision = Precision.of(own.values(), allows_tf32(self._switches))
        self._subject = Subject(self._reference, options, precision, Noise(options.seed))
        self._rules = {name: options.rule_of(name) for name, each in own.items() if each.numel()}
        self._constants = {name: _middle(own[name]) for name in self._rules}
        if not any(map(is_float, inputs.values())):
            # Nothing is rounded, and a scale for each element would take many times the output's memory.
            self._rules |= {
                name: "exact"
                for name, rule in self._rules.items()
                if rule == "rounding" and is_large(own[name]) and not is_float(own[name])
            }
        self._rounded = [name for name, rule in self._rules.items() if rule == "rounding"]
        runs, expectation = self._expect_as_given(own)
        self._method = runs.method
        self._refuses_nan = not (runs.decisions.saw_nan or _has_nan(own))
        self._refuses_explosion = not _explodes(runs.truth)
        self._kept: dict[str, _Expected | str] = {AS_GIVEN: self._gauged(AS_GIVEN, expectation)}
        self._latest: dict[str, _Expected | str] = {}
        self._most_kept = _MOST_KEPT_ELEMENTS // max(sum(each.numel() for each in own.values()), 1)
        on_card = any(device.type != "cpu" for device in self._devices)
        budget, operator = (_CARD_BUDGET, _CARD_OPERATOR) if on_card else (_CPU_BUDGET, _CPU_OPERATOR)
        # A reference may pick a few rows of a table, all of which must be varied and hashed.
        elements = max(runs.elements, sum(each.numel() for each in varied_inputs(inputs, options).values()))
        self._affordable = budget / (elements + operator * (runs.operators + 1))

    @cached_property
    def families(self) -> list[str]:
        # A fixed tolerance means nothing on inputs of another size.
        if all(rule == "allclose" for rule in self._rules.values()):
            return [AS_GIVEN]
        return self._within_domains(families(self._inputs, self._options, self._affordable))

    def _within_domains(self, names: list[str]) -> list[str]:
        """An input between 0 and 1 that must not be negative is a probability or a random draw, and stays one."""
        for name, tensor in varied_inputs(self._inputs, self._options).items():
            values, signs = tensor.half() if tensor.itemsize == 1 else tensor, f"{name} {SIGNS}"
            if values.min() >= 0 and values.max() <= 1 and isinstance(self._expect(signs), str):
                kept = (signs, f"{name} {SMALL}")
                names = [
                    each for each in names if each in kept or name not in changed_by(each, self._inputs, self._options)
                ]
        return names

    def _random_state(self) -> list[Tensor]:
        cards = [getattr(torch, each.type).get_rng_state(each) for each in self._devices if each.type != "cpu"]
        return [torch.get_rng_state(), *cards]

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """Every run starts from the same switches and the same random numbers."""
        set_switches(self._switches)
        torch.default_generator.manual_seed(self._options.seed)
        for device in self._devices - {torch.device("cpu")}:
            getattr(torch, device.type).manual_seed(self._options.seed)
        with torch.no_grad():
            yield

    def _run(self, function: Run, inputs: Inputs) -> Outputs:
        with self._seeded():
            return _plain(function(inputs))

    def _expect_as_given(self, own: Outputs) -> tuple[Runs, Expectation]:
        """By the best method that this reference, this card and its memory allow."""
        largest = max((each.numel() for each in tensors_in([*self._inputs.values(), *own.values()])), default=0)
        wanted = [each for each in METHODS if self._rounded or each.dtype is None]
        methods = [each for each in wanted if largest <= _MOST_FLOAT64_ELEMENTS or each.truth != "float64"]
        for method in methods:
            try:
                runs = Runs(self._subject, self._inputs, method, refuse_nan=False)
                if method.dtype is not None and not (runs.computes and agrees(runs.truth, thinned(own))):
                    continue
                leaned = runs.leaned()
                self._traits = {name: Traits.of(own[name], runs.truth[name], leaned[name]) for name in self._rounded}
                del leaned
                return runs, self._expectation(AS_GIVEN, runs, own)
            except Exception:
                if method is methods[-1]:
                    raise
        raise AssertionError("the last method agrees with the reference, since it is the reference")

    def _expectation(self, family: str, runs: Runs, own: Outputs) -> Expectation:
        if not self._rounded:
            return Expectation(own)
        return within_rounding(self._subject, runs, own, self._traits, family)

    def _gauged(self, family: str, expectation: Expectation) -> _Expected:
        gauges = {}
        for name, own in expectation.in_order(expectation.own).items():
            rule = self._rules.get(name)
            if rule is None or own.numel() == 0 or (rule == "allclose" and family != AS_GIVEN):
                continue
            if rule == "allclose":
                yardstick = yardsticks.allclose(own, *yardsticks.tolerance(own, self._options.atol, self._options.rtol))
            else:
                yardstick = yardsticks.exact(own) if rule == "exact" else expectation.yardsticks[name]
            gauges[name] = Gauge(name, rule, yardstick, own, self._constants[name])
        return _Expected(expectation, gauges)

    def _expect(self, family: str) -> _Expected | str:
        """Or the reason why the reference has no answer for this family."""
        if known := self._kept.get(family) or self._latest.get(family):
            return known
        self._latest = {}
        found: _Expected | str
        try:
            inputs = vary(self._inputs, family, self._options)
            runs = Runs(self._subject, inputs, self._method, self._refuses_nan)
            if self._refuses_nan and _has_nan(runs.truth):
                raise OutOfDomainError("the true result holds a NaN")
            if self._refuses_explosion and _explodes(runs.truth):
                raise OutOfDomainError("the true result nearly overflows float32")
            own = {name: each.clone() for name, each in self._reference(copy_inputs(inputs, self._options)).items()}
            found = self._gauged(family, self._expectation(family, runs, own))
        except Exception as error:
            found = _first_line(error)
        # A family that was skipped for want of memory must stay so: the arms were given other inputs in its place.
        if isinstance(found, str) or len(self._kept) < self._most_kept:
            self._kept[family] = found
        else:
            self._latest = {family: found}
        return found

    @property
    def reference_outputs(self) -> Outputs:
        """On the inputs as given."""
        expected = self._kept[AS_GIVEN]
        assert isinstance(expected, _Expected)
        return expected.expectation.own

    def describe(self) -> Figures:
        truth = self._method.truth if self._rounded else None
        return {"truth": truth, "random": self._random, "switches": self._switches}

    def measure(self, family: str, outputs: Outputs) -> Figures:
        return _measure(family, self._expect(family), _plain(outputs))

    def check(self, kernel: Run) -> Figures:
        """An error that the kernel raises on the inputs as given is left to the caller."""
        measured = []
        for family in self.families:
            expected, outputs = self._expect(family), {}
            try:
                if not isinstance(expected, str):
                    outputs = self._run(kernel, vary(self._inputs, family, self._options))
                measured.append(_measure(family, expected, outputs))
            except Exception as error:
                if family == AS_GIVEN:
                    raise
                measured.append({"family": family, "mismatch": f"it raises {_first_line(error)}", "outputs": []})
            if "mismatch" in measured[-1]:
                break
        return {**self.describe(), "families": measured}


def _measure(family: str, expected: _Expected | str, outputs: Outputs) -> Figures:
    if isinstance(expected, str):
        return {"family": family, "skipped": expected, "outputs": []}
    if wrong := mismatch(outputs, expected.expectation.own):
        return {"family": family, "mismatch": wrong, "outputs": []}
    outputs = expected.expectation.in_order(outputs)
    return {"family": family, "outputs": [gauge.read(outputs[name]) for name, gauge in expected.gauges.items()]}
