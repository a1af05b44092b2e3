"""The formulas and contrasts of models saved in formats 1 and 2."""

from typing import Any

from circumflex.data.expressions import Expression, parse_sides


def upgrade_formula(schema: dict[str, Any]) -> None:
    """Those formats kept each expression as text, in which `column3` stood for `inputs[3]`.

    The stored terms, names and kinds of column stay, so the model predicts as it always did.
    """
    for column in schema["columns"]:
        if column["ordered"]:
            column["pivoted"] = False
    formula = schema["formula"]
    if formula is None:
        return

    def with_names(expression: Expression) -> Expression:
        if isinstance(expression, str):
            return str(formula["inputs"][int(expression.removeprefix("column"))])
        if isinstance(expression, tuple):
            return (expression[0], *map(with_names, expression[1:]))
        return expression

    def parsed(text: str) -> Expression:
        return with_names(parse_sides(f"~ {text}", read_number=float)[1])

    formula["expressions"] = tuple(map(parsed, formula["expressions"]))
    formula["names"] = tuple(column["name"] for column in schema["columns"])
    formula["left"] = parsed(formula["left"]) if formula.get("left") else None
    formula["rounding"] = "numpy"
