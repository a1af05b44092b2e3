"""How far our numbers may lie from R's. The check, the tests and the docs all read this table.

Differences are absolute, and relative for values above 1. No entry is ever widened to pass a test.
"""

from typing import NamedTuple


class Tolerance(NamedTuple):
    limit: float
    applies_to: str


TOLERANCES = {
    "exact": Tolerance(0.0, "resamples, seeds, classes, the chosen candidate, selected features"),
    "numeric": Tolerance(1e-8, "grids, metrics, importances, curves and tests"),
    "interval": Tolerance(1e-10, "AUCs and the limits of their intervals"),
    "gaussprRadial": Tolerance(2e-4, "its probabilities; R stops about 1e-4 from the mode"),
    "glm": Tolerance(1e-8, "its probabilities"),
    "glm, separated": Tolerance(1e-4, "its probabilities, when R finds the classes separable"),
    "glmnet": Tolerance(1e-8, "its probabilities"),
    "knn": Tolerance(0.0, "its probabilities"),
    "naive_bayes": Tolerance(1e-8, "its probabilities"),
    "rf": Tolerance(0.0, "its probabilities"),
    "rpart": Tolerance(1e-8, "its probabilities"),
    "svmPoly": Tolerance(1e-8, "its probabilities"),
    "svmRadial": Tolerance(1e-8, "its probabilities"),
}


def limit(name: str) -> float:
    return TOLERANCES[name].limit


def method_limit(method: str, separated: bool) -> float:
    return limit("glm, separated" if method == "glm" and separated else method)
