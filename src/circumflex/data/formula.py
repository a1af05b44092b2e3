"""R's model formulas: `Class ~ . - id + log(age) + sex:dose`.

formulaic expands the operators. Transformations are evaluated here from a fixed list, so a
formula never runs code.
"""

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.limits import require_size
from circumflex.data.table import Column, require_columns
from circumflex.errors import InputError, listing, one_of

Terms = tuple[tuple[int, ...], ...]

_TOKEN = re.compile(r"`([^`]+)`|(\.?\d[\d.]*(?:[eE][-+]?\d+)?)|([\w.]+)(\s*\()?")
_ALIAS = re.compile(r"\bcolumn(\d+)\b")
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "I": np.positive,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
}


@dataclass(frozen=True)
class Formula:
    """A parsed formula. Its expressions call `inputs[i]` by the name `column<i>`."""

    text: str
    response: str
    inputs: tuple[str, ...]
    expressions: tuple[str, ...]
    terms: Terms
    """For each term, the positions in `expressions` of the variables that it multiplies."""
    left: str | None = None
    """The expression that gives the outcome, unless that is the `response` column itself."""

    def outcome(self, frame: pd.DataFrame) -> "pd.Series[Any]":
        if self.left is None:
            return frame[self.response]
        return pd.Series(self._variable(self.left, frame), frame.index, name=self._name(self.left))

    @property
    def columns(self) -> list[str]:
        """The columns that the predictors are made from."""
        used = sorted({int(i) for each in self.expressions for i in _ALIAS.findall(each)})
        return [self.inputs[i] for i in used]

    def variables(self, frame: pd.DataFrame) -> pd.DataFrame:
        """R's model frame, without the response."""
        used = sorted({int(i) for each in self.expressions for i in _ALIAS.findall(each)})
        require_columns(frame, [self.inputs[i] for i in used])
        if all(map(_ALIAS.fullmatch, self.expressions)):
            names = [self.inputs[int(each.removeprefix("column"))] for each in self.expressions]
            return frame if names == frame.columns.tolist() else frame[names]
        return pd.DataFrame(
            {self._name(each): self._variable(each, frame) for each in self.expressions},
            index=frame.index,
        )

    def _name(self, expression: str) -> str:
        compact = expression.replace(" ** ", "^")
        return _ALIAS.sub(lambda found: self.inputs[int(found[1])], compact)

    def _variable(self, expression: str, frame: pd.DataFrame) -> Any:
        match ast.parse(expression, mode="eval").body:
            case ast.Name(alias):
                return frame[self._name(alias)].array
            case ast.Call(ast.Name("factor"), [ast.Name(alias)], []):
                return frame[self._name(alias)].astype("category").array
            case node:
                with np.errstate(all="ignore"):
                    return self._evaluate(node, frame)

    def _evaluate(self, node: ast.expr, frame: pd.DataFrame) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return number
            case ast.Name(alias):
                return Column(self._name(alias)).read(frame[self._name(alias)])
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](self._evaluate(operand, frame))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                sides = self._evaluate(left, frame), self._evaluate(right, frame)
                return _OPERATORS[type(operator)](*sides)
            case ast.Call(ast.Name(function), [argument], []) if function in _FUNCTIONS:
                return _FUNCTIONS[function](self._evaluate(argument, frame))
        raise InputError(
            f"A formula cannot compute {self._name(ast.unparse(node))!r}. It knows arithmetic, "
            f"'factor', {listing(_FUNCTIONS)}. Add anything else to the data as a column."
        )


def _is_expression(text: str) -> bool:
    try:
        ast.parse(text, mode="eval")
    except SyntaxError:
        return False
    return True


def _products(right: str, others: list[str], text: str) -> list[list[str]]:
    """The terms of the right side, with "1" for the intercept."""
    if right == ".":  # The commonest formula need not wait for a parser to be imported.
        return [["1"], *([alias] for alias in others)]
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    try:
        parsed = DefaultFormulaParser().get_terms(
            right, context={"__formulaic_variables_available__": others}
        )
    except (FormulaicError, SyntaxError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"The formula {text!r} cannot be read: {reason} Put odd column names in `backticks`."
        ) from None
    return [[factor.expr for factor in term.factors] for term in parsed.root]


def _require_few_terms(right: str, n_others: int, text: str) -> None:
    """Listing all the interactions of `.` in a wide table would take hours."""
    for power in re.findall(r"(?<![\w.])\.\s*\)?\s*(?:\*\*\s*(\d+)|[*:]\s*\.(?!\d))", right):
        require_size(
            1, math.comb(n_others, min(int(power or 2), n_others // 2)), f"Expanded, {text!r}"
        )


def parse_formula(text: str, names: Sequence[str]) -> Formula:
    aliases = {name: f"column{position}" for position, name in enumerate(names)}

    def aliased(token: re.Match[str]) -> str:
        quoted, number, word, bracket = token.groups()
        if number or bracket or word == ".":
            return token[0].replace("as.factor", "factor")
        name = quoted or word
        return aliases.get(name) or one_of(name, names, "column")

    left, _, right = (
        side.strip() for side in _TOKEN.sub(aliased, text).replace("^", "**").partition("~")
    )
    outcomes = {found[0] for found in _ALIAS.finditer(left)}
    if len(outcomes) != 1 or not _is_expression(left) or not right or {"~", "|"} & set(right):
        raise InputError(f"A formula reads 'outcome ~ predictors', with one column left: {text!r}.")
    outcome = outcomes.pop()
    others = [alias for alias in aliases.values() if alias != outcome]
    _require_few_terms(right, len(others), text)
    products = _products(right, others, text)
    if ["1"] not in products:
        raise InputError(
            f"Remove the '- 1' or '+ 0' from {text!r}: each method sets its intercept."
        )
    products.remove(["1"])
    expressions = list(dict.fromkeys(each for product in products for each in product))
    if re.search(rf"\b{outcome}\b", " ".join(expressions)):
        raise InputError(f"The outcome is also among the predictors of {text!r}. Remove it there.")
    places = {expression: place for place, expression in enumerate(expressions)}
    terms = [tuple(sorted(places[each] for each in product)) for product in products]
    response = names[int(outcome.removeprefix("column"))]
    ordered = tuple(sorted(terms, key=len))
    return Formula(
        text, response, tuple(names), tuple(expressions), ordered, None if left == outcome else left
    )
