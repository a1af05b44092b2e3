"""The calls whose answers release 0.2.0 recorded in format 1, as samples/v1-NAME.json."""

import numpy as np

import circumflex as cx

CV = cx.TrainControl("cv", 3)
NUMBERS = ["tau", "Ab_42", "p_tau", "age"]


def rows(n_rows=48):
    data = cx.ad_data().head(n_rows)
    return data[[*NUMBERS, "Class"]].assign(
        site=np.resize(["north", "south", "west"], n_rows), on=data["male"] == 1
    )


def by_xy(method, **arguments):
    return cx.train(
        rows()[NUMBERS], rows().Class, method, **({"control": CV, "seed": 1} | arguments)
    )


def pairs():
    control = cx.TrainControl("lpocv")
    return cx.train("Class ~ tau + age", rows(14), "glm", control=control, seed=1)


def select(selector, functions, **arguments):
    control = (cx.RfeControl if selector is cx.rfe else cx.SbfControl)("cv", 3)
    return selector(
        rows()[NUMBERS], rows().Class, functions=functions, control=control, seed=1, **arguments
    )


UNMOVED = {
    "dot": lambda: cx.train("Class ~ .", rows().drop(columns="on"), "lda", control=CV, seed=1),
    "terms": lambda: cx.train(
        "tau ~ site * age + on + I(p_tau^2)", rows(), "lm", control=CV, seed=1
    ),
    "xy": lambda: by_xy("svmRadial", metric="ROC", pre_process=["center", "scale"]),
    "as-in": lambda: by_xy("rpart", as_in="caret-7.0", weights=np.arange(48) + 1.0),
    "corrected": lambda: cx.train(rows()[["tau", "site"]], rows().Class, "knn", control=CV, seed=1),
    "select": lambda: by_xy("glm", select=cx.Rfe([2], "lr", cx.RfeControl("cv", 2))),
    "lpocv": pairs,
    "rfe": lambda: select(cx.rfe, "rf", sizes=[2], ntree=10),
    "sbf": lambda: select(cx.sbf, "lda"),
    "roc": lambda: cx.roc(rows().Class, rows().tau, event="Impaired"),
    "importance": lambda: cx.var_imp(by_xy("glm")),
    "pre-process": lambda: cx.pre_process(rows()[NUMBERS], ["center", "scale"]),
    "resamples": lambda: cx.resamples({"glm": by_xy("glm"), "lda": by_xy("lda")}),
}
MOVED = {
    "logical-slopes": lambda: cx.train("tau ~ on:age", rows(), "lm", control=CV, seed=1),
    "precision-recall": lambda: by_xy("glm", metric="AUC"),
}
