"""Any problem's reference under `torch.compile`: the usual rival of a hand-written kernel."""

from collections.abc import Mapping

import torch

from ..arguments import bound_call, infer_arguments, parameters_of
from ..arm import Bound, Given
from ..problem.reference import ReferenceArm


class CompiledArm(ReferenceArm):
    def __init__(self, spec: Mapping[str, object], code: bytes, device: torch.device) -> None:
        super().__init__(spec, code, device)
        self._case: int | None = None

    def bind(self, given: Given) -> Bound:
        if self._case != given.case:
            # After eight shapes the compiler would silently run the plain reference.
            torch.compiler.reset()
            self._case = given.case
        function = self.function(given.case)
        arguments = infer_arguments(parameters_of(function), {}, given.offer()._replace(outputs=()))
        return Bound(bound_call(torch.compile(function, dynamic=False), arguments, given.known()))
