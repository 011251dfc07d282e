"""A problem, whatever format it came in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import TypedDict

import torch

from ..pinned import PinnedFiles

Outputs = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Case:
    sizes: dict[str, object]
    weight: float = 1.0
    # By default its sizes.
    name: str | None = None


class OwnVerdict(TypedDict):
    """What the problem's own format would say of a candidate."""

    name: str
    passed: bool
    detail: str
    max_absolute_error: float
    max_relative_error: float


@dataclass(frozen=True)
class Problem:
    cases: Sequence[Case]
    # Called once the generators are seeded.
    inputs: Callable[[Case], Mapping[str, object]]
    reference: Callable[[Case, torch.device], Callable[..., object]]
    constants: Sequence[str] = ()
    in_place: Sequence[str] = ()
    leave_alone: Sequence[str] = ()
    # The names of what the reference returns, in order.
    outputs: Sequence[str] = ()
    # One rule, or one for each output.
    accuracy: str | Mapping[str, str] = field(default_factory=dict)
    bytes_moved: Callable[[Case], float] | None = None
    flops: Callable[[Case], float] | None = None
    # Given the reference's outputs, then the candidate's.
    own_verdict: Callable[[Case, Outputs, Outputs], OwnVerdict] | None = None


@dataclass(frozen=True)
class Source:
    """What a reader is given."""

    # The problem as the user named it.
    name: str
    spec: Mapping[str, object]
    files: PinnedFiles
    # Where the problem is Python.
    module: ModuleType | None
    # The user's overrides.
    sizes: Mapping[str, object]
