"""A problem's reference as an arm: the control by default, and what the judge loads."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import cast

import torch

from ..accuracy import default_switches
from ..arguments import Offer, bound_call, infer_arguments, parameters_of
from ..arm import Bound, Given
from ..errors import Misfit, place_of
from ..pinned import PinnedFile, PinnedFiles
from .load import load_problem


def reference_call(function: Callable[..., object], offer: Offer, known: Mapping[str, object]) -> Callable[[], object]:
    try:
        return bound_call(function, infer_arguments(parameters_of(function), {}, offer._replace(outputs=())), known)
    except Misfit as error:
        takes = ", ".join(one.name for one in parameters_of(function) or [])
        message = f"{place_of(function)}the reference takes ({takes}), and `inputs` gives {', '.join(offer.inputs)}"
        raise Misfit(message) from error


class ReferenceArm:
    def __init__(self, spec: Mapping[str, object], code: bytes, device: torch.device) -> None:
        self.files = PinnedFiles(cast("dict[str, PinnedFile]", spec["files"]), code)
        # A problem that is no Python file comes as text.
        texts = cast("dict[str, str]", spec.get("texts", {}))
        self.hashes = self.files.hashes | {name: sha256(text.encode()).hexdigest() for name, text in texts.items()}
        self.name = str(spec["name"])
        self._device = device
        default_switches()
        self.problem = load_problem(spec, self.files)
        self._latest: tuple[int, Callable[..., object]] | None = None

    def require_unchanged(self) -> None:
        self.files.require_unchanged()

    def function(self, case: int) -> Callable[..., object]:
        if self._latest is None or self._latest[0] != case:
            self._latest = case, self.problem.reference(self.problem.cases[case], self._device)
        return self._latest[1]

    def bind(self, given: Given) -> Bound:
        function = self.function(given.case)
        return Bound(reference_call(function, given.offer(), given.known()), place=place_of(function))
