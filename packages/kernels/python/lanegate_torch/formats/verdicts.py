"""What each format's own harness would say of a candidate, on the inputs as given. No verdict of ours rests on it."""

from collections.abc import Callable
from typing import TypedDict

import torch
from torch import Tensor

from ..problem.problem import Outputs, OwnVerdict

_NEAR_ZERO = 1e-8


class Tolerance(TypedDict):
    max_atol: float
    max_rtol: float
    required_matched_ratio: float
    max_error_cap: float | None
    allow_negative_inf: bool


Objection = Callable[[Tensor, Tensor], str | None]
"""To one output, given the reference's and then the candidate's in float32."""


def _verdict(name: str, rule: str, objection: Objection, expected: Outputs, actual: Outputs) -> OwnVerdict:
    absolute, relative, objections = 0.0, 0.0, []
    for output, reference in expected.items():
        if reference.numel() == 0 or reference.is_complex():
            continue
        wanted, got = reference.float(), actual[output].float()
        error = (got - wanted).abs().where(got != wanted, 0)
        absolute = max(absolute, error.nan_to_num(torch.finfo(error.dtype).max).max().item())
        relative = max(relative, (error / (wanted.abs() + _NEAR_ZERO)).nan_to_num().max().item())
        if found := objection(wanted, got):
            objections.append(f"{output} {found}")
    return OwnVerdict(
        name=name,
        passed=not objections,
        detail=f"{objections[0] if objections else 'within'} {rule}".strip(),
        max_absolute_error=absolute,
        max_relative_error=relative,
    )


def _outside(outside: Tensor, least_matched: float) -> str | None:
    count = int(outside.sum())
    return (
        f"has {count:,} of {outside.numel():,} values outside" if 1 - count / outside.numel() < least_matched else None
    )


def kernelbench(precision: torch.dtype, expected: Outputs, actual: Outputs) -> OwnVerdict:
    limit = 1e-4 if precision == torch.float32 else 1e-2

    def objection(wanted: Tensor, got: Tensor) -> str | None:
        return _outside(~torch.isclose(wanted, got, limit, limit), 1)

    return _verdict("KernelBench", f"allclose at {limit:g}", objection, expected, actual)


def flashinfer(least_matched: float, expected: Outputs, actual: Outputs) -> OwnVerdict:
    def objection(wanted: Tensor, got: Tensor) -> str | None:
        if not got.isfinite().all():
            return "holds a NaN or an infinity, which is outside"
        error = (got - wanted).abs()
        return _outside((error > 1e-2) & (error / (wanted.abs() + _NEAR_ZERO) > 1e-2), least_matched)

    rule = f"0.01, absolute or relative, for {least_matched:.0%} of values"
    return _verdict("FlashInfer-Bench", rule, objection, expected, actual)


def sol_execbench(tolerance: Tolerance, expected: Outputs, actual: Outputs) -> OwnVerdict:
    atol, rtol, least = tolerance["max_atol"], tolerance["max_rtol"], tolerance["required_matched_ratio"]

    def objection(wanted: Tensor, got: Tensor) -> str | None:
        if tolerance["allow_negative_inf"]:
            masked = wanted.isneginf() & got.isneginf()
            wanted, got = wanted.masked_fill(masked, 0), got.masked_fill(masked, 0)
        if not (got.isfinite().all() and wanted.isfinite().all()):
            return "holds a NaN or an infinity, which is outside"
        if wanted.any() and not got.any():
            return "is all zeros, which is outside"
        error, cap = (got - wanted).abs(), tolerance["max_error_cap"]
        if cap is not None and error.max() > cap:
            return f"has an error over the cap of {cap:g}, beside"
        return _outside(error > atol + rtol * wanted.abs(), least)

    return _verdict(
        "SOL-ExecBench", f"{atol:g} + {rtol:g} x the reference, for {least:.0%} of values", objection, expected, actual
    )
