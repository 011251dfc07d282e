"""A FlashInfer-Bench or SOL-ExecBench definition with its workloads, as `src/formats/definition.ts` checked them."""

import json
import linecache
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypedDict, cast

import torch

from ..errors import UsageError
from ..problem.plain import resized
from ..problem.problem import Case, Outputs, OwnVerdict, Problem, Source
from . import verdicts
from .random_inputs import random_tensor, shaped_tensor

# The size that tells which workload a case is.
UUID = "uuid"


class Axis(TypedDict, total=False):
    type: str
    value: int
    expression: str


class TensorType(TypedDict):
    shape: list[str | int] | None
    dtype: str


class Definition(TypedDict):
    op_type: str | None
    axes: list[tuple[str, Axis]]
    inputs: list[tuple[str, TensorType]]
    outputs: list[tuple[str, TensorType]]
    reference: str
    constraints: list[str]
    custom_inputs_entrypoint: str | None


class Given(TypedDict, total=False):
    type: str
    value: object
    path: str
    tensor_key: str


class Workload(TypedDict):
    uuid: str
    axes: dict[str, int]
    inputs: dict[str, Given]
    tolerance: verdicts.Tolerance | None
    """Only SOL-ExecBench has one."""


def _dtype(name: str) -> torch.dtype:
    found = getattr(torch, "float4_e2m1fn_x2" if name.startswith("float4") else name, None)
    if not isinstance(found, torch.dtype):
        raise UsageError(f"PyTorch {torch.__version__} has no dtype {name}")
    return found


def _stored(path: Path, key: str, shape: list[int], dtype: torch.dtype) -> torch.Tensor:
    try:
        from safetensors import safe_open
    except ImportError as error:
        raise UsageError(f"reading {path.name} needs a package that is missing: pip install safetensors") from error
    with safe_open(path, "pt") as file:  # type: ignore[no-untyped-call, unused-ignore]
        keys = file.keys()
        if key not in keys:
            raise UsageError(f"{path} has no tensor `{key}`; it has {', '.join(keys)}")
        tensor: torch.Tensor = file.get_tensor(key)
    if (list(tensor.shape), tensor.dtype) != (shape, dtype):
        raise UsageError(f"{path}: `{key}` is {tensor.dtype} {list(tensor.shape)}, and should be {dtype} {shape}")
    return tensor


class _Reader:
    def __init__(self, source: Source, text: str) -> None:
        self._source = source
        content = json.loads(text)
        self._definition: Definition = content["definition"]
        self._workloads: list[Workload] = content["workloads"]
        self._axes = dict(self._definition["axes"])
        self._by_name: dict[str | None, Workload] = {}
        code, path = self._definition["reference"], f"{source.name}:reference.py"
        linecache.cache[path] = (len(code), None, code.splitlines(keepends=True), path)
        self._globals: dict[str, object] = {"__name__": "definition"}
        exec(compile(code, path, "exec"), self._globals)

    def _function(self, name: str) -> Callable[..., object]:
        found = self._globals.get(name)
        if not callable(found):
            raise UsageError(f"{self._source.name}: its `reference` has no function `{name}`")
        return found

    def _resolved(self, given: Mapping[str, object]) -> dict[str, object]:
        axes = self._axes
        sizes = {name: axis["value"] for name, axis in axes.items() if axis["type"] == "const"} | dict(given)
        if missing := [name for name, axis in axes.items() if axis["type"] == "var" and name not in sizes]:
            advice = f"name its workloads with --workloads FILE, or give --size {missing[0]}=N"
            raise UsageError(f"{self._source.name} leaves the axis `{missing[0]}` open: {advice}")
        for name, axis in axes.items():
            if axis["type"] == "expr":
                sizes[name] = int(eval(axis["expression"], {}, dict(sizes)))
        for constraint in self._definition["constraints"]:
            # Some speak of the tensors, or in words.
            with suppress(NameError, SyntaxError):
                if not eval(constraint, {}, dict(sizes)):
                    raise UsageError(f"{self._source.name}: the sizes break its constraint `{constraint}`")
        return sizes

    def cases(self) -> list[Case]:
        """A resized workload is no longer the one that its UUID names, and those that have become alike are one."""
        open_axes = [name for name, axis in self._axes.items() if axis["type"] == "var"]
        found: dict[str, tuple[Case, Workload]] = {}
        for workload in self._workloads:
            scalars = {name: each["value"] for name, each in workload["inputs"].items() if each["type"] == "scalar"}
            written = {**workload["axes"], **scalars}
            for case in resized([Case(written)], self._source.sizes, self._source.name, open_axes):
                sizes = case.sizes | ({UUID: workload["uuid"]} if workload["uuid"] and case.sizes == written else {})
                found.setdefault(repr((sizes, workload["inputs"])), (Case(self._resolved(sizes)), workload))
        names = [" ".join(f"{axis}={case.sizes[axis]}" for axis in open_axes) for case, _ in found.values()]
        cases, counts = [], Counter(names)
        for at, (name, (case, workload)) in enumerate(zip(names, found.values(), strict=True)):
            cases.append(Case(case.sizes, name=name if name and counts[name] == 1 else f"{name} #{at + 1}".strip()))
            self._by_name[cases[-1].name] = workload
        return cases

    def _custom(self, case: Case) -> Mapping[str, object]:
        entry = self._definition["custom_inputs_entrypoint"]
        sizes = {name: value for name, value in case.sizes.items() if name != UUID}
        return cast("Mapping[str, object]", self._function(entry)(sizes, torch.get_default_device())) if entry else {}

    def inputs(self, case: Case) -> dict[str, object]:
        workload, custom = self._by_name[case.name], self._custom(case)
        files = cast("dict[str, dict[str, str]]", self._source.spec["files"])
        made: dict[str, object] = {}
        for name, declared in self._definition["inputs"]:
            given, dtype = workload["inputs"].get(name, {}), _dtype(declared["dtype"])
            shape = [int(cast(int, case.sizes.get(str(axis), axis))) for axis in declared["shape"] or []]
            if given.get("type") == "scalar":
                made[name] = case.sizes[name]
            elif given.get("type") == "safetensors":
                made[name] = _stored(Path(files["tensors " + given["path"]]["path"]), given["tensor_key"], shape, dtype)
            elif name in custom:
                made[name] = custom[name]
            elif given.get("type") == "custom":
                raise UsageError(
                    f"{self._source.name}: `{name}` is a custom input, which its entry point does not make"
                )
            elif declared["shape"] is None:
                made[name] = random_tensor(name, [], dtype).item()
            else:
                made[name] = (random_tensor if workload["tolerance"] is None else shaped_tensor)(name, shape, dtype)
        return made

    def own_verdict(self, case: Case, expected: Outputs, actual: Outputs) -> OwnVerdict:
        tolerance = self._by_name[case.name]["tolerance"]
        if tolerance is not None:
            return verdicts.sol_execbench(tolerance, expected, actual)
        return verdicts.flashinfer(0.95 if self._definition["op_type"] == "moe" else 1, expected, actual)

    def problem(self) -> Problem:
        run, names = self._function("run"), [name for name, _ in self._definition["outputs"]]

        def reference(*inputs: object) -> object:
            return _in_order(run(*inputs), names)

        return Problem(self.cases(), self.inputs, lambda *_: reference, outputs=names, own_verdict=self.own_verdict)


def _in_order(result: object, names: list[str]) -> object:
    return tuple(result[name] for name in names) if isinstance(result, Mapping) else result


def read_definition(source: Source) -> Problem | None:
    text = cast("dict[str, str]", source.spec.get("texts", {})).get("definition")
    return None if text is None else _Reader(source, text).problem()
