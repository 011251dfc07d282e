"""Turns an output and its yardstick into the figures of `src/accuracy/figures.ts`."""

import math

import torch
from torch import Tensor

from .options import Figures, Outputs, Rule
from .yardsticks import Yardstick, as_number, bits_differ, count_nonzero

_BEYOND_ANY_LIMIT = 1e30


def _fetch(values: list[Tensor | float], device: torch.device) -> list[float]:
    """In one transfer."""
    on_card = [each.float().reshape(()) for each in values if isinstance(each, Tensor) and each.device == device]
    fetched = iter(torch.stack(on_card).tolist() if on_card else [])
    return [next(fetched) if isinstance(each, Tensor) and each.device == device else float(each) for each in values]


def _finite(value: float) -> float:
    return min(value, _BEYOND_ANY_LIMIT) if not math.isnan(value) else _BEYOND_ANY_LIMIT


def _value(tensor: Tensor, index: list[int]) -> float | str:
    """JSON has no NaN and no infinity."""
    value = as_number(tensor[tuple(index)]).item()
    return value if math.isfinite(value) and (isinstance(value, float) or abs(value) <= 2**53) else str(value)


def _describe(tensor: Tensor) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')} {list(tensor.shape)}"


def mismatch(outputs: Outputs, own: Outputs) -> str | None:
    if set(outputs) != set(own):
        return f"it gives {', '.join(outputs) or 'nothing'} where the reference gives {', '.join(own)}"
    for name, wanted in own.items():
        got = outputs[name]
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            return f"{name} is {_describe(got)} where the reference gives {_describe(wanted)}"
        if got.device != wanted.device:
            return f"{name} is on {got.device} where the reference's is on {wanted.device}"
    return None


class Gauge:
    """One output on one family. What does not depend on the kernel is worked out once."""

    def __init__(self, name: str, rule: Rule, yardstick: Yardstick, own: Tensor, constant: Tensor) -> None:
        self._name, self._rule, self._yardstick, self._own = name, rule, yardstick, own
        rivals = (own, torch.zeros_like(constant).expand(own.shape), constant.expand(own.shape))
        summaries = [summary for each in rivals for summary in yardstick.summarise(each, yardstick.errors(each))]
        unsettled = 0 if yardstick.unsettled is None else yardstick.unsettled.sum()
        self._judged, self._unsettled, *rest = _fetch(
            [yardstick.judged, unsettled, *yardstick.floors.values(), *summaries], own.device
        )
        count = len(yardstick.floors)
        self._measures = [
            {
                "kind": kind,
                **dict(zip(("floor", "own", "zeros", "constant"), map(_finite, rest[at::count]), strict=True)),
            }
            for at, kind in enumerate(yardstick.floors)
        ]

    def read(self, output: Tensor) -> Figures:
        yardstick, own = self._yardstick, self._own
        errors = yardstick.errors(output)
        differing, worst, *summaries = _fetch(
            [count_nonzero(bits_differ(output, own)), errors.max(), *yardstick.summarise(output, errors)], own.device
        )
        return {
            "name": self._name,
            "rule": self._rule,
            "kind": yardstick.kind,
            "elements": own.numel(),
            "judged": min(round(self._judged), own.numel()),
            "unsettled": min(round(self._unsettled), own.numel()),
            "differing": min(round(differing), own.numel()),
            "measures": [
                {**each, "error": _finite(found)} for each, found in zip(self._measures, summaries, strict=True)
            ],
            "worst": self._element(output, int(errors.argmax())) if worst > 0 else None,
        }

    def _element(self, output: Tensor, flat: int) -> Figures:
        index: list[int] = []
        for size in reversed(output.shape):
            flat, at = divmod(flat, size)
            index.insert(0, at)
        scale = self._yardstick.scale
        return {
            "index": index,
            "got": _value(output, index),
            "truth": _value(self._yardstick.truth, index),
            "reference": _value(self._own, index),
            "scale": None if scale is None else _finite(float(scale[tuple(index)])),
        }
