"""One backend of a build, such as its CPU or Vulkan code, and the devices that it sees. It needs no PyTorch."""

import ctypes
from itertools import count, takewhile
from typing import TypedDict

from ..errors import UsageError
from ..libraries import open_path
from .library import Ggml, function_at


class BuildSpec(TypedDict):
    """As `src/arms/ggml/build.ts` finds it."""

    base: str
    backend: str
    # Several where the build has the CPU's code once for each generation of processors.
    libraries: list[str]


class Card(TypedDict):
    """As the control's build lists it."""

    index: int
    name: str
    pci: str | None


class _Properties(ctypes.Structure):
    """The start of `ggml_backend_dev_props`, and room for the rest."""

    _fields_ = (("texts_and_sizes", ctypes.c_uint64 * 4), ("type", ctypes.c_int), ("id", ctypes.c_uint64 * 32))


def _score(library: ctypes.CDLL) -> int:
    return int(library.ggml_backend_score()) if hasattr(library, "ggml_backend_score") else 1


class Backend:
    """libggml itself is left out: it would start every backend, and look for them in other builds' folders too."""

    def __init__(self, build: BuildSpec) -> None:
        # First and by its path, so that the backend gets this one, wherever its own search path points.
        self.ggml = ggml = Ggml(build["base"])
        self.name = build["backend"]
        library = max(map(open_path, build["libraries"]), key=_score)
        starts = [
            name for name in ("ggml_backend_init", f"ggml_backend_{self._prefix()}_reg") if hasattr(library, name)
        ]
        if not starts or _score(library) == 0:
            raise UsageError(f"{build['libraries'][0]} is no ggml backend that this machine can run")
        self._registry = function_at(ctypes.cast(library[starts[0]], ctypes.c_void_p).value or 0, "p:")()
        found = ggml.backend_reg_dev_count(self._registry) if self._registry else 0
        self.devices = [ggml.backend_reg_dev_get(self._registry, index) for index in range(found)]

    def _prefix(self) -> str:
        return {"vulkan": "vk", "hip": "cuda", "musa": "cuda"}.get(self.name, self.name)

    def describe(self, device: int) -> dict[str, str | None]:
        properties = _Properties()
        self.ggml.backend_dev_get_props(device, ctypes.addressof(properties))
        # Older builds have four flags where newer ones have the address of the text.
        has_id = properties.id[0] & ~0x01010101 != 0
        pci = ctypes.string_at(properties.id[0]).decode().lower() if has_id else None
        return {"name": self.ggml.text("backend_dev_description", device), "pci": pci}

    def find(self, card: Card) -> int:
        """Two backends may count the cards differently, and not all tell an address."""
        found = [(self.describe(device), device) for device in self.devices]
        by_address = [device for facts, device in found if card["pci"] and facts["pci"] == card["pci"]]
        by_place = [device for facts, device in found[card["index"] :][:1] if not (card["pci"] and facts["pci"])]
        for device in self.devices if self.name == "cpu" else (*by_address, *by_place):
            return device
        raise UsageError(f"the {self.name} backend of this build does not see {card['name']}")

    def extra(self, name: str, signature: str, *arguments: object) -> int | None:
        """Calls a function that only some backends have."""
        address = self.ggml.backend_reg_get_proc_address(self._registry, f"ggml_{name}".encode())
        return function_at(address, signature)(*arguments) if address else None

    def start(self, device: int, threads: int) -> int:
        """With a pool of threads that lasts, as in llama.cpp."""
        stream = self.ggml.backend_dev_init(device, None)
        if not stream:
            raise UsageError(f"the {self.name} backend cannot start {self.describe(device)['name']}")
        self.extra("backend_set_n_threads", "v:pi", stream, threads)
        settings = ctypes.create_string_buffer(4096)
        self.ggml.threadpool_params_init(settings, threads)
        if pool := self.extra("threadpool_new", "p:p", settings):
            self.extra("backend_cpu_set_threadpool", "v:pp", stream, pool)
        return stream

    def repacking_buffer_types(self, device: int) -> list[int]:
        """Those in which llama.cpp prefers to keep weights, laid out for faster kernels."""
        listed = ctypes.cast(
            self.extra("backend_dev_get_extra_bufts", "p:p", device) or 0, ctypes.POINTER(ctypes.c_void_p)
        )
        return list(takewhile(bool, (listed[at] for at in count()))) if listed else []


def list_ggml_devices(build: BuildSpec) -> list[dict[str, str | None]]:
    backend = Backend(build)
    return [backend.describe(device) for device in backend.devices]
