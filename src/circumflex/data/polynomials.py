"""R's `poly`: raw powers, or polynomials that are orthonormal over the training rows.

As in R, the training rows get their values from a QR decomposition, and new rows from the
three-term recurrence that it implies (Kennedy and Gentle 1980, pages 343-4).
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats
from circumflex.data.arithmetic import power
from circumflex.data.expressions import Expression, written
from circumflex.errors import InputError

QR_TOLERANCE = 1e-7
MAX_DEGREE = 25
_TRUTHS = {("TRUE",): True, ("T",): True, ("FALSE",): False, ("F",): False}

Recurrence = tuple[tuple[float, ...], tuple[float, ...]]
"""R's `alpha` and `norm2`."""


class Poly(NamedTuple):
    inside: Expression
    degree: int
    is_raw: bool


def as_poly(expression: Expression) -> Poly | None:
    """The arguments of a call of `poly`, or None for any other expression."""
    if not isinstance(expression, tuple) or expression[0] != "poly":
        return None
    _, inside, *arguments = expression
    given = dict(
        each if isinstance(each, tuple) and len(each) == 2 else ("degree=", each)
        for each in arguments
    )
    is_unambiguous = len(given) == len(arguments)
    degree = given.pop("degree=", 1.0)
    is_raw = _TRUTHS.get(given.pop("raw=", ("FALSE",)))
    if given or not is_unambiguous or is_raw is None or degree not in range(1, MAX_DEGREE + 1):
        raise InputError(
            f"A formula cannot compute {written(expression)!r}. poly takes one variable and a "
            f"degree from 1 to {MAX_DEGREE}, as in poly(age, 2) or poly(age, 2, raw = TRUE)."
        )
    return Poly(inside, int(degree), is_raw)


def raw_powers(values: Floats, degree: int) -> Floats:
    """[degree, row], from degree 1."""
    return power(values, np.arange(1, degree + 1)[:, None])


def _sums(rows: Floats) -> Floats:
    """In order and in extended precision, as R adds."""
    return rows.cumsum(axis=1, dtype=np.longdouble)[:, -1].astype(np.float64)


def orthogonalise(values: Floats, degree: int, name: str) -> tuple[Floats, Recurrence]:
    """The training rows' values as [degree, row], and what gives those of other rows."""
    from circumflex.rcompat import linpack
    from circumflex.rcompat.summaries import mean

    if not np.isfinite(values).all():
        raise InputError(
            f"{name} cannot be computed with missing or infinite values, here or in R. Drop those "
            "rows first, or use raw = TRUE."
        )
    n_rows = len(values)
    centre = mean(np.array(values))
    centred = values - centre
    powers = power(centred, np.arange(degree + 1)[:, None])
    kept, diagonal = linpack.decompose(powers, min(degree + 1, n_rows), n_rows, QR_TOLERANCE)
    if len(kept) <= degree:
        raise InputError(
            f"The degree of {name} is too high for its {len(np.unique(values)):,} distinct "
            "values. Lower it."
        )
    basis = np.eye(degree + 1, n_rows) * diagonal[:, None]
    for polynomial in basis:
        for step in reversed(range(min(degree + 1, n_rows - 1))):
            linpack.reflect(powers[step, step:], polynomial[step:])
    squares = _sums(basis**2)
    alpha = (_sums(centred * basis**2) / squares + centre)[:degree]
    recurrence = tuple(alpha.tolist()), (1.0, *squares.tolist())
    return (basis / np.sqrt(squares)[:, None])[1:], recurrence


def by_recurrence(values: Floats, recurrence: Recurrence) -> Floats:
    """[degree, row], from degree 1."""
    alpha, squares = recurrence
    basis = [np.ones(len(values)), values - alpha[0]]
    for i in range(1, len(alpha)):
        basis.append((values - alpha[i]) * basis[i] - squares[i + 1] / squares[i] * basis[i - 1])
    return np.asarray(np.array(basis[1:]) / np.sqrt(squares[2:])[:, None])
