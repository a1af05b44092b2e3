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
    "glm, separated": Tolerance(1e-4, "its probabilities, when R finds the classes separable"),
    "gbm": Tolerance(1e-8, "its predictions"),
    "glm": Tolerance(1e-8, "its predictions"),
    "glmnet": Tolerance(1e-8, "its predictions"),
    "knn": Tolerance(0.0, "its predictions"),
    "lda": Tolerance(1e-8, "its predictions"),
    "lm": Tolerance(1e-8, "its predictions"),
    "multinom": Tolerance(1e-8, "its predictions"),
    "naive_bayes": Tolerance(1e-8, "its predictions"),
    "nnet": Tolerance(1e-8, "its predictions"),
    "pls": Tolerance(1e-8, "its predictions"),
    "qda": Tolerance(1e-8, "its predictions"),
    "rf": Tolerance(0.0, "its predictions"),
    "rpart": Tolerance(1e-8, "its predictions"),
    "svmLinear": Tolerance(1e-7, "its predictions"),
    "svmPoly": Tolerance(1e-8, "its predictions"),
    "svmRadial": Tolerance(1e-8, "its predictions"),
}


def limit(name: str) -> float:
    return TOLERANCES[name].limit


def method_limit(method: str, separated: bool, is_regression: bool = False) -> float:
    if method == "glm" and separated:
        return limit("glm, separated")
    is_exact_solution = method == "gaussprRadial" and is_regression
    return limit("numeric" if is_exact_solution else method)
