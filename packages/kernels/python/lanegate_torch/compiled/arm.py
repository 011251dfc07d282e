"""Loads a compiled function, and binds it to tensors."""

import ctypes
import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import torch

from ..arm import Bound, Given
from ..libraries import open_library, open_path
from ..pinned import PinnedFiles
from .cuda import CudaRuntime
from .host import HostRuntime
from .mirror import Mirror
from .opencl import OpenclRuntime
from .runtime import Runtime
from .slots import Value, number
from .spec import CompiledSpec
from .sycl import SyclRuntime


def _runtime(spec: CompiledSpec, code: bytes) -> Runtime:
    if spec["runtime"] == "cuda":
        return CudaRuntime(spec, code)
    if spec["runtime"] == "opencl":
        return OpenclRuntime(spec, code)
    library = open_library(code) if code else open_path(spec["files"]["binary"]["path"])
    return SyclRuntime(spec, library) if spec["runtime"] == "sycl" else HostRuntime(spec, library)


def _each(steps: Sequence[Callable[[], None]]) -> None:
    for step in steps:
        step()


class CompiledArm:
    def __init__(self, spec: dict[str, object], code: bytes, device: torch.device) -> None:
        self._spec, self._device = cast(CompiledSpec, spec), device
        self._files = PinnedFiles(self._spec["files"], b"")
        self.hashes = self._files.hashes or {"binary": hashlib.sha256(code).hexdigest()}
        self._runtime = _runtime(self._spec, code)

    def require_unchanged(self) -> None:
        self._files.require_unchanged()

    def bind(self, given: Given) -> Bound:
        call, memory = self._spec["cases"][given.case], self._runtime.memory
        known = {**given.inputs, **given.outputs}
        tensors: dict[str, torch.Tensor] = {}
        pointed: dict[int, str] = {}
        for at, argument in enumerate(call["args"]):
            if name := argument.get("tensor"):
                pointed[at], tensors[name] = name, known[name]
            elif size := argument.get("scratch_bytes"):
                name = pointed[at] = f"scratch (argument {at + 1})"
                tensors[name] = torch.zeros(size, dtype=torch.uint8, device=self._device)

        mirrors = {name: Mirror(memory, name, tensor) for name, tensor in tensors.items()} if memory else {}
        pointers = {name: mirrors[name].pointer if memory else tensor.data_ptr() for name, tensor in tensors.items()}
        values: list[Value] = [
            number(argument) if "value" in argument else ctypes.c_void_p(pointers.get(pointed.get(at, "")))
            for at, argument in enumerate(call["args"])
        ]
        run = partial(self._runtime.prepare(call, values))
        # The call holds only their addresses.
        vars(run)["keeps"] = (values, tensors, mirrors)
        if memory is None:
            return Bound(run, written=set(given.outputs))
        push, pull = ([getattr(mirror, step) for mirror in mirrors.values()] for step in ("push", "pull"))
        return Bound(run, set(given.outputs), push=partial(_each, push), wait=memory.wait, pull=partial(_each, pull))
