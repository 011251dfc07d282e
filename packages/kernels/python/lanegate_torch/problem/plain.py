"""Reads a problem file: `cases`, `inputs` and `reference`, and what else it may hold."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from types import ModuleType

import torch

from ..arguments import ANY_KEYWORD, parameters_of
from ..errors import UsageError, did_you_mean, place_of
from .problem import Case, Problem, Source

Function = Callable[..., object]


def _function(module: ModuleType, file: str, name: str, example: str) -> Function:
    found: object = getattr(module, name, None)
    if callable(found):
        return found
    own = [each for each in vars(module) if each != name]
    raise UsageError(f"{file} has no function `{name}`{did_you_mean(name, own) or f'; a problem needs {example}'}")


def _names(module: ModuleType, file: str, name: str) -> list[str]:
    found = getattr(module, name, ())
    names = [found] if isinstance(found, str) else list(found) if isinstance(found, Iterable) else [found]
    if all(isinstance(each, str) for each in names):
        return names
    raise UsageError(f'{file}: `{name}` must be a list of names, such as ["w"]')


def _case(entry: object, name: str | None, file: str, taken: Sequence[str]) -> Case:
    if not isinstance(entry, Mapping):
        raise UsageError(f"{file}: `cases` must be a list of dicts, such as [dict(n=4096)], and holds {entry!r}")
    sizes = dict(entry)
    weight = 1 if "weight" in taken else sizes.pop("weight", 1)
    if not isinstance(weight, (int, float)) or not 0 < weight < math.inf:
        raise UsageError(f"{file}: the weight of a case must be a number above 0, not {weight!r}")
    name = name if "name" in taken else sizes.pop("name", name)
    return Case(sizes, weight, None if name is None else str(name))


def _cases(module: ModuleType, file: str, taken: Sequence[str]) -> list[Case]:
    found = getattr(module, "cases", [{}])
    found = found() if callable(found) else found
    if isinstance(found, Mapping) and found and all(isinstance(each, Mapping) for each in found.values()):
        return [_case(entry, name, file, taken) for name, entry in found.items()]
    entries = list(found) if isinstance(found, Iterable) and not isinstance(found, (Mapping, str)) else [found]
    if not entries:
        raise UsageError(f"{file}: `cases` is empty")
    return [_case(entry, None, file, taken) for entry in entries]


def _choices(value: object, old: object) -> list[object]:
    """A list is one value for a size that was a list, and else a case for each."""
    if isinstance(old, (list, tuple)):
        items = value if isinstance(value, list) else [value]
        return [items if isinstance(old, list) else tuple(items)]
    values = value if isinstance(value, list) else [value]
    if isinstance(old, torch.dtype):
        return [getattr(torch, str(each).removeprefix("torch.")) for each in values]
    return [float(each) if isinstance(old, float) and isinstance(each, int) else each for each in values]


def resized(cases: Sequence[Case], sizes: Mapping[str, object], file: str, others: Iterable[str] = ()) -> list[Case]:
    """With the user's overrides. Cases that have become alike are one, with their weights added."""
    known = sorted({name for case in cases for name in case.sizes} | set(others))
    # A name that ends in a question mark is for the problems that have it, as in a suite.
    sizes = {name.removesuffix("?"): value for name, value in sizes.items() if name[-1] != "?" or name[:-1] in known}
    for name in sizes:
        if name not in known:
            advice = did_you_mean(name, known) or f"; it has {', '.join(known) or 'none'}"
            raise UsageError(f"{file} has no size `{name}`{advice}")
    merged: dict[str, Case] = {}
    for case in cases:
        for values in itertools.product(*(_choices(value, case.sizes.get(name)) for name, value in sizes.items())):
            changed = {**case.sizes, **dict(zip(sizes, values, strict=True))}
            new = case if changed == case.sizes else Case(changed, case.weight)
            twin = merged.get(key := repr(sorted(changed.items())))
            merged[key] = new if twin is None else replace(twin, weight=twin.weight + new.weight)
    return list(merged.values())


def _called_with(function: Function, case: Case) -> object:
    """It is given the sizes that it asks for."""
    parameters = parameters_of(function) or []
    names = [one.name for one in parameters]
    for one in parameters:
        if one.required and one.name not in case.sizes:
            advice = f"no case gives it: write `cases = [dict({one.name}=...)]`"
            lack = f"a case has {', '.join(case.sizes)}" if case.sizes else advice
            raise UsageError(f"{place_of(function)}`{function.__name__}` takes `{one.name}`, and {lack}")
    return function(**{name: value for name, value in case.sizes.items() if name in names or ANY_KEYWORD in names})


def _inputs(make: Function, reference: Function, case: Case) -> Mapping[str, object]:
    made = _called_with(make, case)
    if isinstance(made, Mapping) and all(isinstance(name, str) and name.isidentifier() for name in made):
        return made
    values = [made] if isinstance(made, torch.Tensor) else made
    names = [one.name for one in parameters_of(reference) or [] if one.name != ANY_KEYWORD]
    if isinstance(values, (list, tuple)) and len(values) <= len(names):
        return dict(zip(names, values, strict=False))
    raise UsageError(
        f"{place_of(make)}`inputs` must return a dict such as dict(x=..., w=...), not {type(made).__name__}"
    )


def _count(module: ModuleType, name: str) -> Callable[[Case], float] | None:
    function = getattr(module, name, None)

    def count(case: Case) -> float:
        found = _called_with(function, case) if callable(function) else function
        if not isinstance(found, Real) or not 0 <= float(found) < math.inf:
            raise UsageError(f"{place_of(function)}`{name}` must give a number from 0 up, not {found!r}")
        return float(found)

    return None if function is None else count


def read_plain(source: Source) -> Problem | None:
    module, file = source.module, source.name
    if module is None:
        return None
    make = _function(module, file, "inputs", "`def inputs(**case)`, which returns a dict of tensors and numbers")
    reference = _function(module, file, "reference", "`def reference(**inputs)`, which returns the right result")
    taken = [one.name for one in parameters_of(make) or [] if one.name != ANY_KEYWORD]
    return Problem(
        cases=resized(_cases(module, file, taken), source.sizes, file, taken),
        inputs=lambda case: _inputs(make, reference, case),
        reference=lambda _case, _device: reference,
        constants=_names(module, file, "constants"),
        in_place=_names(module, file, "in_place"),
        leave_alone=_names(module, file, "leave_alone"),
        outputs=_names(module, file, "outputs"),
        accuracy=getattr(module, "accuracy", {}),
        bytes_moved=_count(module, "bytes_moved"),
        flops=_count(module, "flops"),
    )
