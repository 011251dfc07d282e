"""PyTorch's process-wide settings that change a result's precision. Both arms must run under the same ones."""

from collections.abc import Mapping

import torch

Switches = dict[str, bool]

_MATMUL, _CUDNN = torch.backends.cuda.matmul, torch.backends.cudnn
# Each with its owner, its attribute and its default: PyTorch's own, except that float32 means float32 in cuDNN too.
_SWITCHES: dict[str, tuple[object, str, bool]] = {
    "matmul_tf32": (_MATMUL, "allow_tf32", False),
    "cudnn_tf32": (_CUDNN, "allow_tf32", False),
    "onednn_tf32": (torch.backends.mkldnn, "allow_tf32", False),
    "cudnn_benchmark": (_CUDNN, "benchmark", False),
    "fp16_reduction": (_MATMUL, "allow_fp16_reduced_precision_reduction", True),
    "bf16_reduction": (_MATMUL, "allow_bf16_reduced_precision_reduction", True),
    "fp16_accumulation": (_MATMUL, "allow_fp16_accumulation", False),
}


def _read(owner: object, attribute: str) -> bool | None:
    """None where this build of PyTorch has no such switch."""
    try:
        value = getattr(owner, attribute, None)
    except RuntimeError:
        # PyTorch refuses to read `allow_tf32` once its newer `fp32_precision` says otherwise.
        return "tf32" in (getattr(each, "fp32_precision", None) for each in (owner, getattr(owner, "conv", None)))
    return None if value is None else bool(value)


def read_switches() -> Switches:
    found = {name: _read(owner, attribute) for name, (owner, attribute, _) in _SWITCHES.items()}
    return {name: value for name, value in found.items() if value is not None}


def set_switches(switches: Mapping[str, bool]) -> None:
    for name, value in read_switches().items():
        if switches.get(name, value) != value:
            owner, attribute, _ = _SWITCHES[name]
            setattr(owner, attribute, switches[name])


def default_switches() -> None:
    set_switches({name: default for name, (_, _, default) in _SWITCHES.items()})


def allows_tf32(switches: Mapping[str, bool]) -> bool:
    return any(value for name, value in switches.items() if name.endswith("tf32"))
