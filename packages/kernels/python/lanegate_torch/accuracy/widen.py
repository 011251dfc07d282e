"""Computes in a wider float whatever the reference asks of PyTorch, with or without noise in place of the rounding.

Inputs and weights keep their dtypes until an operator reads them. So a reference may check them, or take its constants
from them, and the weights that it holds itself are widened too.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from .calls import Call, is_random, tensors_in, terms_summed
from .noise import Noise
from .precision import FLOATS, FP8, Precision, is_float, roundoff

# These round nothing, and widening a whole cache to pick one row would be slow.
_MOVE_NAMES = """_local_scalar_dense _unsafe_view cat clone constant_pad_nd copy embedding fill flip gather index
    index_copy index_fill index_put index_select lift_fresh lift_fresh_copy masked_fill masked_scatter masked_select
    repeat roll scatter stack tril triu where zero"""
_MOVES = frozenset(_MOVE_NAMES.split())
# Noise would carry these operators' inputs out of their domain, or off a whole number.
_READ_EXACTLY = frozenset({"binary_cross_entropy", "floor", "ceil", "trunc"})
# A sum this long is added up in parts by any kernel.
_LONGEST_CHAIN = 65_536


class CannotWidenError(Exception):
    pass


class OneDtype(TorchFunctionMode):
    """Convolutions and attention refuse a widened value beside a weight that is not, before any operator is called."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype = dtype

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: tuple[object, ...] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        try:
            return func(*args, **(kwargs or {}))
        except RuntimeError:
            dtypes = {each.dtype for each in tensors_in([args, *(kwargs or {}).values()])} & FLOATS
            if len(dtypes) < 2 or getattr(func, "__name__", "").endswith("_"):
                raise
        args, kwargs = tree_map_only(Tensor, self._widened, (args, kwargs))
        return func(*args, **(kwargs or {}))

    def _widened(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._dtype) if tensor.dtype in FLOATS else tensor


def _as_if_in_half(factor: Tensor, noise: Noise) -> Tensor:
    """
    Flash attention multiplies by its weights in float16, as shares of the largest, and tiny ones may all err the same
    way. Weights are rows with no negative value that add up to 1 at most; what they lack has gone to a sink.
    """
    rest = 1 - factor.sum(-1, keepdim=True)
    least = factor.amax(-1, keepdim=True).maximum(rest) * torch.finfo(torch.float16).tiny
    is_tiny = (factor < least) & (factor.amin(-1, keepdim=True) >= 0) & (rest > -0.01)
    errors = factor.minimum(least * roundoff(torch.float16)) * (noise.like(factor) + noise.like(least))
    return (factor + errors).clamp_min(0).where(is_tiny, factor)


class Widen:
    def __init__(self, dtype: torch.dtype, precision: Precision, noise: Noise | None) -> None:
        self._dtype = dtype
        self._precision = precision
        self._noise = noise

    def _read(self, tensor: Tensor) -> Tensor:
        if self._noise is None:
            return tensor.to(self._dtype)
        between = tensor.dtype == self._dtype
        size = self._precision.step if between else self._precision.noise(tensor.dtype)
        return self._noise.nudged(tensor, size, self._dtype)

    def __call__(self, call: Call) -> object:
        floats = [tensor for tensor in call.tensors if is_float(tensor)]
        if call.operator.namespace != "aten" and any(tensor.dtype == self._dtype for tensor in floats):
            raise CannotWidenError(f"{call.operator} is not one of PyTorch's own operators")
        if call.operator is torch.ops.aten.view.dtype:
            return self._bits(call)
        unchanged = call.operator.namespace != "aten" or call.operator.is_view or is_random(call)
        if unchanged or call.name == "copy" or (call.name in _MOVES and len({each.dtype for each in floats}) < 2):
            return call.run()
        call = call.mapped(lambda value: self._dtype if isinstance(value, torch.dtype) and value in FLOATS else value)
        if call.name.endswith("_like") or call.name.startswith("new_"):
            plain = floats and floats[0].dtype not in FP8 and call.kwargs.get("dtype") is None
            return call.operator(*call.args, **{**call.kwargs, "dtype": self._dtype}) if plain else call.run()
        return self._compute(call)

    def _bits(self, call: Call) -> object:
        """Bit tricks on a computed value are meant for its declared dtype, which only float32 gives away."""
        tensor, target = call.tensors[0], call.args[1]
        if tensor.dtype != self._dtype or not isinstance(target, torch.dtype):
            return call.run()
        if target.itemsize < 4:
            raise CannotWidenError("it reads the bits of a 16-bit float")
        return (tensor.float() if target.itemsize == 4 else tensor).view(target)

    def _compute(self, call: Call) -> object:
        written = call.written
        exactly = call.name in _READ_EXACTLY or (call.name == "_to_copy" and call.kwargs.get("dtype") != self._dtype)
        narrow: list[tuple[Tensor, Tensor]] = []

        def widen(value: object) -> object:
            if not is_float(value):
                return value
            is_written = any(value is each for each in written)
            if value.dtype == self._dtype and (exactly or is_written):
                return value
            wide = value.to(self._dtype) if exactly else self._read(value)
            if is_written:
                narrow.append((value, wide))
            return wide

        call = call.mapped(widen)
        factor = call.args[0] if self._precision.half and call.name in ("mm", "bmm") else None
        if self._noise and is_float(factor) and factor.layout == torch.strided and factor.numel():
            call = call.having(0, _as_if_in_half(factor.contiguous(), self._noise))
        result = self._run(call)
        if self._noise and is_float(result) and not written:
            result = self._with_inner_rounding(call, result, self._noise)
        for target, wide in narrow:
            target.copy_(wide)
            result = target if result is wide else result
        return result

    def _with_inner_rounding(self, call: Call, result: Tensor, noise: Noise) -> Tensor:
        """What other ways to compute one operator add, and noise on its inputs does not show."""
        terms = min(terms_summed(call, result), _LONGEST_CHAIN)
        if terms > 1:
            return noise.nudged(result, math.sqrt(terms) * self._precision.arithmetic, self._dtype)
        if call.name == "_softmax":
            # As exp(x - logsumexp(x)), or in base two, it rounds numbers of the size of x.
            sizes = call.tensors[0].abs().where(result > 0, 0).clamp_max(_LONGEST_CHAIN)
            return result * (1 + sizes * self._precision.arithmetic * noise.like(result))
        return result

    @staticmethod
    def _run(call: Call) -> object:
        if call.name in ("_softmax", "_log_softmax"):
            return call.having(2, False).run()
        if call.name == "_scaled_mm":
            a, b, scale_a, scale_b, *bias = call.tensors
            product = a @ b * scale_a * scale_b
            return product + bias[0] if call.argument("bias") is not None else product
        return call.run()
