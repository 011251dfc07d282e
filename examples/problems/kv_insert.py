"""Writes new keys and values into a paged cache, in place. A slot of -1 marks a padding token."""

import torch
from torch import Tensor

cases = [dict(tokens=9, blocks=12, heads=2, d=64)]
in_place = ["k_cache", "v_cache"]
accuracy = "exact"

BLOCK = 16


def inputs(tokens: int, blocks: int, heads: int, d: int) -> dict[str, object]:
    slots = torch.randperm(blocks * BLOCK - 1)[:tokens]
    slots[tokens // 2] = -1
    k, v = (torch.randn(tokens, heads, d).bfloat16() for _ in range(2))
    k_cache, v_cache = (torch.randn(blocks, BLOCK, heads, d).bfloat16() for _ in range(2))
    return dict(k=k, v=v, k_cache=k_cache, v_cache=v_cache, slots=slots)


def reference(k: Tensor, v: Tensor, k_cache: Tensor, v_cache: Tensor, slots: Tensor) -> None:
    real = slots >= 0
    for new, cache in ((k, k_cache), (v, v_cache)):
        cache[slots[real] // BLOCK, slots[real] % BLOCK] = new[real]


def right_a_token_at_a_time(k: Tensor, v: Tensor, k_cache: Tensor, v_cache: Tensor, slots: Tensor) -> None:
    for token, slot in enumerate(slots.tolist()):
        if slot >= 0:
            k_cache.flatten(0, 1)[slot], v_cache.flatten(0, 1)[slot] = k[token], v[token]


def wrong_writes_padding_tokens(k: Tensor, v: Tensor, k_cache: Tensor, v_cache: Tensor, slots: Tensor) -> None:
    k_cache.flatten(0, 1)[slots], v_cache.flatten(0, 1)[slots] = k, v


def wrong_through_fp16(k: Tensor, v: Tensor, k_cache: Tensor, v_cache: Tensor, slots: Tensor) -> None:
    reference(k.half().bfloat16(), v.half().bfloat16(), k_cache, v_cache, slots)


def wrong_skips_the_last_token(k: Tensor, v: Tensor, k_cache: Tensor, v_cache: Tensor, slots: Tensor) -> None:
    reference(k[:-1], v[:-1], k_cache, v_cache, slots[:-1])
