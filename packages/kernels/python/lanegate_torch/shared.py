"""Memory that the judge shares with one arm. It holds that arm's inputs and outputs, and nothing else."""

import ctypes
import mmap
import os
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from types import SimpleNamespace
from typing import TypedDict

import torch

LAZY_PEER_ACCESS = 1
CLOSE_ON_EXEC = 1
RELEASED_BYTES = 1 << 28


class Address(TypedDict):
    """A CUDA handle in hex, or a path."""

    on_card: bool
    at: str
    bytes: int


class _Handle(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_ubyte * 64),)


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _cuda(function: str, *arguments: object) -> None:
    if status := getattr(_driver(), function)(*arguments):
        raise OSError(f"{function} gave the status {status}")


def _on_card(pointer: ctypes.c_uint64, count: int) -> torch.Tensor:
    interface = {"shape": (count,), "typestr": "|u1", "data": (pointer.value, False), "version": 2}
    return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")


class Shared:
    """PyTorch's own sharing would expose a whole block of its allocator, where the expected values may lie."""

    address: Address
    data: torch.Tensor

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._pages: mmap.mmap | None = None

    @staticmethod
    def create(count: int, device: torch.device, *, on_card: bool) -> "Shared":
        """In the host's memory where the card's cannot be shared."""
        shared = Shared()
        if on_card and device.type == "cuda":
            with suppress(OSError):
                shared._allocate(count)
                return shared
            shared.close()
        shared._make_file(count)
        return shared

    @staticmethod
    def join(address: Address) -> "Shared":
        shared = Shared()
        if address["on_card"]:
            pointer, handle = ctypes.c_uint64(), _Handle.from_buffer_copy(bytes.fromhex(address["at"]))
            _cuda("cuIpcOpenMemHandle_v2", ctypes.byref(pointer), handle, LAZY_PEER_ACCESS)
            shared._cleanup.callback(_cuda, "cuIpcCloseMemHandle", pointer)
            shared.address, shared.data = address, _on_card(pointer, address["bytes"])
        else:
            shared._map(address)
        return shared

    def _allocate(self, count: int) -> None:
        pointer, handle = ctypes.c_uint64(), _Handle()
        _cuda("cuMemAlloc_v2", ctypes.byref(pointer), ctypes.c_size_t(count))
        self._cleanup.callback(_cuda, "cuMemFree_v2", pointer)
        _cuda("cuIpcGetMemHandle", ctypes.byref(handle), pointer)
        self.address = Address(on_card=True, at=bytes(handle).hex(), bytes=count)
        self.data = _on_card(pointer, count).zero_()

    def _make_file(self, count: int) -> None:
        if sys.platform == "linux":
            # It has no name, so a killed worker leaves nothing. conda's Python lacks os.memfd_create.
            descriptor = ctypes.CDLL(None).memfd_create(b"lanegate", CLOSE_ON_EXEC)
            path = f"/proc/{os.getpid()}/fd/{descriptor}"
        else:
            descriptor, path = tempfile.mkstemp(prefix="lanegate-")
            self._cleanup.callback(os.unlink, path)
        self._cleanup.callback(os.close, descriptor)
        os.ftruncate(descriptor, count)
        self._map(Address(on_card=False, at=path, bytes=count))

    def _map(self, address: Address) -> None:
        with open(address["at"], "r+b") as file:
            self._pages = mmap.mmap(file.fileno(), 0)
        self.address, self.data = address, torch.frombuffer(self._pages, dtype=torch.uint8)

    def at(self, offset: int, count: int) -> torch.Tensor:
        return self.data.narrow(0, offset, count)

    def release(self, offset: int, count: int) -> None:
        """Gives the host's pages of a large tensor back, once it has been read."""
        if self._pages is not None and count > RELEASED_BYTES:
            with suppress(OSError, AttributeError):
                self._pages.madvise(mmap.MADV_REMOVE, offset, count)

    def close(self) -> None:
        self._cleanup.close()
