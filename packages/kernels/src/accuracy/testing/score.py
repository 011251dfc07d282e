"""Prints the figures of every `right_*` and `wrong_*` kernel in some problem files, one kernel a line.

All run in this process, through the worker's own reader and oracle, which saves starting PyTorch for each kernel.
Usage: score.py DEVICE FILE...
"""

import hashlib
import json
import sys
from copy import copy
from dataclasses import replace
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[3] / "python"))

from lanegate_torch.accuracy import Oracle
from lanegate_torch.problem.case import OpenCase
from lanegate_torch.problem.reference import ReferenceArm
from lanegate_torch.problem.rules import Terms, options_of

TERMS = Terms(seed=0, accuracy={}, atol=None, rtol=None)


def score(path: Path, device: torch.device) -> None:
    code, name = path.read_bytes(), f"scored_{path.stem}"
    pinned = {"path": str(path), "sha256": hashlib.sha256(code).hexdigest(), "code": [0, len(code)]}
    spec = {"files": {name: pinned}, "root": str(path.parent), "module": name, "entry": str(path), "sizes": {}}
    arm = ReferenceArm({**spec, "name": path.name}, code, device)
    kernels = {key: each for key, each in vars(sys.modules[name]).items() if key.startswith(("right_", "wrong_"))}
    found: dict[str, dict[str, list[object]]] = {key: {} for key in kernels}
    for index in range(len(arm.problem.cases)):
        case = OpenCase(arm, index, TERMS["seed"], device)
        ours = options_of(case, TERMS)
        allclose = replace(ours, rule="allclose", rules={})
        for rule, options in dict(ours=ours, by_dtype=allclose, loose=replace(allclose, atol=1e-2, rtol=1e-2)).items():
            oracle = Oracle(case.run, dict(case.first.tensors), options)
            for key, kernel in kernels.items():
                rival = copy(case)
                rival._function = kernel
                found[key].setdefault(rule, []).append(oracle.check(rival.run))
    for key, rules in found.items():
        print(json.dumps({"problem": path.stem, "kernel": key, "rules": rules}, allow_nan=False))


torch.set_grad_enabled(False)
for file in sys.argv[2:]:
    score(Path(file).resolve(), torch.device(sys.argv[1]))
