"""Single methods, rfe, BCa and the whole Grassi study, on a table of that study's size."""

import time
from pathlib import Path

import pandas as pd
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import circumflex as cx
from validation.cohorts import R_TABLE, cohort, for_r
from validation.timing import (
    caret_seconds,
    cpu_seconds,
    peak_memory,
    r_data,
    r_seconds,
    r_seconds_each,
    seconds_each,
    sklearn_seconds,
)

TABLE = cx.read_table(Path(__file__).parent / "data" / "ad_123x36.csv")
X, Y = TABLE.drop(columns="Class"), TABLE["Class"]
PAIRS = cx.TrainControl("lpocv", search="random")


def train(method, x=X, **options):
    return cx.train(x, Y, method, control=PAIRS, event="Impaired", seed=42, **options)


def timed_train(method, **options):
    train(method, tune_length=1)
    fits = []
    return cpu_seconds(lambda: fits.append(train(method, **options))), fits[0]


def svm():
    seconds, fit = timed_train("svmRadial", tune_length=200)

    def peer(sigma, cost):
        return make_pipeline(StandardScaler(), SVC(C=cost, gamma=sigma, probability=True))

    peers = {"caret": caret_seconds(fit, 1, 5), "scikit-learn": sklearn_seconds(fit, peer, 1, 6)}
    return "svmRadial, 2,790 pairs x 200 candidates", seconds, peers


def knn():
    seconds, fit = timed_train("knn", tune_grid={"k": range(1, 42, 2)})
    peers = {
        "caret": caret_seconds(fit, 10, 70),
        "scikit-learn": sklearn_seconds(fit, lambda k: KNeighborsClassifier(int(k)), 10, 110),
    }
    return "knn, 2,790 pairs x 21 values of k", seconds, peers


def glm():
    seconds, fit = timed_train("glm")
    peers = {
        "caret": caret_seconds(fit, 50, 350),
        "scikit-learn": sklearn_seconds(fit, LogisticRegression, 50, 350),
    }
    return "glm, 2,790 pairs", seconds, peers


def glmnet(x=X, terms=""):
    seconds, fit = timed_train("glmnet", x=x, tune_length=200)

    def peer(alpha, penalty):
        model = LogisticRegression(l1_ratio=alpha, C=1 / (121 * penalty), solver="saga")
        return make_pipeline(StandardScaler(), model)

    peers = {"caret": caret_seconds(fit, 1, 4), "scikit-learn": sklearn_seconds(fit, peer, 1, 4)}
    return f"glmnet{terms}, 2,790 pairs x 200 candidates", seconds, peers


def cubic():
    return glmnet(cx.polynomial_features(X), " on cubic terms")


def gausspr():
    seconds, fit = timed_train("gaussprRadial", tune_length=200)

    def peer(sigma):
        model = GaussianProcessClassifier(RBF((2 * sigma) ** -0.5), optimizer=None)
        return make_pipeline(StandardScaler(), model)

    peers = {"caret": caret_seconds(fit, 1, 5), "scikit-learn": sklearn_seconds(fit, peer, 1, 4)}
    return "gaussprRadial, 2,790 pairs x 200 candidates", seconds, peers


def caret_rfe_seconds(profile):
    return r_seconds(
        "rfe(as.data.frame(input$x), factor(input$y), 1:36,"
        "rfeControl = rfeControl(rfFuncs, method = 'cv', number = 10))",
        **r_data(profile),
    )


def rfe():
    def work():
        return cx.rfe(
            X, Y, range(1, 37), control=cx.RfeControl("cv", 10), event="Impaired", seed=42
        )

    theirs = caret_rfe_seconds(work())
    return "rfe with forests, 10 folds x 36 sizes", cpu_seconds(work, 3), {"caret": theirs}


def study():
    def run(**settings):
        return cx.grassi(TABLE, "Class", "Impaired", outer_folds=0, seed=42, **settings)

    run(candidates=1, rfe_runs=1, rfe_trees=5)
    results = []
    seconds = cpu_seconds(lambda: results.append(run()))
    search, single = results[0].search, results[0].published.single_features["tau"].pairs.origin
    theirs = 100 * caret_rfe_seconds(search.rfe.runs[0]) + 36 * caret_seconds(single, 30, 130)
    for model in search.models:
        step = max(2, 150 // len(model.fit.plan.grid))
        theirs += caret_seconds(model.fit, step // 2, step // 2 + step)
    print(f"\n{peak_memory()}\n")
    return "The Grassi study as published", seconds, {"caret": theirs}


def bca():
    pairs = train("glm").pairs
    theirs = r_seconds(
        """
        statistic <- function(place, i) mean(input$pairs[place[i[1:30]], place[i[-(1:30)]]])
        resampled <- boot::boot(c(1:30, 1:93), statistic, 10000, strata = rep(1:0, c(30, 93)))
        boot::boot.ci(resampled, type = "bca")
        """,
        pairs=pairs.matrix,
    )
    seconds = cpu_seconds(lambda: pairs.ci("bca", n_boot=10_000, seed=1), 5)
    return "BCa of a pair matrix, 10,000 resamples", seconds, {"boot": theirs}


def workers():
    """Print the wall time of the SVM search with one and two workers, and its peak memory."""
    train("svmRadial", tune_length=1)
    seconds, tables = [], []
    for n_jobs in (1, 2):
        start = time.perf_counter()
        tables.append(train("svmRadial", tune_length=200, n_jobs=n_jobs).results)
        seconds.append(time.perf_counter() - start)
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    print(
        f"\nThe SVM search takes {seconds[0]:.1f} s with one worker and {seconds[1]:.1f} s with "
        f"two ({seconds[0] / seconds[1]:.2f}x), with identical results. {peak_memory()}"
    )


def forest(n_rows):
    x, y = cohort(n_rows, 36).select_dtypes("number"), cohort(n_rows, 36)["y"]
    alone = {"control": cx.TrainControl("none"), "tune_grid": {"mtry": 6}, "seed": 1}
    ours = seconds_each(lambda: cx.var_imp(cx.train(x, y, importance=True, **alone)), True)
    theirs = r_seconds_each(
        "ranger::ranger(x = x, y = y, mtry = 6, importance = 'permutation', num.threads = 1)",
        R_TABLE,
        **for_r(cohort(n_rows, 36)),
    )
    return f"One forest with importance, {n_rows:,} x 36", ours, {"ranger": theirs}


def ranger(task):
    """caret is timed on the first repeat alone, and its time is multiplied by ten."""
    table = cohort(120)
    formula = "y ~ ." if task == "classes" else "x1 ~ ."

    def work(repeats):
        control = cx.TrainControl("repeatedcv", 10, repeats=repeats)
        return cx.train(formula, table, "ranger", control=control, seed=1)

    work(1)
    theirs = r_seconds(
        f"""{R_TABLE}
        train({formula}, d, "ranger", trControl = trainControl("cv", 10), num.threads = 1)""",
        **for_r(table),
    )
    ours = cpu_seconds(lambda: work(10))
    return f"ranger for {task}, 120 x 21, 10 x 10 folds x 6", ours, {"caret": 10 * theirs}
