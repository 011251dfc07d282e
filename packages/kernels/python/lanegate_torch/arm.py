"""What every kind of arm is to the worker, and the table of kinds."""

import pkgutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch

from .arguments import Offer

Hook = Callable[[], object]

# Each is called with the `load` step's `arm`, its payload and the device. It is imported only when it is needed.
LOADERS = {
    "python": ".python_arm:PythonArm",
    "function": ".compiled.arm:CompiledArm",
    "ggml": ".ggml.arm:GgmlArm",
    "reference": ".problem.reference:ReferenceArm",
    "torch.compile": ".formats.compiled_arm:CompiledArm",
    "model": ".formats.model_arm:ModelArm",
    "solution": ".formats.solution_arm:SolutionArm",
}


@dataclass(frozen=True)
class Given:
    """All that one call may use. The inputs hold their values already."""

    # Those that are updated in place are here, and not among the outputs.
    inputs: dict[str, torch.Tensor]
    outputs: dict[str, torch.Tensor]
    # The case's sizes, and the inputs that are no tensors.
    values: dict[str, object]
    # The names of the operation's inputs in their order, tensors and numbers alike.
    order: Sequence[str]
    # Inputs that are the same in every call.
    constants: Collection[str]
    case: int

    def known(self) -> dict[str, object]:
        return {**self.values, **self.inputs, **self.outputs}

    def offer(self) -> Offer:
        return Offer(self.order, list(self.outputs), self.values, self.inputs)


@dataclass(frozen=True)
class Bound:
    """One call, ready to be timed."""

    run: Hook
    # The outputs that it fills. It returns the others.
    written: Collection[str] = ()
    # For an arm with memory of its own: `push` before the clock starts, `wait` before it stops, and `pull` after.
    push: Hook | None = None
    wait: Hook | None = None
    pull: Hook | None = None
    # Such as `kernel.py:12: `, to begin a message with.
    place: str = ""


class Arm(Protocol):
    hashes: dict[str, str]

    def bind(self, given: Given) -> Bound:
        """Never timed, so an arm's setup belongs here."""

    def require_unchanged(self) -> None:
        """Raises if a file that was hashed has changed."""


def load_arm(spec: Mapping[str, object], code: bytes, device: torch.device) -> Arm:
    arm: Arm = pkgutil.resolve_name(f"{__package__}{LOADERS[str(spec.get('kind', 'python'))]}")(spec, code, device)
    return arm
