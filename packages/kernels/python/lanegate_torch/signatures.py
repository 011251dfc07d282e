"""Refuses a function that cannot be called with the operation's inputs, from its source alone."""

import ast
from pathlib import Path
from typing import TypedDict

from .arguments import ANY_KEYWORD, Argument, Offer, Parameter, arguments_for
from .errors import Misfit


class Call(TypedDict):
    args: list[Argument] | None
    kwargs: dict[str, Argument]
    # For each case, the fields of an Offer.
    offers: list[tuple[list[str], list[str], list[str], list[str]]]


def setup_names(function: str) -> list[str]:
    """`gemv_setup` for `gemv`, or else the file's `setup`, which the reference never has."""
    return [f"{function}_setup", f"setup_{function}", *([] if function == "reference" else ["setup"])]


def _parameters(found: ast.arguments) -> list[Parameter]:
    def parameter(one: ast.arg, required: bool, keyword_only: bool) -> Parameter:
        return Parameter(one.arg, required, keyword_only, ast.unparse(one.annotation) if one.annotation else "")

    positional = [*found.posonlyargs, *found.args]
    return [
        *(parameter(one, at < len(positional) - len(found.defaults), False) for at, one in enumerate(positional)),
        *(parameter(one, value is None, True) for one, value in zip(found.kwonlyargs, found.kw_defaults, strict=True)),
        *([Parameter(ANY_KEYWORD, False, True, "")] if found.kwarg else []),
    ]


def require_fit(path: Path, function: str, call: Call) -> None:
    """It would else show only when the candidate is loaded, and the packet spent. In doubt it says nothing."""
    tree = ast.parse(path.read_bytes())
    bound = [getattr(node, "name", None) or getattr(node, "id", None) for node in ast.walk(tree) if _binds(node)]
    plain = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == function]
    if len(plain) != 1 or bound.count(function) != 1 or {*setup_names(function)} & {*bound}:
        return
    if plain[0].decorator_list or plain[0].args.vararg:
        return
    for offer in call["offers"]:
        try:
            arguments_for(_parameters(plain[0].args), call["args"], call["kwargs"], Offer(*offer))
        except Misfit as error:
            raise Misfit(f"{path.name}:{plain[0].lineno}: {error}") from error


def _binds(node: ast.AST) -> bool:
    is_stored = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    return is_stored or isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.alias))
