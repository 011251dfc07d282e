"""Finds the reader of a problem."""

import pkgutil
from collections.abc import Mapping
from typing import cast

from ..errors import UsageError
from ..pinned import PinnedFiles
from ..python_arm import CodeSpec, import_pinned
from .blame import blamed
from .problem import Problem, Source

# Each is given a Source, and returns None for a format that is not its own. The last takes any Python file.
READERS = [
    ".formats.definition:read_definition",
    ".formats.kernelbench:read_kernelbench",
    ".ggml.problem:read_ggml",
    ".problem.plain:read_plain",
]


def load_problem(spec: Mapping[str, object], files: PinnedFiles) -> Problem:
    name = str(spec["name"])
    with blamed(f"importing {name}"):
        module = import_pinned(cast(CodeSpec, spec), files)
    source = Source(name, spec, files, module, cast("Mapping[str, object]", spec["sizes"]))
    for reader in READERS:
        with blamed(f"reading {name}"):
            problem: Problem | None = pkgutil.resolve_name(f"lanegate_torch{reader}")(source)
        if problem is not None:
            return problem
    raise UsageError(f"{name} is no problem that Lanegate can read")
