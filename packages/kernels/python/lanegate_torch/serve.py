"""Answers the requests of `src/protocol/messages.ts` until the input ends."""

import ctypes
import faulthandler
import gc
import os
import runpy
import signal
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, cast

from .errors import Misfit, UsageError, as_misfit, explain
from .frames import Payloads, read_frames, write_frame
from .ggml.backend import list_ggml_devices
from .host import list_cpus
from .libraries import mapped_files
from .locate import locate
from .threads import threads_rest

if TYPE_CHECKING:
    from .session import Session

REPLY_DESCRIPTOR = 3
SETTLE_STEP_SECONDS = 0.0005
SETTLE_STEPS = 500
_LIBC = ctypes.CDLL(None)


def serve() -> None:
    faulthandler.enable()
    # The arm, and whatever it starts, can reach neither stream.
    os.set_inheritable(REPLY_DESCRIPTOR, False)
    with open(os.dup(0), "rb") as requests, open(REPLY_DESCRIPTOR, "wb") as replies, open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
        for header, payload in read_frames(requests):
            payloads = Payloads(payload)
            reply = _answer(cast("dict[str, list[dict[str, object]]]", header)["steps"], payloads)
            _flush_prints()
            _let_threads_settle()
            write_frame(replies, reply, payloads.given)


@cache
def _session() -> "Session":
    """PyTorch takes seconds to import, and most questions are answered without it."""
    from .session import Session

    # A full collection would else walk all of PyTorch's objects, for a tenth of a second.
    gc.freeze()
    return Session()


def _is_cpu_build() -> bool:
    spec = find_spec("torch")
    facts = runpy.run_path(str(Path(str(spec and spec.origin)).with_name("version.py")))
    return all(facts.get(name, "unknown") is None for name in ("cuda", "hip", "xpu"))


def _perform(step: dict[str, object], payloads: Payloads) -> object:
    question = step.get("question")
    if question == "maps":
        return {"answer": mapped_files()}
    if question is not None and find_spec("torch") is None:
        raise UsageError("it has no PyTorch. Name your interpreter with torch.python, --python or $LANEGATE_PYTHON")
    if question == {"devices": "cpu"} or (question == {"devices": None} and _is_cpu_build()):
        return {"answer": list_cpus()}
    if isinstance(question, dict) and "locate" in question:
        return {"answer": locate(**question["locate"])}
    if isinstance(question, dict) and "ggml" in question:
        return {"answer": list_ggml_devices(question["ggml"])}
    if isinstance(question, dict) and "environment" in question:
        # A worker that was started ahead learns its card only now. Drivers read these when they are first used.
        os.environ.update(question["environment"])
        _session()
        return {"answer": None}
    return _session().perform(step, payloads)


def _answer(steps: list[dict[str, object]], payloads: Payloads) -> dict[str, object]:
    results: list[object] = []
    # A hung worker is stopped with SIGTERM, and then shows where it hung.
    faulthandler.register(signal.SIGTERM, chain=True)
    try:
        for step in steps:
            results.append(_perform(step, payloads))
    except (Exception, SystemExit) as error:
        told = as_misfit(error)
        return {"results": results, "error": explain(told), "misfit": told.kind if isinstance(told, Misfit) else None}
    finally:
        faulthandler.unregister(signal.SIGTERM)
    return {"results": results}


def _flush_prints() -> None:
    """Python's and C's, so that what an arm printed is seen before the reply, and is not lost in a later crash."""
    sys.stdout.flush()
    _LIBC.fflush(None)


def _let_threads_settle() -> None:
    """OpenMP's threads spin for a while after their work, and would do so while the other arm is timed."""
    if _session.cache_info().currsize and _session().is_on_host:
        threads_rest(SETTLE_STEP_SECONDS, SETTLE_STEPS)
