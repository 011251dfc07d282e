"""One op as a ggml graph, with its tensors in the backend's own memory."""

import ctypes
from collections.abc import Callable, Mapping

import torch

from ..errors import UsageError
from ..libraries import release_with
from .backend import Backend
from .library import InitParams
from .ops import Op, Sizes
from .types import PLAIN, find_type

CONTEXT_BYTES = 64 << 10
GRAPH_NODES = 16
HOLDS_WEIGHTS = 1
_NAMES = {getattr(torch, dtype): name for name, dtype in PLAIN.items()}


class Graph:
    """Weights are sent once: a backend may reorder them where they lie, and then cannot take or give them again."""

    def __init__(
        self, backend: Backend, device: int, op: Op, sizes: Sizes, tensors: Mapping[str, torch.Tensor], repack: bool
    ) -> None:
        self._ggml = ggml = backend.ggml
        self._tensors, self._type = tensors, str(sizes.get("type"))
        usual = ggml.backend_dev_buffer_type(device)
        # As llama.cpp does, it takes the first kind of buffer in which the device can use the weights.
        for buffer_type in [*(backend.repacking_buffer_types(device) if repack and op.weights else []), usual]:
            self._release: list[Callable[[], object]] = []
            weights, rest = self._context(), self._context()
            inputs = [name for name in tensors if name != "out"]
            self._nodes = {name: self._tensor(weights if name in op.weights else rest, name) for name in inputs}
            self._out = op.node(ggml, rest, sizes, self._nodes)
            if op.weights:
                ggml.backend_buffer_set_usage(self._allocate(weights, buffer_type), HOLDS_WEIGHTS)
            if ggml.backend_dev_supports_op(device, self._out):
                break
            for release in self._release:
                release()
        else:
            raise UsageError(f"the {backend.name} backend of this build does not support the op at these sizes")
        self._allocate(rest, usual)
        self.handle = ggml.new_graph_custom(rest, GRAPH_NODES, False)
        ggml.build_forward_expand(self.handle, self._out)
        for name in op.weights:
            self._send(self._nodes.pop(name), tensors[name])
        self._nodes["out"] = self._out

    def _own(self, handle: int, free: str) -> int:
        self._release.insert(0, release_with(self, getattr(self._ggml, free), handle))
        return handle

    def _context(self) -> int:
        return self._own(self._ggml.init(InitParams(CONTEXT_BYTES, None, True)), "free")

    def _allocate(self, context: int, buffer_type: int) -> int:
        buffer = self._ggml.backend_alloc_ctx_tensors_from_buft(context, buffer_type)
        if not buffer:
            raise UsageError("ggml has no room for the tensors on this device: try smaller sizes")
        return self._own(buffer, "backend_buffer_free")

    def _tensor(self, context: int, name: str) -> int:
        tensor = self._tensors[name]
        found = find_type(self._ggml, _NAMES.get(tensor.dtype, self._type))
        row = tensor.shape[-1] * tensor.element_size() // found.block_bytes * found.block_values
        extents = (ctypes.c_int64 * tensor.dim())(row, *reversed(tensor.shape[:-1]))
        return self._ggml.new_tensor(context, found.number, tensor.dim(), extents)

    def _send(self, node: int, tensor: torch.Tensor) -> None:
        host = tensor.cpu().contiguous()
        self._ggml.backend_tensor_set(node, host.data_ptr(), 0, host.nbytes)

    def push(self) -> None:
        for name, node in self._nodes.items():
            self._send(node, self._tensors[name])

    def pull(self) -> None:
        """The inputs too, so that a change to them is seen."""
        for name, node in self._nodes.items():
            host = torch.empty_like(self._tensors[name], device="cpu", memory_format=torch.contiguous_format)
            self._ggml.backend_tensor_get(node, host.data_ptr(), 0, host.nbytes)
            self._tensors[name].copy_(host)
