"""The everyday methods under 10 x 10 cross-validation, each with caret's default grid."""

import functools
from pathlib import Path

import numpy as np
from sklearn import (
    cross_decomposition,
    discriminant_analysis,
    ensemble,
    linear_model,
    neural_network,
    svm,
)
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import circumflex as cx
from circumflex.data.outcome import TASKS
from circumflex.models.registry import methods_for
from validation import datasets
from validation.timing import cpu_seconds, extrapolated, r_seconds, warm_seconds

METHODS = ("lm", "lda", "qda", "svmLinear", "pls", "multinom", "nnet", "gbm")
VARIANTS = ("lda2", "pcr", "glmStepAIC", "svmRadialCost", "svmRadialSigma", "xgbTree")
"""These are timed against caret alone."""
WORKAROUNDS = Path(__file__).parent / "matrix" / "workarounds.R"
QUIET = {
    "xgbTree": "nthread = 1",
    "glmStepAIC": "trace = FALSE",
    "multinom": "trace = FALSE",
    "nnet": "trace = FALSE",
    "gbm": "verbose = FALSE",
}


@functools.cache
def table_for(task):
    if task == "two-class":
        table = cx.ad_data().select_dtypes("number").iloc[:, 5:25].join(cx.ad_data()["Class"])
    elif task == "multi-class":
        table = datasets.frame_from_r(datasets.mlbench("Vehicle")).head(400)
    else:
        table = datasets.frame_from_r("MASS::Boston[1:400, -12]")
    return table.iloc[:, :-1], table.iloc[:, -1]


def peers_for(method, is_regression, grid):
    """scikit-learn's nearest estimators, one for each fit that caret makes."""
    if method == "gbm":
        kind = (
            ensemble.GradientBoostingRegressor
            if is_regression
            else ensemble.GradientBoostingClassifier
        )
        more = {"n_estimators": 150, "subsample": 0.5, "min_samples_leaf": 10, "max_depth": None}
        return [kind(max_leaf_nodes=splits + 1, **more) for splits in (1, 2, 3)]
    if method == "nnet":
        kind = neural_network.MLPRegressor if is_regression else neural_network.MLPClassifier
        more = {"activation": "logistic", "solver": "lbfgs", "max_iter": 100}
        return [kind(hidden_layer_sizes=[int(size)], alpha=decay, **more) for size, decay in grid]
    if method == "multinom":
        return [
            linear_model.LogisticRegression(C=1 / (2 * decay) if decay else np.inf)
            for (decay,) in grid
        ]
    return [
        {
            "lm": linear_model.LinearRegression(),
            "lda": discriminant_analysis.LinearDiscriminantAnalysis(),
            "qda": discriminant_analysis.QuadraticDiscriminantAnalysis(tol=1e-12),
            "svmLinear": (svm.SVR if is_regression else svm.SVC)(kernel="linear"),
            "pls": cross_decomposition.PLSRegression(3, scale=False),
        }[method]
    ]


def sklearn_seconds(fit):
    x, y, resamples = fit.data.predictors.values.T.copy(), fit.outcome.codes, fit.plan.resamples
    method, n_classes = fit.call.learner.method.name, len(fit.outcome.levels)
    if method == "pls" and n_classes:
        y = np.eye(n_classes)[y]
    elif method == "svmLinear" and not n_classes:
        y = (y - y.mean()) / y.std()  # As kernlab does, and it makes the problem the same.
    peers = peers_for(method, not n_classes, fit.plan.grid)

    def work(count):
        for i in range(count):
            rows = resamples.training_rows(i)
            scaled = StandardScaler().fit(x[rows]).transform(x)
            for peer in peers:
                peer.fit(scaled[rows], y[rows]).predict(scaled[resamples.held_out[i]])

    large = 4 if method in ("gbm", "nnet") else 41
    with threadpool_limits(1):
        return extrapolated(lambda n: cpu_seconds(lambda: work(n)), 1, large, len(resamples))


def caret_seconds(fit, options, repeats=10):
    outcome = "factor(input$y)" if fit.outcome.levels else "input$y"
    method = fit.call.learner.method.name
    model = "with_listed_booster()" if method == "xgbTree" else f"'{method}'"
    more = ", ".join(filter(None, [QUIET.get(method), *(f"{name} = TRUE" for name in options)]))

    def seconds_for(repeats):
        return r_seconds(
            f"{WORKAROUNDS.read_text()}\n"
            f"train(as.data.frame(input$x), {outcome}, {model}, preProcess = c('center', "
            "'scale'),trControl = trainControl('repeatedcv', 10, "
            f"{repeats}){', ' * bool(more)}{more})",
            x=fit.data.predictors.values.T.copy(),
            y=fit.outcome.numbers,
        )

    seconds_for(1)
    return seconds_for(repeats)


def timed(method, task):
    """The two that are slowest in caret get one repeat, on both sides."""
    repeats = 1 if method in ("glmStepAIC", "xgbTree") else 10
    (x, y), control = table_for(task), cx.TrainControl("repeatedcv", 10, repeats)
    options = {"linout": True} if (method, task) == ("nnet", "regression") else {}
    fits = []

    def work():
        fits.append(
            cx.train(
                x, y, method, pre_process=["center", "scale"], control=control, seed=1, **options
            )
        )

    seconds = warm_seconds(work, 1 if method in ("gbm", "nnet", "xgbTree") else 3)
    peers = {"caret": caret_seconds(fits[0], options, repeats)}
    if method in METHODS:
        peers["scikit-learn"] = sklearn_seconds(fits[0])
    return f"{method}, {task}", seconds, peers


def works():
    """By name, such as `gbm-regression`."""
    return {
        f"{method}-{task}": functools.partial(timed, method, task)
        for method in (*METHODS, *VARIANTS)
        for task in TASKS
        if method in methods_for(task)
    }
