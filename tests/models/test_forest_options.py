"""rf's options and its final model, against stock caret on simulated data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import circumflex as cx
from tests.models.stock import from_caret

pytestmark = [pytest.mark.live_r, pytest.mark.filterwarnings("ignore")]

SITES = np.arange(60) % 2
FOR_CLASSES = {
    "importance = TRUE": {"importance": True},
    "classwt = c(c = 3, a = 1, b = .7)": {"classwt": {"c": 3, "a": 1, "b": 0.7}},
    "sampsize = 3": {"sampsize": 3},
    "sampsize = 3, replace = FALSE": {"sampsize": 3, "replace": False},
    "replace = FALSE, importance = TRUE": {"replace": False, "importance": True},
    "sampsize = c(4, 5, 3)": {"sampsize": [4, 5, 3]},
    "sampsize = c(4, 5, 3), replace = FALSE": {"sampsize": [4, 5, 3], "replace": False},
    "sampsize = c(1, 2), strata = 0:59 %% 2": {"sampsize": [1, 2], "strata": SITES},
    "maxnodes = 4, importance = TRUE": {"maxnodes": 4, "importance": True},
    "sampsize = 20, nodesize = 6": {"sampsize": 20, "nodesize": 6},
}
FOR_NUMBERS = {
    "importance = TRUE": {"importance": True},
    "sampsize = 20": {"sampsize": 20},
    "replace = FALSE, nodesize = 2": {"replace": False, "nodesize": 2},
    "maxnodes = 5, importance = TRUE": {"maxnodes": 5, "importance": True},
    "maxnodes = 1": {"maxnodes": 1},
}


def simulated(seed, has_classes):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["u", "v", "w"])
    table = table.assign(w=table.w.round(), f=rng.choice(list("pqrs"), 60))
    y = table.u + table.w + rng.normal(size=60)
    return table.assign(y=pd.qcut(y, [0, 0.5, 0.8, 1], list("abc")) if has_classes else y)


@pytest.mark.parametrize("has_classes", [True, False])
def test_options_and_final_model_equal_rs(has_classes):
    table, calls = simulated(1, has_classes), FOR_CLASSES if has_classes else FOR_NUMBERS
    found = []
    for options in calls.values():
        control = cx.TrainControl("cv", number=3)
        fit = cx.train(
            table.drop(columns="y"), table.y, "rf", control=control, seed=3, ntree=15, **options
        )
        names = ["importance", "importanceSD", "err_rate", "confusion", "mse", "rsq", "mtry"]
        parts = [
            fit.results.get("RMSE", fit.results.get("Accuracy")),
            *map(fit.final_model.get, names),
        ]
        found.append(np.concatenate([np.ravel(each, "F") for each in parts if each is not None]))
    fits = ", ".join(f"one({call})" for call in calls)
    expected = from_caret(
        table,
        f"""one <- function(...) {{
            set.seed(3)
            fit <- train(x, y, "rf", trControl = trainControl("cv", 3), ntree = 15, ...)
            names <- c("importance", "importanceSD", "err.rate", "confusion", "mse", "rsq", "mtry")
            unname(c(fit$results[[fit$metric]], unlist(fit$finalModel[names])))
        }}
        list({fits})""",
    )
    pieces = np.split(expected, np.cumsum([len(each) for each in found])[:-1])
    differing = [
        call
        for call, ours, theirs in zip(calls, found, pieces, strict=True)
        if not np.allclose(ours, theirs, rtol=0, atol=1e-10, equal_nan=True)
    ]
    assert not differing


def test_rfe_passes_the_options_to_each_forest():
    table = simulated(2, has_classes=True)
    options = {"ntree": 15, "sampsize": [5, 5, 4], "classwt": [1, 2, 3], "maxnodes": 5}
    control = cx.RfeControl(method="cv", number=3)
    fit = cx.rfe(table.drop(columns="y"), table.y, sizes=[2, 3], control=control, seed=1, **options)
    expected = from_caret(
        table,
        """set.seed(1)
        rfe(x, y, sizes = 2:3, rfeControl = rfeControl(rfFuncs, method = "cv", number = 3),
            ntree = 15, sampsize = c(5, 5, 4), classwt = 1:3, maxnodes = 5)$results$Accuracy""",
    )
    assert_allclose(fit.results.Accuracy, expected, rtol=0, atol=1e-12)


def test_a_saved_forest_prints_as_in_r_and_plots(iris, tmp_path):
    control = cx.TrainControl("none")
    fit = cx.train("Species ~ .", iris, "rf", control=control, seed=1, ntree=50)
    fit.save(tmp_path / "forest")
    model = cx.load(tmp_path / "forest").final_model
    assert "        OOB estimate of  error rate: 5.33%\nConfusion matrix:" in str(model)
    assert "No. of variables tried at each split: 2" in str(model)
    assert len(model.plot().axes[0].lines) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampsize": 1}, "at least 2"),
        ({"sampsize": [5, 5]}, "each of the 3 classes"),
        ({"sampsize": [51, 5, 5]}, "above the rows of a class"),
        ({"sampsize": 151}, "above the 150 training rows"),
        ({"strata": [1, 2]}, "each of the 150 rows"),
        ({"maxnodes": 1}, "above 1"),
        ({"classwt": [0, 1, 1]}, "above 0"),
    ],
)
def test_options_that_cannot_work_are_refused(iris, options, message):
    with pytest.raises((cx.InputError, cx.FitError), match=message):
        cx.train("Species ~ .", iris, "rf", control=cx.TrainControl("none"), seed=1, **options)
