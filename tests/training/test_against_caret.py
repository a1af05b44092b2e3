"""train's options against live caret."""

import numpy as np
import pytest

import circumflex as cx
from tests.support import assert_close, assert_r_agrees, simulated
from validation.plain_r import in_r

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]


@pytest.mark.parametrize(
    "control",
    [
        cx.TrainControl("repeatedcv", 3, 2, selection_function="oneSE"),
        cx.TrainControl("LGOCV", 4, p=0.6, selection_function="tolerance", search="random"),
        cx.TrainControl("LOOCV"),
        cx.TrainControl("cv", 30),
        cx.TrainControl("none"),
        cx.TrainControl(index=[np.arange(30)[::-1], np.arange(10, 40)]),
        cx.TrainControl("cv", index_out={"late": range(30, 40), "early": [7, 2, 4, 1, 0]}),
    ],
    ids=lambda control: control.describe(0),
)
@pytest.mark.parametrize(("method", "metric"), [("knn", "Kappa"), ("svmRadial", "ROC")])
@pytest.mark.parametrize("max_fits", [None, 4])
def test_each_scheme_whole_and_sampled(x6, control, method, metric, max_fits):
    x, y = x6
    assert_r_agrees(
        cx.train(x[:40], y[:40], method, metric=metric, control=control, seed=5), max_fits=max_fits
    )


@pytest.mark.parametrize("method", ["glm", "knn", "svmRadial", "rf"])
def test_all_steps_inside_each_resample(ad, method):
    x = ad.loc[:99, ["tau", "Ab_42", "age", "Genotype"]].assign(rare=np.arange(100) < 4, one=1)
    x.loc[::7, "tau"] = np.nan
    steps, control = ["medianImpute", "scale", "center", "nzv", "zv"], cx.TrainControl("cv", 4)
    assert_r_agrees(
        cx.train(
            x, ad.Class[:100], method, metric="ROC", pre_process=steps, control=control, seed=2
        )
    )


def test_stock_caret_drops_resamples_that_lack_a_level():
    x, y = simulated(0)
    x["site"] = ["rare", *["a", "b", "b"] * 13]
    fixed, stock = (
        cx.train(x, y, "glm", control=cx.TrainControl("cv", 4), seed=1, as_in=as_in)
        for as_in in (None, "caret-7.0")
    )
    assert [fit.resample["Accuracy"].isna().sum() for fit in (fixed, stock)] == [0, 1]
    assert "lack a factor level" in fixed.departures[0]
    assert_r_agrees(fixed)
    assert_r_agrees(stock)


def test_one_stream_carries_through_a_script_as_in_plain_r(ad):
    data, stream = ad[["tau", "Ab_42", "age", "Genotype", "Class"]], cx.RStream(7)
    data = data.astype({"Genotype": "category"})
    rows = cx.create_data_partition(data.Class, 0.4, seed=stream)
    options = {
        "control": cx.TrainControl("cv", 3, search="random"),
        "metric": "ROC",
        "seed": stream,
    }
    fits = [
        cx.train("Class ~ .", data.iloc[rows], method, as_in="caret-7.0", **options)
        for method in ("rf", "svmRadial", "knn")
    ]
    theirs = in_r(
        """
        d <- data.frame(input$d, stringsAsFactors = TRUE)
        start_stream(list(seed = 7, kind = "Rejection"))
        rows <- createDataPartition(d$Class, p = 0.4)[[1]]
        control <- trainControl("cv", 3, search = "random", classProbs = TRUE,
                                summaryFunction = twoClassSummary)
        fits <- lapply(c("rf", "svmRadial", "knn"), function(method) {
          train(Class ~ ., d[rows, ], method = method, metric = "ROC", trControl = control)
        })
        list(runif(1), lapply(fits, function(fit) {
          list(as.matrix(fit$results), as.matrix(predict(fit, d[rows, ], type = "prob")))
        }))
        """,
        d={name: np.array(cells.tolist()) for name, cells in data.astype({"age": float}).items()},
    )
    assert stream.runif(1) == theirs[0]
    for fit, (results, probabilities) in zip(fits, theirs[1], strict=True):
        assert_close(fit.results, results)
        assert_close(fit.predict_proba(data.iloc[rows]), probabilities)
    assert fits[2].seed is None
    assert_r_agrees(fits[2])


def test_metrics_round_as_carets_do(x6):
    """Winners are picked by exact comparison, so even the last bit matters."""
    for metric, summary in [("ROC", "twoClassSummary"), ("Kappa", "defaultSummary")]:
        fit = cx.train(
            *x6, "knn", metric=metric, control=cx.TrainControl("boot", 40, class_probs=True), seed=1
        )
        theirs = in_r(
            "d <- data.frame(input$d, stringsAsFactors = TRUE);"
            f"t(sapply(split(d, d$Resample), {summary}, lev = levels(d$obs)))",
            d={
                name: np.array(cells.tolist())
                for name, cells in fit.pred.drop(columns="row")
                .rename(columns={"prob": "Control"})
                .items()
            },
        )
        assert_close(fit.resample.drop(columns="Resample"), theirs, "exact")


def test_a_million_seeds_are_drawn_with_replacement_on_both_sides():
    x, y = simulated(0, n_rows=12, n_columns=1)
    grid, control = {"k": range(1, 27_800)}, cx.TrainControl("lpocv")
    fit = cx.train(x, y, "knn", tune_grid=grid, control=control, seed=1)
    assert fit.plan.seeds.size > 1_000_000
    assert not assert_r_agrees(fit, max_fits=0).complete
