"""Measures how far a kernel's outputs lie from the truth. `src/accuracy/judge.ts` turns the figures into a verdict."""

from .families import AS_GIVEN, families, varied_inputs, vary
from .options import Figures, Inputs, Options, Outputs, Rule, Run
from .oracle import Oracle
from .switches import default_switches, read_switches, set_switches

__all__ = [
    "AS_GIVEN",
    "Figures",
    "Inputs",
    "Options",
    "Oracle",
    "Outputs",
    "Rule",
    "Run",
    "default_switches",
    "families",
    "read_switches",
    "set_switches",
    "varied_inputs",
    "vary",
]
