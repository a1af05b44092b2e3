"""R's stored calls and formulas, read as text. Nothing is evaluated."""

import re
from typing import Any

from circumflex.data.files.r_values import Kind, Node
from circumflex.data.labels import label_text

_OPERATORS = ("+", "-", "*", "/", "^", ":", "%in%", "<", "<=", ">", ">=", "==", "!=", "&", "|")
_PLAIN_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")


def name_of(node: Node) -> str | None:
    """A symbol's name, with or without its package, or the text that stands for one."""
    if function_of(node) in ("::", ":::"):
        node = node.parts[-1]
    return str(node.value) if node.kind == Kind.SYMBOL else next(iter(node.texts), None)


def function_of(node: Node) -> str | None:
    is_named = node.kind == Kind.CALL and node.parts[0].kind == Kind.SYMBOL
    return str(node.parts[0].value) if is_named else None


def literal(node: Node) -> Any:
    """A constant in a stored call, or `c(...)` of constants. None for what only R could compute."""
    if node.kind != Kind.CALL:
        return node.texts if len(node.texts) > 1 else node.scalar
    parts = [part.scalar for part in node.parts[1:]]
    return parts if function_of(node) == "c" and None not in parts else None


def quoted(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else f"`{name}`"


def as_text(node: Node) -> str:
    """An expression as it was typed."""
    ending = []
    # A sum of n terms is nested n deep on its left, so that side is followed in a loop.
    while (operator := function_of(node)) in _OPERATORS and len(node.parts) == 3:
        sign = operator if operator in (":", "^") else f" {operator} "
        ending.append(f"{sign}{as_text(node.parts[2])}")
        node = node.parts[1]
    return _operand_text(node) + "".join(reversed(ending))


def _operand_text(node: Node) -> str:
    if node.kind == Kind.SYMBOL:
        return quoted(node.value)
    if node.kind != Kind.CALL:
        value = node.scalar
        if isinstance(value, float):
            return repr(value).removesuffix(".0")
        return label_text(value) if isinstance(value, bool) else repr(value)
    (_, function), *arguments = node.items()
    inside = ", ".join(
        f"{name} = {as_text(part)}" if name else as_text(part) for name, part in arguments
    )
    name = name_of(function) or ""
    return f"{name}{inside}" if name in ("-", "+", "!") else f"{name.strip('(')}({inside})"


def names_in(node: Node) -> list[str]:
    """The variables of an expression, from left to right."""
    names, waiting = [], [node]
    while waiting:
        each = waiting.pop()
        if each.kind == Kind.SYMBOL:
            names.append(each.value)
        elif each.kind == Kind.CALL:
            waiting += reversed(each.parts[1:])
    return list(dict.fromkeys(names))
