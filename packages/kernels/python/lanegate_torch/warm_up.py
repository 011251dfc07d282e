"""What a worker can do while it waits for an arm that is still being edited."""

import pkgutil
from contextlib import suppress

import torch

from .devices import synchronize

# Triton hashes its own installation before its first compilation. Releases keep that function in either place.
TRITON_KEYS = ("triton.runtime.cache:triton_key", "triton.compiler.compiler:triton_key")


def warm_up(device: torch.device) -> None:
    """Starts the libraries that a first call would wait for. One that is not there is no fault."""
    if device.type == "cpu":
        return
    square = torch.ones(64, 64, dtype=torch.bfloat16, device=device)
    (square @ square).sum()
    synchronize(device)
    for name in ("triton.runtime:driver.active.get_current_target", *TRITON_KEYS):
        with suppress(Exception):
            pkgutil.resolve_name(name)()
