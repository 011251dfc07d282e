"""One case of a problem on the card: its inputs, its outputs and the reference's way from one to the other."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager

import torch

from ..arguments import Offer
from ..calls import IN_PLACE
from ..errors import UsageError, did_you_mean, place_of
from ..layout import Form, bytes_of, copied, form_of, is_same
from ..results import as_tensor, leaves
from ..values import read_values, write_value
from .blame import blamed
from .inputs import Inputs, make_inputs, varied
from .problem import Outputs
from .reference import ReferenceArm, reference_call
from .work import count_work, time_call

# So that neighbouring seeds share no inputs.
SEED_STRIDE = 1_000_003


def _size_text(value: object) -> str | None:
    try:
        return write_value(value, "", {})
    except UsageError:
        return None


class OpenCase:
    def __init__(self, arm: ReferenceArm, index: int, seed: int, device: torch.device) -> None:
        self.problem, self.case, self.index = arm.problem, arm.problem.cases[index], index
        self._file, self._device, self._seed = arm.name, device, seed
        self._sizes = {name: text for name, size in self.case.sizes.items() if (text := _size_text(size)) is not None}
        shown = [f"{name}={text.strip(chr(39)).removeprefix('torch.')}" for name, text in self._sizes.items()]
        self.name = self.case.name or " ".join(each.replace(" ", "") for each in shown) or "the only case"
        self.first = self._make(seed)
        self.constants = self._declared("constants", self.problem.constants)
        self.leave_alone = self._declared("leave_alone", self.problem.leave_alone)
        with self.blamed("the reference"):
            self._function = arm.function(index)
            changed = self._changed_by_reference()
        self.place = place_of(self._function) or f"{self._file}: "
        self.in_place = list(dict.fromkeys([*self._declared("in_place", self.problem.in_place), *changed]))
        if both := [name for name in self.in_place if name in self.constants]:
            raise UsageError(f"{self._file}: `{both[0]}` is updated in place, so it cannot be among `constants`")
        with self.blamed("the reference"):
            outputs = self.run(self._copies())
        if not outputs:
            raise UsageError(f"{self.place}the reference returns no tensor, and changes none of its inputs")
        self.outputs = {name: form_of(each, dense=name not in self.in_place) for name, each in outputs.items()}

    def blamed(self, what: str) -> AbstractContextManager[None]:
        return blamed(f"{what}, in the case {self.name}," if self.case.sizes else what)

    def _make(self, seed: int) -> Inputs:
        with self.blamed("`inputs`"):
            return make_inputs(self.problem, self.case, seed, self._device)

    def _declared(self, key: str, names: Sequence[str]) -> list[str]:
        for name in names:
            if name not in self.first.order:
                advice = did_you_mean(name, self.first.order) or f"; there are {', '.join(self.first.order)}"
                raise UsageError(f"{self._file}: `{key}` names `{name}`, which is no input{advice}")
        return self.first.tensors_of(names)

    def _copies(self) -> dict[str, torch.Tensor]:
        return {name: copied(tensor, self._device) for name, tensor in self.first.tensors.items()}

    def _changed_by_reference(self) -> list[str]:
        after = self._copies()
        self._call(after)()
        return [name for name, old in self.first.tensors.items() if not torch.equal(*map(bytes_of, (old, after[name])))]

    def _values(self) -> dict[str, str]:
        return {
            name: text for name, text in {**self._sizes, **self.first.values}.items() if name not in self.first.tensors
        }

    def _call(self, tensors: Mapping[str, object]) -> Callable[[], object]:
        values = read_values(self._values(), tensors)
        return reference_call(self._function, Offer(self.first.order, (), values), {**values, **tensors})

    def other(self, number: int) -> Inputs:
        """Ordinary inputs with other values, the constants apart."""
        seed = (self._seed * SEED_STRIDE + number) % 2**63
        return varied(self.first, self._make(seed), seed, self.constants, self.leave_alone)

    def run(self, tensors: Mapping[str, object]) -> Outputs:
        """The reference, which may overwrite these. An input that it updates is an output under its own name."""
        updated = {name: tensor for name in self.in_place if isinstance(tensor := tensors[name], torch.Tensor)}
        found = [(name, as_tensor(leaf, self._device)) for name, leaf in leaves(self._call(tensors)())]
        if names := self.problem.outputs:
            if len(names) != len(found):
                raise UsageError(
                    f"{self._file}: `outputs` has {len(names)} names, and the reference returns {len(found)}"
                )
            found = [(name, tensor) for name, (_, tensor) in zip(names, found, strict=True)]
        taken = {*self.first.order, *self.first.tensors, *self._sizes}
        returned = {
            f"{name}_out" if name in taken else name: tensor.to(self._device)
            for name, tensor in found
            if not any(is_same(tensor, each) for each in updated.values())
        }
        return {**returned, **updated}

    def _specs(self) -> list[dict[str, object]]:
        def spec(name: str, role: str, form: Form) -> dict[str, object]:
            return {"name": name, "role": role, **form, **({"constant": True} if name in self.constants else {})}

        return [
            *(spec(name + IN_PLACE * (name in self.in_place), "output", form) for name, form in self.outputs.items()),
            *(spec(name, "input", form_of(tensor)) for name, tensor in self.first.tensors.items()),
        ]

    def describe(self) -> dict[str, object]:
        """All that does not depend on a measurement."""
        return {
            "name": self.name,
            "sizes": {name: _json_of(self.case.sizes[name], text) for name, text in self._sizes.items()},
            "weight": self.case.weight,
            "tensors": self._specs(),
            "values": self._values(),
            "order": self.first.order,
            "constants": [*self.problem.constants],
        }

    def measure(self) -> dict[str, object]:
        problem = self.problem
        with self.blamed("the reference"):
            call_ms, graphs = time_call(self._call(self._copies()), self._device)
        tensors = self._copies()
        touched, flops = count_work(self._call(tensors), tensors.values())
        with self.blamed("counting the work"):
            needed = problem.flops(self.case) if problem.flops else flops
            declared = problem.bytes_moved(self.case) if problem.bytes_moved else None
        work = {"bytes": declared, "touched_bytes": touched, "flops": needed}
        return {"reference_ms": call_ms, "graphs": graphs, "work": work}


def _json_of(size: object, text: str) -> object:
    try:
        return json.loads(json.dumps(size, allow_nan=False))
    except (TypeError, ValueError):
        return text.removeprefix("torch.")
