"""Memory with nothing readable on either side, so that a read past its ends is a crash."""

import ctypes
import mmap
import weakref

import torch

from .errors import UsageError

# A whole number of pages on every system and card.
FENCE_BYTES = 2 << 20
PROT_NONE = 0
DRIVER = "libcuda.so.1"
CUDA_PINNED, CUDA_ON_DEVICE, CUDA_READ_WRITE = 1, 1, 3


def can_fence(device: torch.device) -> bool:
    return device.type == "cpu" or (device.type == "cuda" and torch.version.hip is None)


def fenced(size: int, side: str, device: torch.device) -> torch.Tensor:
    """Bytes that touch the fence `before` or `after` them."""
    usable = max(1, -(-size // FENCE_BYTES)) * FENCE_BYTES
    whole = _on_host(usable) if device.type == "cpu" else torch.as_tensor(_CudaPages(usable), device=device)
    return whole[:size] if side == "before" else whole[usable - size :]


def _on_host(usable: int) -> torch.Tensor:
    pages = mmap.mmap(-1, usable + 2 * FENCE_BYTES)
    whole = torch.frombuffer(pages, dtype=torch.uint8, offset=FENCE_BYTES, count=usable)
    for fence in (whole.data_ptr() - FENCE_BYTES, whole.data_ptr() + usable):
        if ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence), ctypes.c_size_t(FENCE_BYTES), PROT_NONE) != 0:
            raise UsageError("the system would not protect a page")
    return whole


def _cuda(function: str, *arguments: object) -> None:
    words = (ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments)
    if result := getattr(ctypes.CDLL(DRIVER), function)(*words):
        raise UsageError(f"CUDA's {function} failed with error {result}")


class _CudaPages:
    """The middle of a reserved range of addresses, on the one card in view."""

    def __init__(self, usable: int) -> None:
        reserved, base, handle = usable + 2 * FENCE_BYTES, ctypes.c_uint64(), ctypes.c_uint64()
        _cuda("cuMemAddressReserve", ctypes.byref(base), reserved, FENCE_BYTES, 0, 0)
        start = base.value + FENCE_BYTES
        _cuda("cuMemCreate", ctypes.byref(handle), usable, (ctypes.c_int * 8)(CUDA_PINNED, 0, CUDA_ON_DEVICE), 0)
        _cuda("cuMemMap", start, usable, 0, handle, 0)
        _cuda("cuMemRelease", handle)
        _cuda("cuMemSetAccess", start, usable, (ctypes.c_int * 3)(CUDA_ON_DEVICE, 0, CUDA_READ_WRITE), 1)
        # Unchecked, since every call fails once a kernel has hit a fence.
        weakref.finalize(self, ctypes.CDLL(DRIVER).cuMemUnmap, ctypes.c_uint64(start), ctypes.c_uint64(usable))
        self.__cuda_array_interface__ = {"shape": (usable,), "typestr": "|u1", "data": (start, False), "version": 2}
