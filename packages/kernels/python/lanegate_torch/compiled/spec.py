"""What `src/arms/compiled/prepare.ts` sends."""

from typing import Literal, TypedDict

from ..pinned import PinnedFile


class Argument(TypedDict, total=False):
    """One key, or `dtype` with `value`."""

    tensor: str | None
    dtype: str
    value: str
    scratch_bytes: int
    local_bytes: int
    queue: Literal["object", "pointer"]
    stream: bool


class Geometry(TypedDict):
    grid: list[int]
    block: list[int]
    shared_bytes: int


class CaseCall(TypedDict):
    args: list[Argument]
    geometry: Geometry | None


class CompiledSpec(TypedDict):
    runtime: Literal["host", "cuda", "opencl", "sycl"]
    entry: str
    # Its name in the binary, or None if the way in is `lanegate_call`.
    symbol: str | None
    # A library that its owner built stays where its dependencies are. Anything else comes with the request.
    files: dict[str, PinnedFile]
    # Which of OpenCL's devices it was compiled for.
    device: dict[str, str | None]
    cases: list[CaseCall]
