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


class Prepared:
    """A case's arms, each with a timer for every placement of the inputs."""

    def __init__(self, case: Case, folder: Path) -> None:
        # A graph holds only addresses, so the tensors are kept here.
        self.placements = [load_calls(case, folder) for _ in range(case.placements)]
        calls = list(self.placements[0])
        self.arms = arms_of(case, calls)
        self.timers: list[list[Timer]] = [[] for _ in self.arms]
        expected = read(folder / "expected", torch.bfloat16).to(case.device)
        for placement in self.placements:
            # The arms read this list each time that they run.
            calls[:] = placement
            for arm, timers in zip(self.arms, self.timers, strict=True):
                timers.append(fastest_timer(arm))
                torch.testing.assert_close(timers[-1].outputs[-1].flatten(), expected, rtol=0.02, atol=0.04)


def serve() -> None:
    # Compilers print.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    prepared: Prepared | None = None
    for line in sys.stdin:
        request = json.loads(line)
        reply: object
        if request["do"] == "prepare":
            del prepared
            prepared = Prepared(Case(**request["case"]), Path(request["dir"]))
            reply = [{"name": arm.name, "dependent": arm.dependent, "detail": arm.detail} for arm in prepared.arms]
        elif request["do"] == "time" and prepared:
            reply = prepared.timers[request["arm"]][request["placement"]].warm_then_time_ms(request["cycles"])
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
