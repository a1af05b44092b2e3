"""What the check needs to know of each of caret's methods. A new method is one row here."""

from collections.abc import Mapping
from typing import NamedTuple

from circumflex.errors import InputError


class MethodInR(NamedTuple):
    package: str
    tolerance: float = 1e-8
    """How far its predictions may lie from R's."""
    applies_to: str = "its predictions"
    regression_tolerance: float | None = None
    """If that is another."""
    quiet: Mapping[str, bool] = {}
    """The arguments that stop it from printing as it fits."""
    one_fit_serves_all: bool = False
    """A candidate's numbers depend on the rest of the grid, so R never refits it alone."""
    sorts_importance: bool = False
    """varImp lists its columns by their scores."""
    attached_for_importance: bool = False
    """varImp finds its measure only if the package is attached."""
    corrections: tuple[str, ...] = ()
    """The patches that `corrected_model` may apply to it, by their names in replay/patches.py."""
    takes_rpart_control: bool = False
    """R takes its options such as minsplit in `control = rpart.control(...)`."""


_TREE = MethodInR("rpart", one_fit_serves_all=True, sorts_importance=True, takes_rpart_control=True)
METHODS = {
    "gaussprRadial": MethodInR(
        "kernlab",
        2e-4,
        "its probabilities; R stops about 1e-4 from the mode",
        regression_tolerance=1e-8,
        corrections=("CONSTANT_COLUMN", "IN_TURNS"),
    ),
    "gbm": MethodInR(
        "gbm", quiet={"verbose": False}, attached_for_importance=True, corrections=("LOGICALS",)
    ),
    "glm": MethodInR("stats", corrections=("ABSENT_LEVEL",)),
    "glmStepAIC": MethodInR("MASS", quiet={"trace": False}, corrections=("ABSENT_LEVEL",)),
    "glmnet": MethodInR("glmnet"),
    "knn": MethodInR("caret", 0.0),
    "lda": MethodInR("MASS"),
    "lda2": MethodInR("MASS"),
    "lm": MethodInR("stats", corrections=("ABSENT_LEVEL",)),
    "multinom": MethodInR("nnet", quiet={"trace": False}),
    "naive_bayes": MethodInR("naivebayes", corrections=("DENSITY_FLOOR", "ALL_LEVELS")),
    "nnet": MethodInR("nnet", quiet={"trace": False}),
    "null": MethodInR("caret"),
    "pcr": MethodInR("pls"),
    "pls": MethodInR("pls"),
    "qda": MethodInR("MASS"),
    "ranger": MethodInR("ranger"),
    "rf": MethodInR("randomForest", 0.0, corrections=("NO_VARIATION",)),
    "rpart": _TREE._replace(corrections=("SMALL_WEIGHTS",)),
    "rpart1SE": _TREE,
    "rpart2": _TREE._replace(corrections=("SMALL_WEIGHTS",)),
    "svmLinear": MethodInR("kernlab", 1e-7, corrections=("CONSTANT_COLUMN",)),
    "svmPoly": MethodInR("kernlab", corrections=("CONSTANT_COLUMN",)),
    "svmRadial": MethodInR("kernlab", corrections=("CONSTANT_COLUMN",)),
    "svmRadialCost": MethodInR("kernlab", corrections=("CONSTANT_COLUMN",)),
    "svmRadialSigma": MethodInR("kernlab", corrections=("CONSTANT_COLUMN",)),
    "treebag": _TREE._replace(package="ipred"),
    "xgbTree": MethodInR("xgboost", sorts_importance=True, corrections=("BOOSTER",)),
}


IN_R = " in R"
"""Ends the name of a method that `rbridge.method` has made."""


def method_in_r(name: str) -> MethodInR:
    if name.endswith(IN_R):
        return MethodInR("caret", one_fit_serves_all=True, sorts_importance=True)
    if name == "custom":
        raise InputError("R cannot run functions that you wrote in Python, so it cannot redo this.")
    if name not in METHODS:
        raise InputError(f"R has no twin of scikit-learn's {name}, so it cannot redo this.")
    return METHODS[name]
