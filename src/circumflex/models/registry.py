"""The methods, by caret's names. Each is imported when it is first used."""

import importlib

from circumflex.errors import one_of
from circumflex.models.contract import Method

METHODS = {
    "gaussprRadial": "gausspr.method.GAUSSPR_RADIAL",
    "glm": "glm.GLM",
    "glmnet": "glmnet.method.GLMNET",
    "knn": "knn.KNN",
    "naive_bayes": "naive_bayes.NAIVE_BAYES",
    "rf": "forest.method.FOREST",
    "rpart": "rpart.method.RPART",
    "svmPoly": "svm.method.SVM_POLY",
    "svmRadial": "svm.method.SVM_RADIAL",
}


def find_method(name: object) -> Method:
    module, _, record = METHODS[one_of(name, METHODS, "method")].rpartition(".")
    method: Method = getattr(importlib.import_module(f"circumflex.models.{module}"), record)
    return method
