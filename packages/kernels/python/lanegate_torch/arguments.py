"""Decides which tensor or number goes to which parameter."""

import inspect
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypedDict

from .errors import Misfit, did_you_mean

# A parameter of such a type or name never gets a spare tensor.
NUMBER_TYPE = re.compile(r"(?!.*(?:Tensor|Any)).*\b(?:float|int|bool|number)\b")
NUMBER_NAMES = frozenset({"eps", "epsilon"})
OUTPUT_NAME = re.compile(r"(?:.*_)?(?:out|output|result|dst)(?:\d*|_.*)")
# Stands for `**keywords`.
ANY_KEYWORD = "**"
ADVICE = "Give the arm `args`, a list of tensors' names and numbers"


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
    return [
        Parameter(ANY_KEYWORD, False, True, "")
        if one.kind is one.VAR_KEYWORD
        else Parameter(one.name, one.default is one.empty, one.kind is one.KEYWORD_ONLY, str(one.annotation))
        for one in found
    ]


class Offer(NamedTuple):
    """The names that a call can draw on."""

    # In the operation's order, tensors and numbers alike.
    inputs: Sequence[str]
    outputs: Sequence[str]
    # Whatever is no tensor: sizes, and some of the inputs.
    numbers: Collection[str]
    # Given only to a parameter of the same name.
    extras: Collection[str] = ()

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.outputs, *self.inputs, *self.numbers, *self.extras]))


def _share_out(unnamed: Sequence[Parameter], spare: Offer) -> dict[str, str] | None:
    """What is left, for the parameters that are named after nothing; None if that cannot be told."""
    inputs, outputs = list(spare.inputs), list(spare.outputs)
    given: dict[str, str] = {}
    numbers = [name for name in inputs if name in spare.numbers]
    for one in (one for one in unnamed if one.required and not one.takes_tensor()):
        if not numbers:
            raise Misfit(f"its parameter `{one.name}` has no value. {ADVICE}")
        given[one.name] = numbers.pop(0)
        inputs.remove(given[one.name])
    others = [one for one in unnamed if one.takes_tensor()]
    for one in [one for one in others if one.required and OUTPUT_NAME.fullmatch(one.name)][: len(outputs)]:
        given[one.name] = outputs.pop(0)
        others.remove(one)
    tensors = [name for name in inputs if name not in numbers]
    required = sum(one.required for one in others)
    takers = [one.name for one in others if one.required or not one.keyword_only]
    for names in (tensors, inputs, [*outputs, *tensors], [*outputs, *inputs]):
        if required <= len(names) <= len(takers):
            return {**given, **dict(zip(takers, names, strict=False))}
    return None


def infer_arguments(parameters: Sequence[Parameter] | None, keywords: dict[str, Argument], offer: Offer) -> Arguments:
    """A parameter named after an input, output or size gets it. The others get what remains in order, outputs first."""
    spoken_for = set(Arguments([], keywords).names())
    if parameters is None:
        return Arguments([Argument(name=name) for name in offer.inputs if name not in spoken_for], keywords)

    unset = [one for one in parameters if one.name not in (*keywords, ANY_KEYWORD)]
    given = {one.name: one.name for one in unset if one.name in offer.names()}
    inputs, outputs = ([name for name in names if name not in {*given, *spoken_for}] for names in offer[:2])
    unnamed = [one for one in unset if one.name not in given]
    shared = _share_out(unnamed, Offer(inputs, outputs, offer.numbers))
    if shared is None and any(one.required for one in unnamed):
        raise Misfit(
            f"cannot tell how to call it: it takes ({', '.join(one.name for one in parameters)}), and there are "
            f"{', '.join([*offer.outputs, *offer.inputs])}. {ADVICE}"
        )
    given.update(shared or {})
    if any(one.name == ANY_KEYWORD for one in parameters):
        given.update({name: name for name in inputs if name not in given.values()})

    # By position while that is possible, since not every callable takes keywords.
    positional: list[Argument] = []
    for one in parameters:
        if one.keyword_only or one.name not in given:
            break
        positional.append(Argument(name=given.pop(one.name)))
    return Arguments(positional, {**keywords, **{key: Argument(name=name) for key, name in given.items()}})


def arguments_for(
    parameters: Sequence[Parameter] | None, args: list[Argument] | None, kwargs: dict[str, Argument], offer: Offer
) -> Arguments:
    """The arm's own `args` where it has them, else what its signature tells."""
    arguments = infer_arguments(parameters, kwargs, offer) if args is None else Arguments(args, kwargs)
    known = offer.names()
    for name in arguments.names():
        if name not in known:
            advice = did_you_mean(name, known) or ". Text is written { value: text }"
            raise Misfit(f"the argument `{name}` is none of {', '.join(known)}{advice}")
    return arguments


def _with_gradients(function: Callable[..., object]) -> Callable[..., object]:
    """They are off in a worker, which a function that is a backward pass does not expect."""
    names = getattr(getattr(function, "__code__", None), "co_names", ())
    return sys.modules["torch"].enable_grad()(function) if {"backward", "autograd"} & {*names} else function


def bound_call(
    function: Callable[..., object], arguments: Arguments, known: Mapping[str, object]
) -> Callable[[], object]:
    """A call with nothing left to look up inside the timer."""

    def value_of(argument: Argument) -> object:
        return known[argument["name"]] if "name" in argument else argument["value"]

    keywords = {key: value_of(argument) for key, argument in arguments.keywords.items()}
    return partial(_with_gradients(function), *map(value_of, arguments.positional), **keywords)
