from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from torch import Tensor

Inputs = dict[str, object]
Outputs = dict[str, Tensor]
Run = Callable[[Inputs], Outputs]
"""A reference or a kernel. An input that it updates in place is among its outputs."""
Figures = dict[str, object]
"""As `src/accuracy/figures.ts` reads them."""
Rule = Literal["rounding", "exact", "allclose"]


@dataclass(frozen=True)
class Options:
    seed: int = 0
    rule: Rule = "rounding"
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """For the outputs that do not follow `rule`."""
    fixed: frozenset[str] = frozenset()
    """Inputs that no family varies."""
    constants: frozenset[str] = frozenset()
    """Inputs that are neither varied nor copied."""
    in_place: frozenset[str] = frozenset()
    """Inputs that the reference overwrites."""
    atol: float | None = None
    rtol: float | None = None

    def rule_of(self, output: str) -> Rule:
        return self.rules.get(output, self.rule)
