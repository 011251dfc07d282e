"""Loads an arm: an op from a shared library, or a function from a module."""

import hashlib
import importlib
import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypedDict

import torch

from .arguments import Argument, Arguments, infer_arguments, parameters_of
from .errors import UsageError, did_you_mean
from .pinned import PinnedFile, PinnedFiles, PinnedFinder


class ArmSpec(TypedDict):
    """As `src/torch/prepare.ts` writes it. Its paths start from the working directory."""

    call: str
    files: dict[str, PinnedFile]
    root: str
    module: str | None
    entry: str | None
    sizes: dict[str, float]


class CallSpec(TypedDict):
    name: str
    args: list[Argument] | None
    kwargs: dict[str, Argument]
    compile: bool


def _attribute(owner: object, dotted: str, missing: str) -> Callable[..., object]:
    for name in dotted.split("."):
        if not hasattr(owner, name):
            raise UsageError(missing + did_you_mean(name, dir(owner)))
        owner = getattr(owner, name)
    if not callable(owner):
        raise UsageError(f"`{dotted}` is a {type(owner).__name__}, which cannot be called")
    return owner


def _load(spec: ArmSpec, name: str, files: PinnedFiles) -> Callable[..., object]:
    if spec["entry"] is None:
        return _attribute(torch.ops, name, f"PyTorch has no op `{name}`: name its library, as in `ops.so:{name}`")
    root, entry, module = Path(spec["root"]).resolve(), Path(spec["entry"]).resolve(), spec["module"]
    if module is None:
        try:
            torch.ops.load_library(str(entry))
        except OSError as error:
            raise UsageError(f"PyTorch {torch.__version__} cannot load {entry}: {error.__cause__ or error}") from error
        return _attribute(torch.ops, name, f"{entry} registers no op `{name}`")
    sys.path.insert(0, str(root))
    sys.meta_path.insert(0, PinnedFinder(files, root, module, entry))
    return _attribute(importlib.import_module(module), name, f"{entry} has no `{name}`")


class Arm:
    def __init__(self, spec: ArmSpec, code: bytes) -> None:
        self.files = PinnedFiles(spec["files"], code)
        self.hashes = {**self.files.hashes, "call": hashlib.sha256(spec["call"].encode()).hexdigest()}
        self._call: CallSpec = json.loads(spec["call"])
        self._sizes = spec["sizes"]
        function = _load(spec, self._call["name"], self.files)
        self.files.require_unchanged()
        self._parameters = parameters_of(function)
        self._function = torch.compile(function, dynamic=False) if self._call["compile"] else function

    def arguments(self, inputs: Sequence[str], outputs: Sequence[str]) -> Arguments:
        args, kwargs = self._call["args"], self._call["kwargs"]
        if args is None:
            arguments = infer_arguments(self._parameters, kwargs, inputs, outputs, self._sizes)
        else:
            arguments = Arguments(args, kwargs)
        known = [*outputs, *inputs, *self._sizes]
        for name in arguments.names():
            if name not in known:
                advice = did_you_mean(name, known) or ". Text is written { value: text }"
                raise UsageError(f"the argument `{name}` is none of {', '.join(known)}{advice}")
        return arguments

    def bind(self, arguments: Arguments, tensors: dict[str, torch.Tensor]) -> Callable[[], object]:
        """A call with nothing left to look up inside the timer."""
        known: dict[str, object] = {**self._sizes, **tensors}

        def value_of(argument: Argument) -> object:
            return known[argument["name"]] if "name" in argument else argument["value"]

        keywords = {key: value_of(argument) for key, argument in arguments.keywords.items()}
        return partial(self._function, *map(value_of, arguments.positional), **keywords)
