"""Each op: its sizes, its inputs, its plain meaning, and its node in a ggml graph. Sizes are named as in
llama.cpp's test-backend-ops, and tensors lie as they do in a model."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch

from ..errors import UsageError
from .allowance import Allowance
from .blocks import Blocks
from .library import Ggml

Sizes = Mapping[str, int]
Tensors = Mapping[str, torch.Tensor]
Nodes = Mapping[str, int]

WEIGHT_SIZE = 0.02
# Older builds want this many rows of the mask, or a multiple.
MASK_ROWS = 64
FLOAT32_SUMS = 10


@dataclass(frozen=True)
class Op:
    cases: list[dict[str, object]]
    inputs: Callable[[Sizes, Blocks], dict[str, torch.Tensor]]
    reference: Callable[[Sizes, Tensors, Allowance], torch.Tensor]
    node: Callable[[Ggml, int, Sizes, Nodes], int]
    flops: Callable[[Sizes], float]
    # Where it does not read all of its inputs.
    bytes_moved: Callable[[Sizes, Blocks], float] | None = None
    weights: tuple[str, ...] = ()
    leave_alone: tuple[str, ...] = ()


def _mul_mat_id_inputs(s: Sizes, blocks: Blocks) -> dict[str, torch.Tensor]:
    if s["n_used"] > s["n_mats"]:
        raise UsageError(f"n_used is {s['n_used']}, and there are only {s['n_mats']} experts (n_mats)")
    return {
        "w": blocks.random([s["n_mats"], s["m"], s["k"]], WEIGHT_SIZE),
        "x": torch.randn(s["n"], 1, s["k"]),
        "ids": torch.rand(s["n"], s["n_mats"]).argsort()[:, : s["n_used"]].int(),
    }


def _mul_mat_id(s: Sizes, t: Tensors, allowance: Allowance) -> torch.Tensor:
    out = t["x"].new_empty(s["n"], s["n_used"], s["m"])
    for expert in t["ids"].unique().tolist():
        tokens, slots = (t["ids"] == expert).nonzero(as_tuple=True)
        out[tokens, slots] = allowance.product(t["x"][tokens, 0], t["w"][expert])
    return out


def _mul_mat_id_bytes(s: Sizes, blocks: Blocks) -> float:
    """At the least: tokens may share their experts."""
    row = s["k"] // blocks.type.block_values * blocks.type.block_bytes
    return s["n_used"] * s["m"] * row + 4 * s["n"] * (s["k"] + s["n_used"] * s["m"])


def _attention_inputs(s: Sizes, blocks: Blocks) -> dict[str, torch.Tensor]:
    if s["nh"] % s["nh_kv"] or s["nb"] > s["kv"]:
        raise UsageError("nh must be a multiple of nh_kv, and nb at most kv")
    rows = math.ceil(s["nb"] / MASK_ROWS) * MASK_ROWS
    cache = [s["kv"], s["nh_kv"], s["hs"]]
    return {
        "q": torch.randn(s["nb"], s["nh"], s["hs"]),
        "k": blocks.random(cache, 1),
        "v": blocks.random(cache, 1),
        "mask": torch.full([rows, s["kv"]], -math.inf).triu(s["kv"] - s["nb"] + 1).half(),
    }


def _attention(s: Sizes, t: Tensors, allowance: Allowance) -> torch.Tensor:
    """The heads that share a head of the cache are taken as more queries."""
    q = t["q"].view(s["nb"], s["nh_kv"], -1, s["hs"]).transpose(0, 1).flatten(1, 2)
    k, v = (allowance.blocks.values(t[name]).transpose(0, 1) for name in "kv")
    mask = t["mask"][: s["nb"]].float().repeat_interleave(s["nh"] // s["nh_kv"], 0)
    return allowance.attention(q, k, v, mask).view(s["nh_kv"], s["nb"], -1).transpose(0, 1).reshape(t["q"].shape)


def _attention_node(ggml: Ggml, context: int, s: Sizes, nodes: Nodes) -> int:
    q, k, v = (ggml.permute(context, nodes[name], 0, 2, 1, 3) for name in "qkv")
    node = ggml.flash_attn_ext(context, q, k, v, nodes["mask"], 1 / math.sqrt(s["hs"]), 0, 0)
    ggml.flash_attn_ext_set_prec(node, FLOAT32_SUMS)
    return node


def _cases(shared: dict[str, object], name: str, *values: int) -> list[dict[str, object]]:
    """One for a token that is decoded, and one for a batch."""
    return [{**shared, name: value} for value in values]


OPS = {
    "MUL_MAT": Op(
        cases=_cases({"type": "q4_K", "m": 4096, "k": 4096}, "n", 1, 16),
        inputs=lambda s, blocks: {"w": blocks.random([s["m"], s["k"]], WEIGHT_SIZE), "x": torch.randn(s["n"], s["k"])},
        reference=lambda _, t, allowance: allowance.product(t["x"], t["w"]),
        node=lambda ggml, context, _, nodes: ggml.mul_mat(context, nodes["w"], nodes["x"]),
        flops=lambda s: 2 * s["m"] * s["n"] * s["k"],
        weights=("w",),
    ),
    "MUL_MAT_ID": Op(
        cases=_cases({"type": "q4_K", "m": 768, "k": 2048, "n_mats": 32, "n_used": 4}, "n", 1, 16),
        inputs=_mul_mat_id_inputs,
        reference=_mul_mat_id,
        node=lambda ggml, context, _, nodes: ggml.mul_mat_id(context, nodes["w"], nodes["x"], nodes["ids"]),
        flops=lambda s: 2 * s["m"] * s["n"] * s["k"] * s["n_used"],
        bytes_moved=_mul_mat_id_bytes,
        weights=("w",),
    ),
    "RMS_NORM": Op(
        cases=_cases({"k": 4096, "eps": 1e-6}, "n", 1, 64),
        inputs=lambda s, _: {"x": torch.randn(s["n"], s["k"])},
        reference=lambda s, t, _: t["x"] * (t["x"].square().mean(-1, keepdim=True) + s["eps"]).rsqrt(),
        node=lambda ggml, context, s, nodes: ggml.rms_norm(context, nodes["x"], s["eps"]),
        flops=lambda s: 3 * s["n"] * s["k"],
    ),
    "FLASH_ATTN_EXT": Op(
        cases=_cases({"type": "f16", "hs": 128, "nh": 32, "nh_kv": 8, "kv": 1024}, "nb", 1, 8),
        inputs=_attention_inputs,
        reference=_attention,
        node=_attention_node,
        flops=lambda s: 4 * s["nb"] * s["nh"] * s["hs"] * (s["kv"] - s["nb"] / 2),
        leave_alone=("mask",),
    ),
}
