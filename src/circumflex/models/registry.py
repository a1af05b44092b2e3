"""The methods, by caret's names. Each is imported when it is first used."""

import functools
import importlib
from dataclasses import replace

from circumflex.data.outcome import Task
from circumflex.errors import InputError, listing, one_of
from circumflex.models.caret_methods import caret_packages
from circumflex.models.contract import Method

METHODS = {  # Where its record is, within this folder.
    "gaussprRadial": "gausspr.method.GAUSSPR",
    "gbm": "gbm.method.GBM",
    "glm": "glm.GLM",
    "glmStepAIC": "stepwise.GLM_STEP_AIC",
    "glmnet": "glmnet.method.GLMNET",
    "knn": "knn.KNN",
    "lda": "discriminants.LDA",
    "lda2": "discriminants.LDA2",
    "lm": "least_squares.LM",
    "multinom": "nnet.method.MULTINOM",
    "naive_bayes": "naive_bayes.NAIVE_BAYES",
    "nnet": "nnet.method.NNET",
    "null": "null.NULL",
    "pcr": "pls.PCR",
    "pls": "pls.PLS",
    "qda": "discriminants.QDA",
    "ranger": "ranger.method.RANGER",
    "rf": "forest.method.FOREST",
    "rpart": "rpart.method.RPART",
    "rpart1SE": "rpart.method.RPART_1SE",
    "rpart2": "rpart.method.RPART2",
    "svmLinear": "svm.method.LINEAR",
    "svmPoly": "svm.method.POLY",
    "svmRadial": "svm.method.RADIAL",
    "svmRadialCost": "svm.method.RADIAL_COST",
    "svmRadialSigma": "svm.method.RADIAL_SIGMA",
    "treebag": "rpart.bagging.TREEBAG",
    "xgbTree": "xgb_tree.XGB_TREE",
}


@functools.cache
def _record(name: str) -> Method:
    module, _, record = METHODS[name].rpartition(".")
    method: Method = getattr(importlib.import_module(f"circumflex.models.{module}"), record)
    return method


def methods_for(task: Task) -> list[str]:
    return [name for name in METHODS if task in _record(name).outcomes]


def named_method(name: object) -> Method:
    if isinstance(name, str) and name not in METHODS and name in caret_packages():
        raise InputError(
            f"caret's method {name!r} is not built into circumflex, but R can fit it, at caret's "
            f"speed: pass method=rbridge.method({name!r}), after `circumflex r install --method "
            f"{name}`."
        )
    return _record(one_of(name, METHODS, "method"))


def find_method(name: object, task: Task = "two-class") -> Method:
    method = named_method(name)
    if task not in method.outcomes:
        problem = f"{name!r} cannot fit a {task} outcome."
        if task == "regression":
            problem += " If its numbers are classes, pass task='classification'."
        raise InputError(f"{problem} These can: {listing(methods_for(task), limit=len(METHODS))}.")
    if task == "regression" and method.regression is not None:
        method = method.regression
    return replace(method, origin=(find_method, (name, task)))
