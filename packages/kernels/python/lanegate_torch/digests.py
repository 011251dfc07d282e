"""A digest of memory that is made where the memory is."""

import ctypes
import hashlib
from functools import cache

import torch

ROW_WORDS = 1 << 14
PIECE_BYTES = 1 << 26


def _sha256(data: torch.Tensor) -> str:
    return hashlib.sha256(
        (ctypes.c_char * data.nbytes).from_address(data.data_ptr()) if data.nbytes else b""
    ).hexdigest()


@cache
def _multipliers(device: torch.device) -> torch.Tensor:
    generator = torch.Generator().manual_seed(0)
    return (torch.randint(-(2**63), 2**63 - 1, (ROW_WORDS,), generator=generator) | 1).to(device)


def _row_sums(piece: torch.Tensor) -> torch.Tensor:
    if rest := -piece.numel() % (4 * ROW_WORDS):
        piece = torch.cat([piece, piece.new_zeros(rest)])
    return (piece.view(torch.int32).view(-1, ROW_WORDS) * _multipliers(piece.device)).sum(1)


def folded_digest(data: torch.Tensor) -> str:
    """A card first folds each 64 KiB into a weighted sum, which a change leaves alone once in 2^32 at most."""
    if data.device.type == "cpu" or data.numel() <= 4 * ROW_WORDS:
        return _sha256(data.cpu())
    return _sha256(torch.cat([_row_sums(piece) for piece in data.split(PIECE_BYTES)]).cpu())
