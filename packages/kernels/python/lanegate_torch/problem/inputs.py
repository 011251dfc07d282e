"""Makes a case's inputs on the card, from a seed."""

import random
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import torch

from ..errors import UsageError, is_out_of_memory
from ..layout import CARRIERS, bytes_of, copied, form_of, laid_out
from ..values import write_value
from .problem import Case, Problem


@dataclass(frozen=True)
class Inputs:
    tensors: dict[str, torch.Tensor]
    # The others, as Python text. A list of tensors names its items.
    values: dict[str, str]
    order: list[str]

    def tensors_of(self, names: Collection[str]) -> list[str]:
        """Those inputs' tensors."""
        inside = [name for name in self.tensors if name not in self.order]
        nested = [each for each in inside if any(each.startswith(f"{name}_") for name in names if name in self.values)]
        return [*(name for name in self.tensors if name in names), *nested]

    def fits(self, other: "Inputs") -> bool:
        mine, theirs = ({name: form_of(tensor) for name, tensor in each.tensors.items()} for each in (self, other))
        return mine == theirs and self.values == other.values


def _seeded(problem: Problem, case: Case, seed: int) -> Mapping[str, object]:
    random.seed(seed)
    torch.manual_seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)
    return problem.inputs(case)


def _made(problem: Problem, case: Case, seed: int, device: torch.device) -> Mapping[str, object]:
    if device.type != "cpu":
        try:
            with device:
                return _seeded(problem, case, seed)
        except (RuntimeError, TypeError) as error:
            # Code that was written for the host, with its generator or NumPy, is run there.
            if is_out_of_memory(error):
                raise
    return _seeded(problem, case, seed)


def _placed(name: str, tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.element_size() not in CARRIERS:
        raise UsageError(f"`{name}` is sparse, quantised or 128 bits wide: give its parts as plain tensors")
    # A copy, since `inputs` may hand out the same tensor again, or two views of one.
    return copied(tensor.detach().resolve_conj().resolve_neg(), device)


def make_inputs(problem: Problem, case: Case, seed: int, device: torch.device) -> Inputs:
    made = _made(problem, case, seed, device)
    tensors: dict[str, torch.Tensor] = {}
    texts = {name: write_value(value, name, tensors) for name, value in made.items()}
    values = {name: text for name, text in texts.items() if name not in tensors}
    return Inputs({name: _placed(name, tensor, device) for name, tensor in tensors.items()}, values, list(made))


def _rolled(tensor: torch.Tensor, seed: int) -> torch.Tensor:
    if tensor.numel() < 2:
        return tensor
    bits = tensor.contiguous().view(-1).view(getattr(torch, CARRIERS[tensor.element_size()]))
    return laid_out(bits.roll(1 + seed % (tensor.numel() - 1)).view(tensor.dtype).view(tensor.shape), tensor)


def varied(first: Inputs, other: Inputs, seed: int, constants: Collection[str], alone: Collection[str]) -> Inputs:
    """
    Inputs of another seed, for the buffers of the first. Where they do not fit those, or `inputs` gave the very same
    values again, the first's floats are moved along instead.
    """
    free = [name for name in first.tensors if name not in constants]
    if first.fits(other) and not all(
        torch.equal(*(bytes_of(each.tensors[name]) for each in (first, other))) for name in free
    ):
        return replace(first, tensors={**first.tensors, **{name: other.tensors[name] for name in free}})
    floats = [name for name in free if name not in alone and first.tensors[name].is_floating_point()]
    return replace(first, tensors={**first.tensors, **{name: _rolled(first.tensors[name], seed) for name in floats}})
