"""How far our numbers may lie from R's. The check, the tests and the docs all read this table.

Differences are absolute, and relative for values above 1. No entry is ever widened to pass a test.
"""

from typing import NamedTuple

from rbridge.methods import METHODS, method_in_r


class Tolerance(NamedTuple):
    limit: float
    applies_to: str


TOLERANCES = {
    "exact": Tolerance(0.0, "resamples, seeds, classes, the chosen candidate, selected features"),
    "numeric": Tolerance(1e-8, "grids, metrics, importances, curves and tests"),
    "interval": Tolerance(1e-10, "AUCs and the limits of their intervals"),
    "glm, separated": Tolerance(1e-4, "its probabilities, when R finds the classes separable"),
    **{name: Tolerance(row.tolerance, row.applies_to) for name, row in METHODS.items()},
}


def limit(name: str) -> float:
    return TOLERANCES[name].limit


def method_limit(method: str, separated: bool, is_regression: bool = False) -> float:
    if method == "glm" and separated:
        return limit("glm, separated")
    row = method_in_r(method)
    if is_regression and row.regression_tolerance is not None:
        return row.regression_tolerance
    return row.tolerance
