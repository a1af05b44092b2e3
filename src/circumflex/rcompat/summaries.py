"""Means, deviations and quantiles that agree with R's to the last bit.

The mean is R's two-pass one: a first estimate, corrected by the mean of its residuals. The
quantiles are type 7 of Hyndman and Fan 1996. `scale` and `sd` round differently in R, and so here.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from circumflex.arrays import Floats
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import kernel


def exact_mean(values: Floats) -> float:
    """The correctly rounded mean of the values that are not NaN.

    Winners are chosen by comparing means exactly, so equal means must come out equal.
    """
    present = values[~np.isnan(values)].tolist()
    if not present:
        return math.nan
    rounded_sum = math.fsum(present)
    if math.isinf(rounded_sum):
        return rounded_sum
    remainder = math.fsum([*present, -rounded_sum])
    return float((Fraction(rounded_sum) + Fraction(remainder)) / len(present))


def quantiles(values: Floats, probabilities: ArrayLike) -> Floats:
    """R's default (type 7) quantiles."""
    ordered = np.sort(values)
    place = 1 + (len(ordered) - 1) * np.asarray(probabilities, float)
    weight = place - np.floor(place)
    low = ordered[np.floor(place).astype(int) - 1]
    high = ordered[np.ceil(place).astype(int) - 1]
    return np.asarray(np.where(low == high, low, (1 - weight) * low + weight * high))


def even_steps(first: float, last: float, length: int) -> Floats:
    """`seq(first, last, length.out = length)`."""
    if length == 1:
        return np.array([float(first)])
    return np.append(first + np.arange(length - 1) * ((last - first) / (length - 1)), last)


def powers(base: float, exponents: Floats) -> Floats:
    """By the C library, as in R. numpy's vector code can differ in the last bit."""
    return np.array([math.pow(base, exponent) for exponent in exponents])


@kernel
def mean(values: Floats) -> float:
    """`mean(values, na.rm = TRUE)`: a first estimate, corrected by the mean of its residuals."""
    count, running = 0, extend(0.0)
    for value in values:
        if not np.isnan(value):
            count, running = count + 1, running + value
    estimate, running = running / count, extend(0.0)
    if math.isinf(narrow(estimate)):
        return narrow(estimate)
    for value in values:
        if not np.isnan(value):
            running = running + (value - estimate)
    return narrow(estimate + running / count)


@kernel
def variance(values: Floats) -> float:
    """`var(values, na.rm = TRUE)`."""
    centre, count, squares = extend(mean(values)), 0, extend(0.0)
    for value in values:
        if not np.isnan(value):
            count, squares = count + 1, squares + (value - centre) * (value - centre)
    return narrow(squares / (count - 1)) if count > 1 else np.nan


@kernel
def standard_deviation(values: Floats) -> float:
    return math.sqrt(variance(values))


@kernel
def standardisation(values: Floats) -> tuple[float, float]:
    """The centre and scale that R's `scale` gives a column. They round differently from `sd`."""
    running = extend(0.0)
    for value in values:
        running = running + value
    centre, running = narrow(running / len(values)), extend(0.0)
    for value in values:
        running = running + (value - centre) * (value - centre)
    return centre, math.sqrt(narrow(running) / max(1, len(values) - 1))
