"""The sets of inputs of one case, each with the oracle that knows what must come of it."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch

from ..accuracy import AS_GIVEN, Figures, Options, Oracle, varied_inputs, vary
from ..digests import folded_digest
from ..errors import UsageError
from ..layout import byte_count, bytes_of, form_of
from .case import OpenCase
from .problem import Outputs

# An oracle keeps about this many times the bytes of the outputs.
ORACLE_COPIES = 12
LEAST_KEPT, MOST_KEPT = 1, 256


@dataclass
class Sample:
    tensors: dict[str, torch.Tensor]
    digests: list[str]
    family: str = AS_GIVEN
    oracle: Oracle | None = None
    # By the digest of the outputs, since a kernel mostly gives the same bits again.
    measured: dict[str, Figures] = field(default_factory=dict)


class Samples:
    """A sample is known by its seed's number and its family, and is made again if it had to be dropped."""

    def __init__(self, case: OpenCase, options: Options, budget_bytes: int) -> None:
        self.case, self._options = case, options
        self.oracle = self._oracle_of(case.first.tensors)
        inputs = sum(bytes_of(tensor).numel() for tensor in case.first.tensors.values())
        self._sample_bytes = inputs + ORACLE_COPIES * sum(map(byte_count, case.outputs.values()))
        self._room = min(MOST_KEPT, max(LEAST_KEPT, budget_bytes // max(self._sample_bytes, 1)))
        self._kept: OrderedDict[tuple[int, int], Sample] = OrderedDict()
        self._given = self._make(0, AS_GIVEN)

    @property
    def held_bytes(self) -> int:
        return self._sample_bytes * (1 + len(self._kept))

    def _oracle_of(self, tensors: Mapping[str, object]) -> Oracle:
        with self.case.blamed("the reference"):
            return Oracle(self._reference, dict(tensors), self._options)

    def _reference(self, tensors: Mapping[str, object]) -> Outputs:
        outputs = self.case.run(tensors)
        if [form_of(each)["shape"] for each in outputs.values()] != [
            each["shape"] for each in self.case.outputs.values()
        ]:
            advice = "pad it to a fixed shape, and return the count beside it"
            raise UsageError(
                f"{self.case.place}the shape of the reference's result depends on its inputs' values: {advice}"
            )
        return outputs

    def _make(self, number: int, family: str) -> Sample:
        case = self.case
        tensors = case.other(number).tensors if number else case.first.tensors
        # Inputs on which the reference has no answer may lie outside the kernel's domain, so it never sees them.
        if family != AS_GIVEN and "skipped" not in self.oracle.measure(family, {}):
            varied = vary(dict(tensors), family, self._options)
            tensors = {name: each for name, each in varied.items() if isinstance(each, torch.Tensor)}
        digests = [folded_digest(bytes_of(tensor)) for tensor in tensors.values()]
        return Sample(tensors, digests, family, None if number else self.oracle)

    def get(self, number: int, family: int) -> Sample:
        key = number, family
        if key == (0, 0):
            return self._given
        if key not in self._kept:
            while len(self._kept) >= self._room:
                self._kept.popitem(last=False)
            self._kept[key] = self._make(number, self.oracle.families[family])
        self._kept.move_to_end(key)
        return self._kept[key]

    def fixed(self) -> list[str]:
        """The inputs that neither another seed nor a family changes, though they are not declared constant."""
        tensors = self._given.tensors
        varied = varied_inputs(dict(tensors), self._options) if len(self.oracle.families) > 1 else {}
        return [
            name
            for at, (name, tensor) in enumerate(tensors.items())
            if tensor.numel() and name not in (*varied, *self.case.constants)
            if self.get(1, 0).digests[at] == self._given.digests[at]
        ]

    def prepare(self, keys: Sequence[tuple[int, int]]) -> None:
        """Makes them and their oracles now, if all can be kept."""
        for sample in [self.get(*key) for key in keys] if len(keys) < self._room else []:
            sample.oracle = sample.oracle or self._oracle_of(sample.tensors)

    def measure(self, sample: Sample, outputs: Outputs, digest: str) -> Figures:
        if digest not in sample.measured:
            sample.oracle = sample.oracle or self._oracle_of(sample.tensors)
            with self.case.blamed("comparing the outputs"):
                sample.measured[digest] = sample.oracle.measure(sample.family, outputs)
        return sample.measured[digest]
