"""Which accuracy rule each output is held to."""

from collections.abc import Mapping
from typing import TypedDict, cast, get_args

from ..accuracy import Options, Rule
from ..errors import UsageError, did_you_mean
from .case import OpenCase

# Stands for every output that is not named.
OTHERS = "*"


class Terms(TypedDict):
    """What the command or the campaign says."""

    seed: int
    accuracy: str | dict[str, str]
    atol: float | None
    rtol: float | None


def _by_output(accuracy: object) -> dict[str, object]:
    return dict(accuracy) if isinstance(accuracy, Mapping) else {OTHERS: accuracy}


def options_of(case: OpenCase, terms: Terms) -> Options:
    """The user's word goes before the problem's."""
    asked = _by_output(terms["accuracy"])
    rules = {OTHERS: "rounding", **({} if OTHERS in asked else _by_output(case.problem.accuracy)), **asked}
    for name, rule in rules.items():
        if name not in (OTHERS, *case.outputs):
            advice = did_you_mean(name, case.outputs) or f"; there are {', '.join(case.outputs)}"
            raise UsageError(f"{case.place}`accuracy` names `{name}`, which is no output of the reference{advice}")
        if rule not in get_args(Rule):
            raise UsageError(f"`accuracy` is rounding, exact or allclose, not {rule!r}")
    return Options(
        seed=terms["seed"],
        rules={name: cast(Rule, rules.get(name, rules[OTHERS])) for name in case.outputs},
        fixed=frozenset(case.leave_alone),
        constants=frozenset(case.constants),
        in_place=frozenset(case.in_place),
        atol=terms["atol"],
        rtol=terms["rtol"],
    )
