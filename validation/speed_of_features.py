"""Every public feature on small, usual and ten-times tables, beside its peers."""

import functools
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import (
    calibration,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    gaussian_process,
    impute,
    linear_model,
    metrics,
    model_selection,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.cross_decomposition import PLSRegression
from sklearn.pipeline import make_pipeline

import circumflex as cx
from validation.cohorts import R_TABLE, SIZES, cohort, for_r
from validation.timing import r_seconds_each, seconds_each

FOLDS = cx.TrainControl("cv", 5)
STEPS = ["center", "scale"]
R_FOLDS = "trControl = trainControl('cv', 5, classProbs = TRUE, summaryFunction = twoClassSummary)"
METHODS = {  # One candidate, R's switch for silence, and scikit-learn's nearest estimator.
    "gaussprRadial": (
        {"sigma": 0.03},
        "",
        gaussian_process.GaussianProcessClassifier(
            gaussian_process.kernels.RBF(4.1), optimizer=None
        ),
    ),
    "gbm": (
        {"n.trees": 100, "interaction.depth": 2, "shrinkage": 0.1, "n.minobsinnode": 5},
        "verbose = FALSE",
        ensemble.HistGradientBoostingClassifier(max_leaf_nodes=3, min_samples_leaf=5),
    ),
    "glm": (None, "", linear_model.LogisticRegression(C=np.inf)),
    "glmnet": (
        {"alpha": 0.5, "lambda": 0.01},
        "",
        linear_model.LogisticRegression(l1_ratio=0.5, C=0.4, solver="saga"),
    ),
    "knn": ({"k": 7}, "", neighbors.KNeighborsClassifier(7)),
    "lda": (None, "", discriminant_analysis.LinearDiscriminantAnalysis()),
    "multinom": ({"decay": 0.1}, "trace = FALSE", linear_model.LogisticRegression(C=5)),
    "naive_bayes": ({"laplace": 0, "usekernel": False, "adjust": 1}, "", naive_bayes.GaussianNB()),
    "nnet": (
        {"size": 3, "decay": 0.1},
        "trace = FALSE",
        neural_network.MLPClassifier([3], "logistic", solver="lbfgs", alpha=0.1, max_iter=100),
    ),
    "pls": ({"ncomp": 3}, "", PLSRegression(3)),
    "rf": ({"mtry": 4}, "", ensemble.RandomForestClassifier(500, max_features=4)),
    "rpart": (
        {"cp": 0.01},
        "",
        tree.DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7),
    ),
    "rpart1SE": (None, "", tree.DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7)),
    "rpart2": ({"maxdepth": 3}, "", tree.DecisionTreeClassifier(max_depth=3, min_samples_leaf=7)),
    "treebag": (None, "", ensemble.BaggingClassifier(n_estimators=25)),
    "svmLinear": ({"C": 1}, "", svm.SVC(kernel="linear", probability=True)),
    "svmPoly": (
        {"degree": 2, "scale": 0.05, "C": 1},
        "",
        svm.SVC(kernel="poly", degree=2, gamma=0.05, coef0=1, probability=True),
    ),
    "svmRadial": ({"sigma": 0.03, "C": 1}, "", svm.SVC(gamma=0.03, probability=True)),
}


@functools.cache
def given(n_rows):
    d = cohort(n_rows)
    x, path = d.select_dtypes("number"), Path(tempfile.mkdtemp(), "cohort.csv")
    d.to_csv(path, index=False)
    fit, other = (
        cx.train(x, d.y, each, metric="ROC", control=FOLDS, seed=1) for each in ("glm", "lda")
    )
    return SimpleNamespace(
        d=d,
        x=x,
        y=d.y,
        path=path,
        fit=fit,
        other=other,
        events=(d.y == "a").to_numpy(),
        gaps=x.mask(np.random.default_rng(0).random(x.shape) < 0.02),
        guess=np.where(x.x1 > 0.5, "a", "b"),
        curve=cx.roc(d.y, x.x1, event="a"),
        second=cx.roc(d.y, x.x2, event="a"),
        peer=linear_model.LogisticRegression().fit(x, d.y),
        honest=cx.nested(fit, seed=1),
    )


R_GIVEN = f"""{R_TABLE}
gaps <- x; set.seed(1); gaps[matrix(runif(prod(dim(x))) < 0.02, nrow(x))] <- NA
guess <- factor(ifelse(x$x1 > 0.5, "a", "b"))
roc_of <- function(score) pROC::roc(y, score, levels = c("b", "a"), direction = "<")
curve <- roc_of(x$x1); second <- roc_of(x$x2)
fit_of <- function(method) {{
  set.seed(1)
  train(x, y, method, metric = "ROC", trControl = trainControl(
    "cv", 5, classProbs = TRUE, summaryFunction = twoClassSummary, savePredictions = TRUE))
}}
path <- tempfile(); write.csv(d, path, row.names = FALSE)
"""
R_FITS = "fit <- fit_of('glm'); other <- fit_of('lda')"


def cross_validated(g, estimator):
    """As a scikit-learn user would: dummies, scaling inside each fold, and a last fit."""
    model, x = (
        make_pipeline(preprocessing.StandardScaler(), estimator),
        pd.get_dummies(g.d.drop(columns="y"), drop_first=True).to_numpy(float),
    )
    scorer = "r2" if isinstance(estimator, PLSRegression) else "roc_auc"
    model_selection.cross_val_score(model, x, g.events, cv=5, scoring=scorer)
    model.fit(x, g.events)


def _training(method):
    grid, quiet, estimator = METHODS[method]
    values = ", ".join(f"{name} = {str(value).upper()}" for name, value in (grid or {}).items())
    more = ", ".join(filter(None, [R_FOLDS, grid and f"tuneGrid = data.frame({values})", quiet]))
    return (
        lambda g: cx.train(
            "y ~ .",
            g.d,
            method,
            metric="ROC",
            control=FOLDS,
            tune_grid=grid,
            pre_process=STEPS,
            seed=1,
        ),
        f"train(y ~ ., d, method = '{method}', metric = 'ROC', "
        f"preProcess = c('center', 'scale'), {more})",
        lambda g: cross_validated(g, estimator),
    )


def _step(step, peer=None, table="x"):
    def ours(g):
        return cx.pre_process(getattr(g, table), step).predict(getattr(g, table))

    code = f"predict(preProcess({table}, '{step}'), {table})"
    return ours, code, peer and (lambda g: peer.fit_transform(getattr(g, table)))


def _delong(g):
    return g.curve.ci("delong")


def _scipy_bca(g):
    def auc(events, others, axis):
        return stats.mannwhitneyu(events, others, axis=axis, method="asymptotic").statistic

    scores = g.x.x1.to_numpy()
    stats.bootstrap((scores[g.events], scores[~g.events]), auc, n_resamples=4000, batch=500)


LOGISTIC = linear_model.LogisticRegression()
FEATURES = {  # Our call, the same in R, and the same in Python's libraries.
    **{f"train, {method}": _training(method) for method in METHODS},
    "train, an estimator": (
        lambda g: cx.train(
            "y ~ .", g.d, LOGISTIC, metric="ROC", control=FOLDS, pre_process=STEPS, seed=1
        ),
        None,
        lambda g: cross_validated(g, LOGISTIC),
    ),
    "train, up-sampling": (
        lambda g: cx.train(
            g.x, g.y, "glm", control=cx.TrainControl("cv", 5, sampling="up"), seed=1
        ),
        "train(x, y, 'glm', trControl = trainControl('cv', 5, sampling = 'up'))",
        None,
    ),
    "predict_proba": (
        lambda g: g.fit.predict_proba(g.x),
        "predict(fit, x, type = 'prob')",
        lambda g: g.peer.predict_proba(g.x),
    ),
    "rfe, logistic": (
        lambda g: cx.rfe(
            g.x, g.y, [2, 4, 8], functions="lr", control=cx.RfeControl("cv", 5), seed=1
        ),
        "rfe(x, y, c(2, 4, 8), rfeControl = rfeControl(lrFuncs, method = 'cv', number = 5))",
        lambda g: feature_selection.RFECV(LOGISTIC, step=6).fit(g.x, g.y),
    ),
    "sbf": (
        lambda g: cx.sbf(g.x, g.y, functions="lda", control=cx.SbfControl("cv", 5), seed=1),
        "sbf(x, y, sbfControl = sbfControl(ldaSBF, method = 'cv', number = 5))",
        lambda g: cross_validated(
            g, make_pipeline(feature_selection.SelectFpr(), METHODS["lda"][2])
        ),
    ),
    "nested": (
        lambda g: cx.nested(g.fit, seed=1),
        None,
        lambda g: model_selection.cross_val_score(
            model_selection.GridSearchCV(LOGISTIC, {}, scoring="roc_auc"), g.x, g.y
        ),
    ),
    "permutation_test": (
        lambda g: cx.permutation_test(g.fit, 9, seed=1),
        None,
        lambda g: model_selection.permutation_test_score(
            LOGISTIC, g.x, g.y, n_permutations=9, scoring="roc_auc"
        ),
    ),
    "calibrate": (
        lambda g: cx.calibrate(g.honest, method="isotonic", seed=1),
        None,
        lambda g: model_selection.cross_val_predict(
            calibration.IsotonicRegression(out_of_bounds="clip"), g.honest.probabilities, g.events
        ),
    ),
    "pre_process, scale": _step("scale", preprocessing.StandardScaler()),
    "pre_process, pca": _step(
        "pca", make_pipeline(preprocessing.StandardScaler(), decomposition.PCA(0.95))
    ),
    "pre_process, YeoJohnson": _step("YeoJohnson", preprocessing.PowerTransformer()),
    "pre_process, BoxCox": _step("BoxCox"),
    "pre_process, spatialSign": _step(
        "spatialSign", make_pipeline(preprocessing.StandardScaler(), preprocessing.Normalizer())
    ),
    "pre_process, knnImpute": _step("knnImpute", impute.KNNImputer(), "gaps"),
    "pre_process, medianImpute": _step(
        "medianImpute", impute.SimpleImputer(strategy="median"), "gaps"
    ),
    "dummy_vars": (
        lambda g: cx.dummy_vars("~ .", g.d).predict(g.d),
        "predict(dummyVars(~ ., d), d)",
        None,
    ),
    "near_zero_var": (lambda g: cx.near_zero_var(g.x), "nearZeroVar(x)", None),
    "find_correlation": (
        lambda g: cx.find_correlation(np.corrcoef(g.x.T), 0.35),
        "findCorrelation(cor(x), 0.35)",
        None,
    ),
    "find_linear_combos": (lambda g: cx.find_linear_combos(g.x), "findLinearCombos(x)", None),
    "create_folds": (
        lambda g: cx.create_folds(g.y, seed=1),
        "createFolds(y)",
        lambda g: list(model_selection.StratifiedKFold(10, shuffle=True).split(g.x, g.y)),
    ),
    "create_data_partition": (
        lambda g: cx.create_data_partition(g.y, seed=1),
        "createDataPartition(y)",
        lambda g: model_selection.train_test_split(g.y, stratify=g.y),
    ),
    "roc": (
        lambda g: cx.roc(g.y, g.x.x1, event="a").auc,
        "roc_of(x$x1)",
        lambda g: metrics.roc_auc_score(g.y, g.x.x1),
    ),
    "roc, DeLong interval": (_delong, "pROC::ci.auc(curve)", None),
    "roc, bootstrap interval": (
        lambda g: g.curve.ci("bootstrap", n_boot=500, seed=1),
        "pROC::ci.auc(curve, method = 'bootstrap', boot.n = 500)",
        None,
    ),
    "roc, BCa interval": (lambda g: g.curve.ci("bca", n_boot=4000, seed=1), None, _scipy_bca),
    "roc, best point": (lambda g: g.curve.coords("best"), "pROC::coords(curve, 'best')", None),
    "roc_test": (lambda g: cx.roc_test(g.curve, g.second), "pROC::roc.test(curve, second)", None),
    "confusion_matrix": (
        lambda g: cx.confusion_matrix(g.guess, g.y).by_class,
        "confusionMatrix(guess, y)",
        lambda g: metrics.classification_report(g.y, g.guess),
    ),
    "var_imp": (lambda g: cx.var_imp(g.fit), "varImp(fit)", None),
    "resamples": (
        lambda g: cx.resamples({"a": g.fit, "b": g.other}).diff(),
        "diff(resamples(list(a = fit, b = other)))",
        None,
    ),
    "thresholder": (
        lambda g: cx.thresholder(g.fit, [0.3, 0.5]),
        "thresholder(fit, c(0.3, 0.5))",
        None,
    ),
    "read_table": (
        lambda g: cx.read_table(g.path),
        "read.csv(path)",
        lambda g: pd.read_csv(g.path),
    ),
}


def timed(name, n_rows):
    n_rows = min(n_rows, 600) if "gausspr" in name else n_rows  # kernlab would take an hour.
    (ours, code, peer), g, peers = FEATURES[name], given(n_rows), {}
    if code is not None:
        set_up = R_GIVEN + R_FITS * ("fit" in code)
        peers["R"] = r_seconds_each(code, set_up, **for_r(g.d))
    if peer is not None:
        peers["Python"] = seconds_each(lambda: peer(g))
    return f"{name}, {n_rows:,} rows", seconds_each(lambda: ours(g), is_compiled=True), peers


def works():
    return {
        f"{name} {size}": functools.partial(timed, name, n_rows)
        for name in FEATURES
        for size, n_rows in SIZES.items()
    }
