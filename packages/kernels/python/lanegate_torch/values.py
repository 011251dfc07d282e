"""An operation's inputs that are no tensors travel as Python text, since JSON has no tuples, types or whole floats."""

import math
from collections.abc import Mapping

import torch

from .errors import UsageError

_NAMES = {"__builtins__": {}, "torch": torch, "inf": math.inf, "nan": math.nan}


def write_value(value: object, name: str, tensors: dict[str, torch.Tensor]) -> str:
    """A tensor inside a list or dict goes into `tensors`, under a name made of `name`."""
    if isinstance(value, torch.Tensor):
        tensors[name] = value
        return name
    if isinstance(value, (list, tuple)):
        items = "".join(f"{write_value(item, f'{name}_{at}', tensors)}, " for at, item in enumerate(value))
        return f"[{items[:-2]}]" if isinstance(value, list) else f"({items[: -2 if len(value) > 1 else -1]})"
    if isinstance(value, dict):
        pairs = (f"{key!r}: {write_value(value[key], f'{name}_{at}', tensors)}" for at, key in enumerate(value))
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, torch.device):
        return f"torch.{value!r}"
    if type(value).__module__ == "numpy" and hasattr(value, "item"):
        return write_value(torch.as_tensor(value) if getattr(value, "ndim", 0) else value.item(), name, tensors)
    if value is None or type(value) in (bool, int, float, str, torch.dtype):
        return repr(value)
    raise UsageError(
        f"`{name}` is a {type(value).__name__}; it must be a tensor, number, text or dtype, or a list of them"
    )


def read_values(texts: Mapping[str, str], tensors: Mapping[str, object]) -> dict[str, object]:
    return {name: eval(text, _NAMES, dict(tensors)) for name, text in texts.items()}
