"""ggml's tensor types, as a build names them."""

import ctypes
import re
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

from ..errors import UsageError, did_you_mean
from .library import Ggml

# PyTorch's name for each that it has too. Any other is kept as bytes.
PLAIN = {"f32": "float32", "f16": "float16", "bf16": "bfloat16", "i32": "int32"}
# Not q8_1 and q8_K, which only hold rounded activations.
_STORED = re.compile(r"(?!q8_[1k])(?:i32|b?f16|f32|[it]?q\d_[a-z0-9]+|(?:mx|nv)fp\d)")
_IN_EVERY_BUILD = 36


@dataclass(frozen=True)
class TensorType:
    name: str
    number: int
    block_values: int
    block_bytes: int


class Traits(ctypes.Structure):
    """The start of `ggml_type_traits`, which has no functions to read it."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("block_values", ctypes.c_int64),
        ("interleave", ctypes.c_int64),
        ("block_bytes", ctypes.c_size_t),
        ("is_quantized", ctypes.c_bool),
        ("to_float", ctypes.c_void_p),
    )


@cache
def find_type(ggml: Ggml, wanted: str) -> TensorType:
    """A build does not tell how many types it has, and reads past its table if asked. So its file is asked first."""
    name = wanted.lower()
    if not _STORED.fullmatch(name) or f"{name}\0".encode() not in Path(ggml.path).read_bytes().lower():
        names = (ggml.text("type_name", number) for number in range(_IN_EVERY_BUILD))
        known = [each for each in names if _STORED.fullmatch(each.lower()) and each != "i32"]
        advice = did_you_mean(wanted, known) or f"; it has {', '.join(known)} and perhaps more"
        raise UsageError(f"{ggml.path} has no type `{wanted}` for weights{advice}")
    number = next(number for number in count() if ggml.text("type_name", number).lower() == name)
    return TensorType(ggml.text("type_name", number), number, ggml.blck_size(number), ggml.type_size(number))
