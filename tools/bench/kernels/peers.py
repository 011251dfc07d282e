"""Serves the peers to peer-process.ts, one JSON line each way. Given a case as its argument, it only compiles."""

import json
import os
import sys
from importlib import metadata, util
from pathlib import Path

import torch
import torch._inductor.config
from timing import Arm, Timer, fastest_timer
from torch_arms import torch_arms
from workload import Call, Case, load_calls, placeholder_calls, read


def arms_of(case: Case, calls: list[Call]) -> list[Arm]:
    if case.threads is not None:
        torch.set_num_threads(case.threads)
        # Only as a setting is the count part of the key of the compiler's cache, whose code has it built in.
        torch._inductor.config.cpp.threads = case.threads
        return list(torch_arms(case, calls))
    from triton_arms import triton_arms

    return [*torch_arms(case, calls), *triton_arms(case, calls)]


def precompile(case: Case) -> None:
    calls = placeholder_calls(case)
    if case.threads is None:
        from triton_arms import candidates, launch_modes

        calls = calls[:1]
        arms = [*torch_arms(case, calls), *(arm for mode in launch_modes() for arm in candidates(case, calls, mode))]
    else:
        arms = arms_of(case, calls)
    for arm in arms:
        arm.cycle()


def prepare(case: Case, folder: Path, timers: dict[str, Timer]) -> list[dict[str, object]]:
    timers.clear()
    arms = arms_of(case, load_calls(case, folder))
    expected = read(folder / "expected", torch.bfloat16).to(case.device)
    for arm in arms:
        timer = timers[arm.name + ("+dependent" if arm.dependent else "")] = fastest_timer(arm)
        torch.testing.assert_close(timer.outputs[-1].flatten(), expected, rtol=0.02, atol=0.04)
    return [{"name": arm.name, "dependent": arm.dependent, "detail": arm.detail} for arm in arms]


def serve() -> None:
    # Compilers print.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    timers: dict[str, Timer] = {}
    for line in sys.stdin:
        request = json.loads(line)
        reply: object
        if request["do"] == "prepare":
            reply = prepare(Case(**request["case"]), Path(request["dir"]), timers)
        elif request["do"] == "time":
            reply = timers[request["arm"]].warm_then_time_ms(request["cycles"])
        else:
            triton = f", Triton {metadata.version('triton')}" if util.find_spec("triton") else ""
            reply = f"PyTorch {torch.__version__}{triton}"
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    if len(sys.argv) > 1:
        precompile(Case(**json.loads(sys.argv[1])))
    else:
        serve()
