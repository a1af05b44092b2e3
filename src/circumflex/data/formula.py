"""R's model formulas: `Class ~ . - id + log(age) + sex:dose`.

Transformations are computed from a fixed list, so a formula never runs code.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.arithmetic import FUNCTIONS, OPERATIONS
from circumflex.data.design import distinct_names, expand, require_levels_to_nest_in
from circumflex.data.expressions import Expression, columns_of, parse_sides, written
from circumflex.data.labels import levels_and_codes
from circumflex.data.polynomials import (
    Poly,
    Recurrence,
    as_poly,
    by_recurrence,
    orthogonalise,
    raw_powers,
)
from circumflex.data.table import Column, Table, read_predictors, require_columns
from circumflex.data.terms import Terms, expand_terms
from circumflex.errors import InputError, listing, one_of


@dataclass(frozen=True)
class Formula:
    """A parsed formula. Its variables are what R's model frame holds, such as `log(age)`."""

    text: str
    response: str
    """The column that the outcome is made from. Empty if the formula has no left side."""
    inputs: tuple[str, ...]
    """All the columns of the frame that the formula was read with."""
    expressions: tuple[Expression, ...]
    names: tuple[str, ...]
    """How each variable is computed, and what it is called. A polynomial is listed once for each
    degree, and the terms refer to its first."""
    terms: Terms
    left: Expression | None = None
    """The expression that gives the outcome, unless that is the `response` column itself."""
    intercept: bool = True
    """This decides only how factors are coded. As in caret, each method sets its own intercept."""
    rounding: Literal["R", "numpy"] = "R"
    """Whose logarithms and powers. Models saved in formats 1 and 2 were fitted with numpy's."""
    recurrences: tuple[tuple[str, Recurrence], ...] = ()
    """What each orthogonal polynomial has learned from the training rows, by its call."""

    @property
    def widths(self) -> dict[int, int]:
        """The degree of each polynomial, by its first position among the variables."""
        polys = {each: as_poly(each) for each in self.expressions if isinstance(each, tuple)}
        return {self.expressions.index(each): poly.degree for each, poly in polys.items() if poly}

    def trained_on(self, frame: pd.DataFrame) -> "Formula":
        """The formula for new rows, whose polynomials are to be those of these rows."""
        recurrences = []
        for expression in (self.expressions[first] for first in self.widths):
            poly = as_poly(expression)
            if poly and not poly.is_raw:
                name = written(expression)
                values = self._inside(poly, frame)
                recurrences.append((name, orthogonalise(values, poly.degree, name)[1]))
        return replace(self, recurrences=tuple(recurrences))

    @property
    def columns(self) -> list[str]:
        """The columns that the predictors are made from."""
        return list(dict.fromkeys(name for each in self.expressions for name in columns_of(each)))

    @property
    def transformed_columns(self) -> list[str]:
        """The columns that stand inside a function, on either side."""
        calls = [each for each in (self.left, *self.expressions) if isinstance(each, tuple)]
        return list(dict.fromkeys(name for each in calls for name in columns_of(each)))

    def outcome(self, frame: pd.DataFrame) -> "pd.Series[Any]":
        if self.left is None:
            return frame[self.response]
        return pd.Series(self._variable(self.left, frame), frame.index, name=written(self.left))

    def variables(self, frame: pd.DataFrame, is_training: bool = False) -> pd.DataFrame:
        """R's model frame, without the response."""
        if self.expressions == self.names:
            names = list(self.names)
            require_columns(frame, names)
            return frame if names == frame.columns.tolist() else frame[names]
        require_columns(frame, self.columns)
        computed: list[Any] = []
        for expression in dict.fromkeys(self.expressions):
            if poly := as_poly(expression):
                computed.extend(self._polynomials(poly, written(expression), frame, is_training))
            else:
                computed.append(self._variable(expression, frame))
        return pd.DataFrame(dict(zip(self.names, computed, strict=True)), index=frame.index)

    def read_variables(self, frame: pd.DataFrame, rows: Ints | None = None) -> Table:
        """The model frame of training rows, checked. As in R, `rows` are picked from it last."""
        computed = self.variables(frame, is_training=True)
        variables = read_predictors(
            computed if rows is None else computed.iloc[rows], logicals=True
        )
        require_levels_to_nest_in(variables.columns, self.terms)
        return variables

    def model_matrix(self, variables: Table) -> tuple[Table, Ints]:
        """As caret hands it to a method, and the term that each of its columns comes from."""
        return expand(variables, self.terms, intercept=self.intercept, widths=self.widths)

    def _inside(self, poly: Poly, frame: pd.DataFrame) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self._numbers(poly.inside, frame), np.float64)

    def _polynomials(self, poly: Poly, name: str, frame: pd.DataFrame, is_training: bool) -> Floats:
        values = self._inside(poly, frame)
        with np.errstate(all="ignore"):
            if poly.is_raw:
                return raw_powers(values, poly.degree)
            if is_training:
                return orthogonalise(values, poly.degree, name)[0]
            return by_recurrence(values, dict(self.recurrences)[name])

    def _variable(self, expression: Expression, frame: pd.DataFrame) -> Any:
        match expression:
            case str(name):
                return frame[name].array
            case ("I" | "(", inside):
                return self._variable(inside, frame)
            case ("as.factor", inside):
                return _as_factor(self._variable(inside, frame))
            case ("factor", inside):
                return _as_factor(self._variable(inside, frame)).remove_unused_categories()
        with np.errstate(all="ignore"):
            return self._numbers(expression, frame)

    def _numbers(self, expression: Expression, frame: pd.DataFrame) -> Any:
        if isinstance(expression, str):
            return Column(expression).read(frame[expression])
        if not isinstance(expression, tuple):
            return expression
        operator, *arguments = expression
        operation = OPERATIONS[self.rounding].get((operator, len(arguments)))
        if operation is None:
            raise _cannot_compute(expression)
        return operation(*(self._numbers(argument, frame) for argument in arguments))


def _as_factor(cells: Any) -> "pd.Categorical[Any]":
    """pandas would sort text by its bytes, and R sorts it as a dictionary does."""
    if isinstance(cells, pd.Categorical):
        return cells
    levels, codes = levels_and_codes(pd.Series(cells))
    return pd.Categorical.from_codes(codes, pd.Index(levels))


def _cannot_compute(expression: Expression) -> InputError:
    return InputError(
        f"A formula cannot compute {written(expression)!r}. It knows arithmetic on columns, "
        f"'factor', {listing(FUNCTIONS)}, and 'poly' as a variable of its own. Add anything else "
        "to the data as a column."
    )


def parse_formula(text: str, names: Sequence[str], *, needs_outcome: bool = True) -> Formula:
    """Read a formula about a frame whose columns have these `names`."""
    try:
        return _parse(text, names, needs_outcome)
    except RecursionError:
        raise InputError(
            "The formula nests too deeply. Compute its longest expression as a column of the data."
        ) from None


def _labels(expression: Expression) -> list[str]:
    """R's name for each column of a variable."""
    poly = as_poly(expression)
    if poly is None or poly.degree == 1:
        return [written(expression)]
    return [f"{written(expression)}{degree + 1}" for degree in range(poly.degree)]


def _parse(text: str, names: Sequence[str], needs_outcome: bool) -> Formula:
    left, right = parse_sides(text)
    outcomes = set() if left is None else set(columns_of(left))
    if len(outcomes) != 1 and (needs_outcome or left is not None):
        raise InputError(f"A formula reads 'outcome ~ predictors', with one column left: {text!r}.")
    known = set(names)
    for name in (*outcomes, *columns_of(right)):
        if name not in known:
            one_of(name, names, "column")
    others = [name for name in names if name not in outcomes]
    expressions, terms, intercept = expand_terms(right, others, text)
    for expression in expressions:
        columns = columns_of(expression)
        if not columns:
            raise _cannot_compute(expression)
        if not outcomes.isdisjoint(columns):
            raise InputError(
                f"The outcome is also among the predictors of {text!r}. Remove it there."
            )
    labels = [_labels(expression) for expression in expressions]
    firsts = np.cumsum([0, *map(len, labels)]).tolist()
    return Formula(
        text=text,
        response=outcomes.pop() if outcomes else "",
        inputs=tuple(names),
        expressions=tuple(each for each, its in zip(expressions, labels, strict=True) for _ in its),
        names=tuple(distinct_names([label for its in labels for label in its])),
        terms=tuple(tuple(firsts[variable] for variable in term) for term in terms),
        left=None if isinstance(left, str) else left,
        intercept=intercept,
    )
