"""
The tasks of `src/operation/problem/judge.ts`. The judge is a worker of its own, which loads the reference and never a
candidate, so that no arm can find the expected values or touch the comparison.
"""

import hashlib
from typing import TypedDict

import torch

from ..accuracy import read_switches
from ..devices import synchronize
from ..digests import folded_digest
from ..errors import Misfit
from ..host import limit_to_free_memory
from ..layout import byte_count, bytes_of, shaped
from ..shared import Address, Shared
from .blame import blamed
from .case import OpenCase
from .problem import Outputs
from .reference import ReferenceArm
from .rules import Terms, options_of
from .samples import Samples

HOST_BUDGET_BYTES = 1 << 30
SHARE_OF_CARD = 8


class Placed(TypedDict):
    """A sample, and where its inputs or its outputs lie in an arm's shared memory."""

    sample: tuple[int, int]
    # Below 0 for a constant that the arm has already.
    offsets: list[int]


class Judge:
    def __init__(self, arm: ReferenceArm, device: torch.device, terms: Terms) -> None:
        self._arm, self._device, self._terms = arm, device, terms
        self._switches = read_switches()
        self._cases: dict[int, Samples] = {}
        self._shared: dict[str, Shared] = {}
        card = None if device.type == "cpu" else getattr(torch, device.type).get_device_properties(0)
        self._budget_bytes: int = HOST_BUDGET_BYTES if card is None else card.total_memory // SHARE_OF_CARD

    def _samples(self, case: int) -> Samples:
        if case not in self._cases:
            if sum(each.held_bytes for each in self._cases.values()) > self._budget_bytes:
                self._cases.clear()
            opened = OpenCase(self._arm, case, self._terms["seed"], self._device)
            self._cases[case] = Samples(opened, options_of(opened, self._terms), self._budget_bytes)
        return self._cases[case]

    def _release(self) -> None:
        """What the float64 runs took goes back to the card, for the arms."""
        card = None if self._device.type == "cpu" else getattr(torch, self._device.type)
        if card is not None and card.memory_reserved() - card.memory_allocated() > self._budget_bytes:
            card.empty_cache()
        synchronize(self._device)

    def count(self) -> object:
        return {"cases": len(self._arm.problem.cases), "switches": self._switches}

    def describe(self, case: int) -> object:
        samples = self._samples(case)
        rules = options_of(samples.case, self._terms).rules
        found = {"accuracy": rules, "families": len(samples.oracle.families)}
        self._release()
        return {**samples.case.describe(), **found}

    def measure(self, case: int) -> object:
        samples = self._samples(case)
        return {**samples.case.measure(), "fixed": samples.fixed()}

    def share(self, arm: str, count: int, on_card: bool) -> Address:
        if old := self._shared.pop(arm, None):
            old.close()
        with blamed("making room for the tensors"):
            self._shared[arm] = Shared.create(count, self._device, on_card=on_card)
        synchronize(self._device)
        return self._shared[arm].address

    def sample(self, case: int, sample: tuple[int, int]) -> object:
        digests = self._samples(case).get(*sample).digests
        self._release()
        return digests

    def look_ahead(self, case: int, samples: list[tuple[int, int]]) -> None:
        self._samples(case).prepare(samples)
        self._release()

    def put(self, case: int, arm: str, sets: list[Placed]) -> None:
        for placed in sets:
            tensors = self._samples(case).get(*placed["sample"]).tensors.values()
            for data, offset in zip(map(bytes_of, tensors), placed["offsets"], strict=True):
                if offset >= 0:
                    self._shared[arm].at(offset, data.numel()).copy_(data)
        synchronize(self._device)

    def _outputs(self, samples: Samples, arm: str, offsets: list[int]) -> tuple[Outputs, str]:
        """Copies, which the arm cannot change while they are compared, and their digest."""
        forms = samples.case.outputs
        with samples.case.blamed("fetching the outputs"):
            data = [
                self._shared[arm].at(offset, byte_count(form)).to(self._device, copy=True)
                for form, offset in zip(forms.values(), offsets, strict=True)
            ]
        outputs = {name: shaped(each, form) for (name, form), each in zip(forms.items(), data, strict=True)}
        return outputs, hashlib.sha256("".join(map(folded_digest, data)).encode()).hexdigest()

    def compare(self, case: int, looks: list[tuple[str, Placed]], judged: bool) -> object:
        """For each look at one call's outputs, their digest and their errors."""
        samples, found = self._samples(case), []
        for arm, placed in looks:
            outputs, digest = self._outputs(samples, arm, placed["offsets"])
            figures = samples.measure(samples.get(*placed["sample"]), outputs, digest) if judged else None
            found.append({"sha256": digest, "figures": figures})
        self._release()
        return found

    def remark(self, case: int, offsets: list[int]) -> object:
        """How the truth was found, and what the problem's own format says of these outputs for the inputs as given."""
        samples = self._samples(case)
        own, verdict = samples.case.problem.own_verdict, None
        if own is not None:
            outputs, _ = self._outputs(samples, "candidate", offsets)
            verdict = own(samples.case.case, samples.oracle.reference_outputs, outputs)
        return {"oracle": samples.oracle.describe(), "format_verdict": verdict}

    def perform(self, task: str, arguments: dict[str, object]) -> object:
        if task not in ("describe", "measure", "share", "sample", "look_ahead", "put", "compare", "remark"):
            raise Misfit(f"the judge knows no task `{task}`")
        if self._device.type == "cpu":
            limit_to_free_memory()
        answer: object = getattr(self, task)(**arguments)
        self._arm.require_unchanged()
        return answer
