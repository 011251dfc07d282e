"""How much rounding each dtype is allowed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeGuard

import torch
from torch import Tensor

FP8 = frozenset({torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz})
FLOATS = frozenset({torch.float16, torch.bfloat16, torch.float32, torch.float64})

# A 16-bit kernel adds up in float32 and rounds once. A float32 kernel has nothing wider, so it rounds at every step.
_ROUNDINGS_IN_FULL_PRECISION = 32
_ROUNDINGS_IN_ONE_STEP = 8
_TF32_ROUNDOFF = 2.0**-10  # Tensor cores cut the lower bits off, and do not round.


def is_float(value: object) -> TypeGuard[Tensor]:
    return isinstance(value, Tensor) and (value.dtype in FLOATS or value.dtype in FP8)


def roundoff(dtype: torch.dtype) -> float:
    return torch.finfo(dtype).eps / 2


@dataclass(frozen=True)
class Precision:
    """Relative sizes of the noise that stands in for a right kernel's rounding."""

    arithmetic: float
    """The roundoff of what lies between inputs and outputs."""
    fp8: float
    tf32: bool
    half: bool
    """Whether a kernel may hold values in float16, where small ones vanish."""

    @staticmethod
    def of(outputs: Iterable[Tensor], tf32: bool) -> "Precision":
        dtypes = {output.dtype for output in outputs}
        return Precision(
            arithmetic=roundoff(torch.float64 if dtypes == {torch.float64} else torch.float32),
            # No kernel computes in FP8: it widens such an input, to 16 bits at the least.
            fp8=roundoff(torch.bfloat16 if torch.bfloat16 in dtypes else torch.float16),
            tf32=tf32,
            half=torch.float16 in dtypes,
        )

    @property
    def step(self) -> float:
        return _ROUNDINGS_IN_ONE_STEP * self.arithmetic

    def noise(self, dtype: torch.dtype) -> float:
        if dtype in FP8:
            return self.fp8
        if dtype == torch.float32 and self.tf32:
            return _TF32_ROUNDOFF
        if dtype.itemsize == 2:
            return roundoff(dtype)
        return _ROUNDINGS_IN_FULL_PRECISION * max(roundoff(dtype), self.arithmetic)
