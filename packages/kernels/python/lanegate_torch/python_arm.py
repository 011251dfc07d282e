"""An arm that Python can call: an op from a shared library, or a function from a module."""

import hashlib
import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import TypedDict

import torch

from .arguments import Argument, arguments_for, bound_call, parameters_of
from .arm import Bound, Given
from .errors import Misfit, UsageError, did_you_mean, place_of
from .pinned import PinnedFile, PinnedFiles, PinnedFinder
from .setup import find_setup, set_up


class CodeSpec(TypedDict):
    """As `src/torch/pin.ts` writes it. Its paths start from the working directory."""

    files: dict[str, PinnedFile]
    root: str
    module: str | None
    entry: str | None


class ArmSpec(CodeSpec, total=False):
    call: str
    # Whether a setup beside the function is looked for.
    setup: bool


class CallSpec(TypedDict):
    name: str
    args: list[Argument] | None
    kwargs: dict[str, Argument]
    compile: bool


def import_pinned(spec: CodeSpec, files: PinnedFiles) -> ModuleType | None:
    """The entry module, from the bytes that were hashed."""
    if spec["module"] is None or spec["entry"] is None:
        return None
    root = Path(spec["root"]).resolve()
    sys.path.insert(0, str(root))
    sys.meta_path.insert(0, PinnedFinder(files, root, spec["module"], Path(spec["entry"]).resolve()))
    return importlib.import_module(spec["module"])


def _attribute(owner: object, dotted: str, missing: str) -> Callable[..., object]:
    for name in dotted.split("."):
        if not hasattr(owner, name):
            raise UsageError(missing + did_you_mean(name, dir(owner)))
        owner = getattr(owner, name)
    if not callable(owner):
        raise UsageError(f"`{dotted}` is a {type(owner).__name__}, which cannot be called")
    return owner


def _function(spec: ArmSpec, module: ModuleType | None, name: str) -> Callable[..., object]:
    if spec["entry"] is None:
        return _attribute(torch.ops, name, f"PyTorch has no op `{name}`: name its library, as in `ops.so:{name}`")
    entry = Path(spec["entry"]).resolve()
    if module is not None:
        return _attribute(module, name, f"{entry} has no `{name}`")
    try:
        torch.ops.load_library(str(entry))
    except OSError as error:
        raise UsageError(f"PyTorch {torch.__version__} cannot load {entry}: {error.__cause__ or error}") from error
    return _attribute(torch.ops, name, f"{entry} registers no op `{name}`")


class PythonArm:
    def __init__(self, spec: ArmSpec, code: bytes, _device: torch.device) -> None:
        self.files = PinnedFiles(spec["files"], code)
        self.hashes = {**self.files.hashes, "call": hashlib.sha256(spec["call"].encode()).hexdigest()}
        self._call: CallSpec = json.loads(spec["call"])
        module = import_pinned(spec, self.files)
        function = _function(spec, module, self._call["name"])
        self.require_unchanged()
        self._place = place_of(function)
        self._parameters = parameters_of(function)
        self._setup = find_setup(module, self._call["name"]) if spec.get("setup") else None
        self._function = torch.compile(function, dynamic=False) if self._call["compile"] else function

    def require_unchanged(self) -> None:
        self.files.require_unchanged()

    def bind(self, given: Given) -> Bound:
        known, offer, kwargs = given.known(), given.offer(), self._call["kwargs"]
        if self._setup is not None:
            known, offer, kwargs = set_up(self._setup, given, kwargs, self._parameters)
        try:
            arguments = arguments_for(self._parameters, self._call["args"], kwargs, offer)
        except Misfit as error:
            raise Misfit(f"{self._place}{error}") from error
        written = [name for name in arguments.names() if name in given.outputs]
        return Bound(bound_call(self._function, arguments, known), written, place=self._place)
