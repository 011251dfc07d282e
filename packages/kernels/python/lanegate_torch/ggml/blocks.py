"""Tensors of any ggml type: made from random numbers, and read back as floats."""

import ctypes
from functools import cache

import torch

from ..errors import UsageError
from .library import Ggml, function_at
from .types import PLAIN, TensorType, Traits

POOL_ROWS, POOL_COLUMNS = 512, 1024


class Blocks:
    """The control's build says what the bytes of a type mean, so a candidate that reads them otherwise is wrong."""

    def __init__(self, ggml: Ggml, tensor_type: TensorType) -> None:
        self._ggml, self.type = ggml, tensor_type
        self.is_quantised = tensor_type.name not in PLAIN

    def random(self, shape: list[int], size: float) -> torch.Tensor:
        """Quantising a model's matrix takes up to minutes. Blocks stand alone, so they are drawn from a pool."""
        if not self.is_quantised:
            return (size * torch.randn(shape)).to(getattr(torch, PLAIN[self.type.name]))
        blocks, rest = divmod(shape[-1], self.type.block_values)
        if rest:
            raise UsageError(
                f"a row of {self.type.name} is a multiple of {self.type.block_values} long, not {shape[-1]}"
            )
        pool = _pool(self._ggml, self.type, size)
        return pool[torch.randint(len(pool), [*shape[:-1], blocks], device="cpu")].flatten(-2)

    def values(self, tensor: torch.Tensor) -> torch.Tensor:
        if not self.is_quantised:
            return tensor.float()
        data = tensor.cpu().contiguous()
        count = data.numel() // self.type.block_bytes * self.type.block_values
        floats = (ctypes.c_float * count)()
        to_float = Traits.from_address(self._ggml.get_type_traits(self.type.number)).to_float
        function_at(to_float, "v:ppl")(data.data_ptr(), floats, count)
        return torch.frombuffer(floats, dtype=torch.float32).view(*data.shape[:-1], -1).to(tensor.device)


@cache
def _pool(ggml: Ggml, tensor_type: TensorType, size: float) -> torch.Tensor:
    # Its own generator, so that the caller draws the same numbers whether or not the pool was made already.
    generator = torch.Generator().manual_seed(0)
    values = torch.randn(POOL_ROWS, POOL_COLUMNS, generator=generator, dtype=torch.float32, device="cpu")
    values *= size * (0.25 * torch.randn(POOL_ROWS, 1, generator=generator, device="cpu")).exp()
    importance = torch.ones_like(values[0]) if ggml.quantize_requires_imatrix(tensor_type.number) else None
    pool = values.new_empty(values.numel() // tensor_type.block_values, tensor_type.block_bytes, dtype=torch.uint8)
    span = (0, POOL_ROWS, POOL_COLUMNS, None if importance is None else importance.data_ptr())
    ggml.quantize_chunk(tensor_type.number, values.data_ptr(), pool.data_ptr(), *span)
    return pool
