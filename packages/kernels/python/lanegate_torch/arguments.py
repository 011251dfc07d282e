"""Decides which tensor or number goes to which parameter."""

import inspect
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from .errors import UsageError

# A parameter of such a type or name never gets a spare tensor.
NUMBER_TYPE = re.compile(r"(?!.*(?:Tensor|Any)).*\b(?:float|int|bool|number)\b")
NUMBER_NAMES = frozenset({"eps", "epsilon"})


class Argument(TypedDict, total=False):
    """Either the name of a tensor or size, or a value."""

    name: str
    value: object


class Parameter(NamedTuple):
    name: str
    required: bool
    keyword_only: bool
    type_name: str

    def takes_tensor(self) -> bool:
        return not NUMBER_TYPE.match(self.type_name) and self.name not in NUMBER_NAMES


@dataclass(frozen=True)
class Arguments:
    positional: list[Argument]
    keywords: dict[str, Argument]

    def names(self) -> list[str]:
        return [argument["name"] for argument in (*self.positional, *self.keywords.values()) if "name" in argument]


def parameters_of(function: Callable[..., object]) -> list[Parameter] | None:
    """None where the signature tells nothing."""
    if schema := getattr(getattr(function, "default", function), "_schema", None):
        return [
            Parameter(one.name, not one.has_default_value(), one.kwarg_only, str(one.type)) for one in schema.arguments
        ]
    try:
        found = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(one.kind is one.VAR_POSITIONAL for one in found):
        return None
    named = [one for one in found if one.kind is not one.VAR_KEYWORD]
    return [
        Parameter(one.name, one.default is one.empty, one.kind is one.KEYWORD_ONLY, str(one.annotation))
        for one in named
    ]


def infer_arguments(
    parameters: Sequence[Parameter] | None,
    keywords: dict[str, Argument],
    inputs: Sequence[str],
    outputs: Sequence[str],
    sizes: Collection[str],
) -> Arguments:
    """A parameter named after a tensor or size gets it. The others get the remaining tensors, outputs first."""
    spoken_for = set(Arguments([], keywords).names())
    if parameters is None:
        return Arguments([Argument(name=name) for name in inputs if name not in spoken_for], keywords)

    unset = [one for one in parameters if one.name not in keywords]
    given = {one.name: one.name for one in unset if one.name in (*inputs, *outputs, *sizes)}
    spare_inputs, spare_outputs = (
        [name for name in names if name not in given and name not in spoken_for] for names in (inputs, outputs)
    )
    for one in unset:
        if one.required and one.name not in given and not one.takes_tensor():
            raise UsageError(
                f"its parameter `{one.name}` has no value. Give the arm `args`, a list of tensors' names and numbers"
            )
    others = [one for one in unset if one.name not in given and one.takes_tensor()]
    required = sum(one.required for one in others)
    tensors = spare_inputs if required <= len(spare_inputs) else [*spare_outputs, *spare_inputs]
    takers = [one.name for one in others if one.required or not one.keyword_only]
    if not required <= len(tensors) <= len(takers):
        raise UsageError(
            f"cannot tell how to call it: it takes ({', '.join(one.name for one in parameters)}), and the tensors are "
            f"{', '.join([*outputs, *inputs])}. Give the arm `args`, a list of tensors' names and numbers"
        )
    given.update(zip(takers, tensors, strict=False))

    # By position while that is possible, since not every callable takes keywords.
    positional: list[Argument] = []
    for one in parameters:
        if one.keyword_only or one.name not in given:
            break
        positional.append(Argument(name=given.pop(one.name)))
    return Arguments(positional, {**keywords, **{key: Argument(name=name) for key, name in given.items()}})
