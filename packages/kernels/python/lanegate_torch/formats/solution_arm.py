"""A FlashInfer-Bench or SOL-ExecBench solution, which holds its own source files."""

import hashlib
import importlib
import json
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TypedDict

import torch

from ..arm import Bound, Given
from ..errors import Shortage, UsageError, did_you_mean, place_of
from .extensions import build_folder

_PACKAGE = "lanegate_solution"
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu")


class Solution(TypedDict):
    """As `src/formats/solution.ts` writes it."""

    sources: dict[str, str]
    file: str
    function: str
    passes_outputs: bool
    binding: str
    cflags: list[str]
    cuda_cflags: list[str]
    ld_flags: list[str]


def _write(sources: Mapping[str, str], folder: Path) -> None:
    """A file that is right already keeps its time, so that it is not compiled again."""
    for name, text in sources.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Another worker may be reading it.
            draft = path.with_name(f".{os.getpid()}")
            draft.write_bytes(text.encode())
            draft.replace(path)


def _compile(solution: Solution, folder: Path) -> object:
    paths = [str(folder / name) for name in solution["sources"] if name.endswith(_COMPILED)]
    cuda = [path for path in paths if path.endswith(".cu")]
    options = {
        "extra_cflags": solution["cflags"],
        "extra_cuda_cflags": solution["cuda_cflags"],
        "extra_ldflags": [flag for flag in solution["ld_flags"] if cuda or flag != "-lcuda"],
        "extra_include_paths": [str(folder)],
    }
    if solution["binding"] == "torch":
        return importlib.import_module("torch.utils.cpp_extension").load("solution", paths, **options)
    try:
        builder = importlib.import_module("tvm_ffi.cpp")
    except ImportError as error:
        raise Shortage("its binding is tvm-ffi, which this Python lacks: pip install apache-tvm-ffi") from error
    return builder.load("solution", cpp_files=[path for path in paths if path not in cuda], cuda_files=cuda, **options)


class SolutionArm:
    def __init__(self, _spec: object, code: bytes, _device: torch.device) -> None:
        digest = hashlib.sha256(code).hexdigest()
        self.hashes = {"solution": digest}
        solution: Solution = json.loads(code)
        self._passes_outputs = solution["passes_outputs"]
        folder, is_python = build_folder(digest) / "sources", solution["file"].endswith(".py")
        try:
            _write(solution["sources"], folder)
        except OSError as error:
            advice = "name another cache folder with $XDG_CACHE_HOME"
            raise Shortage(f"its sources cannot be put in {folder} ({error.strerror}): {advice}") from error
        module = self._import(solution["file"], folder) if is_python else _compile(solution, folder)
        name = solution["function"]
        if not hasattr(module, name):
            raise UsageError(f"{solution['file']} has no `{name}`{did_you_mean(name, dir(module))}")
        self._function: Callable[..., object] = getattr(module, name)

    @staticmethod
    def _import(file: str, folder: Path) -> object:
        """As part of a package, and with its folder on the path: its files may import one another in either way."""
        package = sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
        package.__path__ = [str(folder)]
        sys.path.insert(0, str(folder))
        return importlib.import_module(".".join([_PACKAGE, *Path(file).with_suffix("").parts]))

    def require_unchanged(self) -> None:
        """Its sources came with the request."""

    def bind(self, given: Given) -> Bound:
        known, outputs = given.known(), list(given.outputs) if self._passes_outputs else []
        arguments = [known[name] for name in (*given.order, *outputs)]
        return Bound(partial(self._function, *arguments), outputs, place=place_of(self._function))
