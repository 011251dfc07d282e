"""A KernelBench problem: `Model`, `get_init_inputs`, `get_inputs`, and sizes that are globals."""

import ast
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import cast

import torch

from ..errors import UsageError
from ..problem.plain import resized
from ..problem.problem import Case, Problem, Source
from . import verdicts

PRECISION = "precision"
# A solution's weights equal the problem's only because both are drawn from this seed.
_SEED = 42


def _is_size(value: object) -> bool:
    return all(map(_is_size, value)) if isinstance(value, (list, tuple)) else isinstance(value, (int, float, str))


class Task:
    """The problem at one case's sizes."""

    def __init__(self, source: bytes, path: str, overrides: Mapping[str, object]) -> None:
        self.overrides = dict(overrides)
        self.globals: dict[str, object] = {"__name__": "kernelbench_problem", "__file__": path}
        # Overriding after each statement lets sizes that are worked out from others follow.
        for statement in ast.parse(source, path).body:
            exec(compile(ast.Module([statement], []), path, "exec"), self.globals)
            self.globals |= {name: value for name, value in overrides.items() if name in self.globals}
        precision = overrides.get(PRECISION)
        self.precision = precision if isinstance(precision, torch.dtype) else torch.float32

    @property
    def sizes(self) -> dict[str, object]:
        found = {name: value for name, value in self.globals.items() if not name.startswith("_") and _is_size(value)}
        return {PRECISION: self.precision, **found}

    def _made(self, function: str) -> list[object]:
        return list(cast("Callable[[], list[object]]", self.globals.get(function, list))())

    def _cast(self, value: object, device: torch.device | None = None) -> object:
        if not isinstance(value, torch.Tensor):
            return value
        return value.to(device, self.precision if value.is_floating_point() else None)

    def inputs(self) -> dict[str, object]:
        """Named as `forward` names them."""
        forward = cast("type[torch.nn.Module]", self.globals["Model"]).forward
        parameters = list(inspect.signature(forward).parameters.values())[1:]
        names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        values = self._made("get_inputs")
        return {names[at] if at < len(names) else f"input{at}": self._cast(value) for at, value in enumerate(values)}

    def build(self, model: object, device: torch.device) -> torch.nn.Module:
        """As KernelBench does: on the host, from its seed, and left in training mode."""
        torch.manual_seed(_SEED)
        arguments = [self._cast(value, device) for value in self._made("get_init_inputs")]
        torch.manual_seed(_SEED)
        built = cast("Callable[..., torch.nn.Module]", model)(*arguments)
        return built.to(device, self.precision).requires_grad_(False)


def tasks_of(source: bytes, path: str, overrides: Mapping[str, object]) -> list[Task]:
    written = Task(source, path, {}).sizes
    cases = resized([Case(written)], overrides, Path(path).name)
    asked = {name.removesuffix("?") for name in overrides}
    return [Task(source, path, {name: value for name, value in case.sizes.items() if name in asked}) for case in cases]


def _name(task: Task) -> str:
    words = (f"{name}={str(value).removeprefix('torch.').replace(' ', '')}" for name, value in task.overrides.items())
    return " ".join(words) or "as written"


def read_kernelbench(source: Source) -> Problem | None:
    module = source.module
    if module is None or hasattr(module, "reference") or not hasattr(module, "Model"):
        return None
    if not hasattr(module, "get_inputs"):
        raise UsageError(f"{source.name} has a `Model`, but no `get_inputs()` as a KernelBench problem has")
    path = Path(str(source.spec["entry"])).resolve()
    tasks = {_name(task): task for task in tasks_of(source.files.sources[path], str(path), source.sizes)}

    def task_of(case: Case) -> Task:
        return tasks[str(case.name)]

    return Problem(
        cases=[Case(task.sizes, name=name) for name, task in tasks.items()],
        inputs=lambda case: task_of(case).inputs(),
        reference=lambda case, device: task_of(case).build(task_of(case).globals["Model"], device),
        own_verdict=lambda case, expected, actual: verdicts.kernelbench(task_of(case).precision, expected, actual),
    )
