"""A KernelBench solution: a class with the constructor and the `forward` of the problem's `Model`."""

import hashlib
from collections.abc import Mapping
from functools import partial

import torch

from ..arm import Bound, Given
from ..errors import place_of
from ..pinned import PinnedFiles
from ..python_arm import CodeSpec, import_pinned
from .extensions import build_folder
from .kernelbench import tasks_of


class ModelSpec(CodeSpec):
    """As `src/formats/kernelbench.ts` writes it."""

    model: str
    problem: str
    problem_source: str
    sizes: Mapping[str, object]


class ModelArm:
    def __init__(self, spec: ModelSpec, code: bytes, device: torch.device) -> None:
        self.files = PinnedFiles(spec["files"], code)
        source = spec["problem_source"].encode()
        self.hashes = {**self.files.hashes, "problem": hashlib.sha256(source).hexdigest()}
        build_folder(hashlib.sha256(code).hexdigest())
        self._tasks = tasks_of(source, spec["problem"], spec["sizes"])
        self._module = import_pinned(spec, self.files)
        self._class = getattr(self._module, spec["model"])
        self._device = device
        self._built: tuple[int, torch.nn.Module] | None = None
        self.require_unchanged()

    def require_unchanged(self) -> None:
        self.files.require_unchanged()

    def bind(self, given: Given) -> Bound:
        if self._built is None or self._built[0] != given.case:
            task, names = self._tasks[given.case], vars(self._module)
            # Solutions often repeat the problem's sizes.
            names.update(
                {name: task.globals[name] for name in task.overrides if name in names and name in task.globals}
            )
            self._built = given.case, task.build(self._class, self._device)
        known, model = given.known(), self._built[1]
        return Bound(partial(model, *(known[name] for name in given.order)), place=place_of(model.forward))
