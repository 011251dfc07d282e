"""An arm's untimed `setup`, such as packing its weights."""

from collections.abc import Callable, Mapping, Sequence
from types import ModuleType

import torch

from .arguments import ANY_KEYWORD, Argument, Offer, Parameter, parameters_of
from .arm import Given
from .errors import Misfit, place_of
from .signatures import setup_names

Setup = Callable[..., object]


def find_setup(module: ModuleType | None, function: str) -> Setup | None:
    return next((found for name in setup_names(function) if callable(found := getattr(module, name, None))), None)


def _holds_tensor(value: object) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, (list, tuple)) else ()
    return isinstance(value, torch.Tensor) or any(map(_holds_tensor, parts))


def _taken(setup: Setup, given: Given, parameters: Mapping[str, object]) -> dict[str, object]:
    """It sees nothing that changes from call to call, or it could work the answer out with the clock stopped."""
    known = {**given.known(), **parameters}
    allowed = {name: value for name, value in known.items() if name in given.constants or not _holds_tensor(value)}
    wanted = parameters_of(setup) or []
    for one in wanted:
        if one.required and one.name not in allowed:
            why = "is no input, size or define"
            if one.name in known:
                why = (
                    f'may change from call to call. If it is a weight, add `constants = ["{one.name}"]` to the problem'
                )
            raise Misfit(f"{place_of(setup)}the setup takes `{one.name}`, which {why}")
    names = [one.name for one in wanted]
    return allowed if ANY_KEYWORD in names else {name: allowed[name] for name in names if name in allowed}


def set_up(
    setup: Setup, given: Given, kwargs: dict[str, Argument], kernel: Sequence[Parameter] | None
) -> tuple[dict[str, object], Offer, dict[str, Argument]]:
    """A dict that it returns adds inputs, or replaces them by name. Anything else replaces the tensors that it took."""
    taken = _taken(setup, given, {name: each["value"] for name, each in kwargs.items() if "value" in each})
    tensors = [name for name, value in taken.items() if _holds_tensor(value)]
    result = setup(**taken)
    if result is None or isinstance(result, dict):
        made = result or {}
    elif len(tensors) == 1:
        made = {tensors[0]: result}
    elif isinstance(result, tuple) and len(result) == len(tensors):
        made = dict(zip(tensors, result, strict=True))
    else:
        raise Misfit(f"{place_of(setup)}the setup must return a dict that names what it made, such as dict(packed=...)")
    offer = given.offer()
    used_up = [name for name in tensors if made and name not in made]
    kept = [name for name in dict.fromkeys([*offer.inputs, *made]) if name not in used_up]
    accepted = [one.name for one in kernel or []]
    # A define may be meant for the setup alone.
    kwargs = {name: each for name, each in kwargs.items() if name not in taken or name in accepted}
    return {**given.known(), **made}, offer._replace(inputs=kept, extras=[*offer.extras, *made]), kwargs
