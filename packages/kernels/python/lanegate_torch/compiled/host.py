"""A function in a shared library: C, C++, or CUDA that nvcc built."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial

from ..errors import UsageError
from .cuda import current_stream
from .runtime import reporting
from .slots import Value, addresses, extents
from .spec import CaseCall, CompiledSpec


class HostRuntime:
    memory = None

    def __init__(self, spec: CompiledSpec, library: ctypes.CDLL) -> None:
        self._direct: Callable[..., None] | None = None
        if spec["symbol"] is None:
            self._call = reporting(library, "lanegate_call", spec["entry"])
        elif hasattr(library, spec["symbol"]):
            function = self._direct = library[spec["symbol"]]
            function.restype = None
        else:
            raise UsageError(f'the library exports no function {spec["entry"]}; a C++ one needs extern "C"')

    def prepare(self, call: CaseCall, values: Sequence[Value]) -> Callable[[], None]:
        if self._direct is not None:
            return partial(self._direct, *values)
        slots, run = addresses(values), self._call
        streams = [at for at, argument in enumerate(call["args"]) if "stream" in argument]
        if call["geometry"] is None and not streams:
            return partial(run, slots, None, None)
        geometry = call["geometry"] and (ctypes.c_uint * 7)(*extents(call["geometry"]))
        stream = ctypes.c_void_p()
        for at in streams:
            slots[at] = ctypes.addressof(stream)

        def run_on_stream() -> None:
            stream.value = current_stream()
            run(slots, geometry, stream)

        return run_on_stream
