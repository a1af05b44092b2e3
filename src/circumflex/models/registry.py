"""The methods, by caret's names and by the kind of outcome. Each is imported when first used."""

import importlib
from dataclasses import replace

from circumflex.data.outcome import TASKS, Task
from circumflex.errors import InputError, listing, one_of
from circumflex.models.constant import CONSTANT
from circumflex.models.contract import Method

METHODS = {  # The module, and its record for each of `TASKS`.
    "gaussprRadial": ("gausspr.method", "CLASSIFIER", "CLASSIFIER", "REGRESSION"),
    "gbm": ("gbm.method", "GBM", "GBM", "GBM"),
    "glm": ("glm", "LOGISTIC", None, "GAUSSIAN"),
    "glmnet": ("glmnet.method", "GLMNET", "GLMNET", "GLMNET"),
    "knn": ("knn", "KNN", "KNN", "KNN"),
    "lda": ("discriminants", "LDA", "LDA", None),
    "lm": ("least_squares", None, None, "LM"),
    "multinom": ("nnet.method", "MULTINOM", "MULTINOM", None),
    "naive_bayes": ("naive_bayes", "NAIVE_BAYES", "NAIVE_BAYES", None),
    "nnet": ("nnet.method", "NNET", "NNET", "NNET_REGRESSION"),
    "pls": ("pls", "CLASSIFIER", "CLASSIFIER", "REGRESSION"),
    "qda": ("discriminants", "QDA", "QDA", None),
    "rf": ("forest.method", "CLASSIFIER", "CLASSIFIER", "REGRESSION"),
    "rpart": ("rpart.method", "RPART", "RPART", "RPART"),
    "svmLinear": ("svm.method", "LINEAR", "LINEAR", "LINEAR_REGRESSION"),
    "svmPoly": ("svm.method", "POLY", "POLY", "POLY_REGRESSION"),
    "svmRadial": ("svm.method", "RADIAL", "RADIAL", "RADIAL_REGRESSION"),
}


def stored_method(name: str, task: Task) -> Method:
    """As `find_method`, but it also knows the model that sbf falls back on."""
    if name != CONSTANT.name:
        return find_method(name, task)
    return replace(CONSTANT, origin=(stored_method, (name, task)))


def methods_for(task: Task) -> list[str]:
    return [name for name, (_, *records) in METHODS.items() if records[TASKS.index(task)]]


def find_method(name: object, task: Task = "two-class") -> Method:
    module, *records = METHODS[one_of(name, METHODS, "method")]
    record = records[TASKS.index(task)]
    if record is None:
        numbers = " If its numbers are classes, pass task='classification'." * (
            task == "regression"
        )
        raise InputError(
            f"{name!r} cannot fit a {task} outcome.{numbers} These can: "
            f"{listing(methods_for(task), limit=len(METHODS))}."
        )
    method: Method = getattr(importlib.import_module(f"circumflex.models.{module}"), record)
    return replace(method, origin=(find_method, (name, task)))
