"""The part of libggml-base that we call. Only functions are used, since its structures change between builds."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p

from ..errors import UsageError
from ..libraries import open_path


class InitParams(ctypes.Structure):
    _fields_ = (("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool))


_CODES: dict[str, type] = {
    "p": c_void_p,
    "s": c_char_p,
    "b": c_bool,
    "i": c_int,
    "l": c_int64,
    "z": c_size_t,
    "f": c_float,
    "I": InitParams,
}
# Each name after `ggml_`: its result (`v` for none), a colon, and its parameters.
_SIGNATURES = {
    "init": "p:I",
    "free": "v:p",
    "log_set": "v:pp",
    "type_name": "s:i",
    "blck_size": "l:i",
    "type_size": "z:i",
    "get_type_traits": "p:i",
    "quantize_chunk": "z:ipplllp",
    "quantize_requires_imatrix": "b:i",
    "new_tensor": "p:piip",
    "nbytes": "z:p",
    "permute": "p:ppiiii",
    "mul_mat": "p:ppp",
    "mul_mat_id": "p:pppp",
    "rms_norm": "p:ppf",
    "flash_attn_ext": "p:pppppfff",
    "flash_attn_ext_set_prec": "v:pi",
    "new_graph_custom": "p:pzb",
    "build_forward_expand": "v:pp",
    "threadpool_params_init": "v:pi",
    "backend_reg_dev_count": "z:p",
    "backend_reg_dev_get": "p:pz",
    "backend_reg_get_proc_address": "p:ps",
    "backend_dev_get_props": "v:pp",
    "backend_dev_name": "s:p",
    "backend_dev_description": "s:p",
    "backend_dev_init": "p:ps",
    "backend_dev_buffer_type": "p:p",
    "backend_dev_supports_op": "b:pp",
    "backend_alloc_ctx_tensors_from_buft": "p:pp",
    "backend_buffer_set_usage": "v:pi",
    "backend_buffer_free": "v:p",
    "backend_tensor_set": "v:ppzz",
    "backend_tensor_get": "v:ppzz",
    "backend_graph_compute_async": "i:pp",
    "backend_synchronize": "v:p",
}
_WARNING_LEVELS = (3, 4)


def _log(level: int, text: bytes, _: int) -> None:
    if level in _WARNING_LEVELS:
        sys.stderr.write(text.decode(errors="replace"))


_LOGGER = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p)(_log)


def function_at(address: int, signature: str) -> Callable[..., int]:
    result, _, parameters = signature.partition(":")
    function: Callable[..., int] = ctypes.CFUNCTYPE(_CODES.get(result), *(_CODES[code] for code in parameters))(address)
    return function


class Ggml:
    """`ggml.mul_mat(...)` calls `ggml_mul_mat`. A pointer is a number."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._library = open_path(path)
        self.log_set(_LOGGER, None)

    def __getattr__(self, name: str) -> Callable[..., int]:
        if not hasattr(self._library, f"ggml_{name}"):
            raise UsageError(f"{self.path} has no ggml_{name}: the build is too old or too new for Lanegate")
        function = function_at(ctypes.cast(self._library[f"ggml_{name}"], c_void_p).value or 0, _SIGNATURES[name])
        setattr(self, name, function)
        return function

    def text(self, name: str, *arguments: object) -> str:
        found: object = getattr(self, name)(*arguments)
        return found.decode(errors="replace").strip() if isinstance(found, bytes) else ""
