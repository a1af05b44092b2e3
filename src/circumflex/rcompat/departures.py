"""The places where a result differs from stock caret's on purpose."""

from collections.abc import Iterable
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Departure(StrEnum):
    CONSTANT_COLUMN = (
        "A column is constant in some training rows and was left out of those fits; caret would "
        "switch off the scaling of every column."
    )
    ABSENT_LEVEL = (
        "Some training rows lack a factor level that is held out, and its dummy counted as 0; "
        "caret would stop, or drop those resamples from the mean."
    )
    FACTORS_AS_DUMMIES = (
        "Factors were given to the method as dummies, as a formula would; caret's x/y call "
        "would fail or read their labels as numbers."
    )
    DENSITY_FLOOR = (
        "Kernel densities never fall below 1e-12 per bandwidth; in a wide gap between values, "
        "caret's jump between 1e-17 and 0.001 by rounding."
    )
    YEO_JOHNSON = "YeoJohnson was applied under a formula; caret would list it and skip it."
    BOX_COX_FLOOR = (
        "BoxCox is undefined for a held-out value of 0 or less, and the smallest training value "
        "stood in; caret would predict from a missing or infinite value."
    )
    SMALL_WEIGHTS = (
        "A class's weights sum to about 1 or less, and counted as they are; rpart's probabilities "
        "would take a sum below 1 to be 1."
    )
    COUPLING = (
        "Each pair of classes was coupled under its own names; with four classes or more, kernlab "
        "would mix the pairs up."
    )
    CLASS_PAIRS = (
        "Each class was scored by its own pairs; with four classes or more, caret's filterVarImp "
        "would read those of other classes."
    )
    PRECISION_RECALL = (
        "The precision-recall curve starts at recall 0 with its first precision; caret's area "
        "would leave out that first step."
    )
    UNDEFINED_RSQUARED = (
        "Rsquared is undefined for two held-out rows and for constant predictions; caret would "
        "give 1, or rounding noise."
    )
    FACTOR_RANK = "A factor was ranked by the largest score of its dummies; caret's rfe would fail."
    LAST_COLUMN = "The last remaining column was ranked again; caret's rfe would fail."

    def __repr__(self) -> str:
        return repr(self.value)


def in_order(departures: Iterable[Departure]) -> tuple[Departure, ...]:
    found = set(departures)
    return tuple(departure for departure in Departure if departure in found)


def as_array(departures: Iterable[Departure]) -> NDArray[np.str_]:
    """For a checkpoint, which holds only arrays."""
    return np.array([each.name for each in departures], np.str_)


def from_array(names: NDArray[np.str_]) -> set[Departure]:
    return {Departure[name] for name in names.tolist()}
