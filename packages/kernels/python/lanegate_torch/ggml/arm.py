"""One op from one build of llama.cpp."""

from functools import partial
from typing import TypedDict, cast

import torch

from ..arm import Bound, Given
from ..errors import UsageError
from ..pinned import PinnedFile, PinnedFiles
from .backend import Backend, BuildSpec, Card
from .graph import Graph
from .ops import OPS, Sizes


class GgmlSpec(TypedDict):
    """As `src/arms/ggml/prepare.ts` writes it."""

    op: str
    build: BuildSpec
    files: dict[str, PinnedFile]
    card: Card
    repack: bool
    cases: list[Sizes]


class GgmlArm:
    def __init__(self, spec: dict[str, object], code: bytes, device: torch.device) -> None:
        self._spec = cast(GgmlSpec, spec)
        self._files = PinnedFiles(self._spec["files"], code)
        self.hashes = self._files.hashes
        self._backend = Backend(self._spec["build"])
        self._device = self._backend.find(self._spec["card"])
        self._stream = self._backend.start(self._device, torch.get_num_threads())

    def require_unchanged(self) -> None:
        self._files.require_unchanged()

    def bind(self, given: Given) -> Bound:
        spec, ggml = self._spec, self._backend.ggml
        tensors = {**given.inputs, **given.outputs}
        graph = Graph(self._backend, self._device, OPS[spec["op"]], spec["cases"][given.case], tensors, spec["repack"])
        compute = partial(ggml.backend_graph_compute_async, self._stream, graph.handle)

        def run() -> None:
            if status := compute():
                raise UsageError(f"ggml could not compute {spec['op']} (status {status})")

        wait = partial(ggml.backend_synchronize, self._stream)
        # A backend may compile its kernel, or reorder the weights, at the first call.
        graph.push()
        run()
        wait()
        return Bound(run, written={"out"}, push=graph.push, wait=wait, pull=graph.pull)
