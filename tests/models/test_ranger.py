"""ranger against stock caret, on simulated data with ties, factors and case weights."""

import os

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from tests.models.stock import from_caret

pytestmark = [pytest.mark.live_r, pytest.mark.filterwarnings("ignore")]

OPTIONS = {
    'importance = "impurity"': {"importance": "impurity"},
    'importance = "permutation", max.depth = 3': {"importance": "permutation", "max_depth": 3},
    'importance = "permutation", replace = FALSE': {"importance": "permutation", "replace": False},
    "weights = 1 + 0:59 %% 7": {"weights": 1 + np.arange(60) % 7},
    "weights = 1:60, replace = FALSE, sample.fraction = .4": {
        "weights": np.arange(1, 61),
        "replace": False,
        "sample_fraction": 0.4,
    },
}


def simulated(seed, n_classes, n_columns):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(60, n_columns))).add_prefix("x")
    table = table.assign(x1=table.x1.round(), f=rng.choice(list("pqrstu"), 60))
    table.loc[7, "f"] = "o"  # Some resamples lack this level.
    y = table.x0 + table.x1 + rng.normal(size=60)
    return table.assign(
        y=pd.qcut(y, n_classes, list("abcdef")[:n_classes]) if n_classes else y.round(1)
    )


def _ours(table, seed, class_probs, options):
    control = cx.TrainControl("cv", number=2, search="random", class_probs=class_probs)
    x = table.drop(columns="y")
    fit = cx.train(
        x, table.y, "ranger", control=control, tune_length=4, seed=seed, num_trees=6, **options
    )
    model, predicted = fit.final_model, fit.predict_proba(x) if class_probs else fit.predict(x)
    if isinstance(predicted, pd.Series) and predicted.dtype == "category":
        predicted = predicted.cat.codes + 1
    parts = [
        np.sort(fit.results.get("RMSE", fit.results.get("Accuracy"))),
        model.mtry,
        model.prediction_error,
        predicted,
    ]
    parts += [model.get("r_squared", []), model.get("variable_importance", [])]
    return np.concatenate([np.ravel(each, "F") for each in parts])


@pytest.mark.parametrize("seed", range(int(os.environ.get("CIRCUMFLEX_SEEDS", "1"))))
@pytest.mark.parametrize(
    ("n_classes", "class_probs", "n_columns"), [(0, False, 4), (2, True, 40), (5, False, 3)]
)
def test_forests_equal_rs(seed, n_classes, class_probs, n_columns):
    table, calls = simulated(seed, n_classes, n_columns), dict(OPTIONS)
    for replace in (True, False) if n_classes else ():
        fractions = np.linspace(0.05, 0.15, n_classes).round(3).tolist()
        call = f"sample.fraction = c{tuple(fractions)}, replace = {str(replace).upper()}"
        calls[call] = {"sample_fraction": fractions, "replace": replace}
    found = [_ours(table, seed + i, class_probs, each) for i, each in enumerate(calls.values())]
    fits = ", ".join(f"one({seed + i}, {call})" for i, call in enumerate(calls))
    expected = from_caret(
        table,
        f"""probs <- {str(class_probs).upper()}
        one <- function(start, ...) {{
            set.seed(start)
            control <- trainControl("cv", 2, search = "random", classProbs = probs)
            fit <- train(x, y, "ranger", trControl = control, tuneLength = 4, num.trees = 6, ...)
            model <- fit$finalModel
            predicted <- as.numeric(unlist(predict(fit, x, if (probs) "prob" else "raw")))
            unname(c(sort(fit$results[[fit$metric]]), model$mtry, model$prediction.error,
                predicted, model$r.squared, model$variable.importance))
        }}
        list({fits})""",
    )
    pieces = np.split(expected, np.cumsum([len(each) for each in found])[:-1])
    differing = {
        call: np.flatnonzero(~np.isclose(ours, theirs, rtol=0, atol=1e-10))[:8].tolist()
        for call, ours, theirs in zip(calls, found, pieces, strict=True)
    }
    assert not any(differing.values()), str(differing)


GRIDS = {
    "NULL": None,
    'expand.grid(splitrule = c("gini", "extratrees"), min.node.size = 2:1, mtry = 3:2)': (
        cx.expand_grid(splitrule=["gini", "extratrees"], min_node_size=[2, 1], mtry=[3, 2])
    ),
    'data.frame(min.node.size = 1, splitrule = c("gini", "extratrees"), mtry = 2:3)': {
        "min.node.size": [1, 1],
        "splitrule": ["gini", "extratrees"],
        "mtry": [2, 3],
    },
}


@pytest.mark.parametrize("scheme", ["cv", "oob"])
def test_tied_candidates_are_settled_and_listed_as_in_caret(scheme):
    x = pd.DataFrame(np.arange(36.0).reshape(12, 3) + 1000 * (np.arange(12) > 5)[:, None])
    table, found = x.add_prefix("x").assign(y=list("aaaaaabbbbbb")), []
    for grid in GRIDS.values():
        control = cx.TrainControl(scheme, 2)
        fit = cx.train(
            "y ~ .", table, "ranger", control=control, tune_grid=grid, seed=1, num_trees=21
        )
        rows = pd.concat([fit.results, pd.DataFrame([fit.best_tune])])
        found += [*rows.mtry, *(rows.splitrule == "gini"), *rows["min.node.size"]]
    expected = from_caret(
        table,
        f"""lapply(list({", ".join(GRIDS)}), function(grid) {{
            set.seed(1)
            control <- trainControl("{scheme}", 2)
            fit <- train(x, y, "ranger", trControl = control, tuneGrid = grid, num.trees = 21)
            rows <- rbind(fit$results[names(fit$bestTune)], fit$bestTune)
            c(rows$mtry, rows$splitrule == "gini", rows$min.node.size)
        }})""",
    )
    assert found == expected.tolist()


def test_a_saved_forest_prints_as_in_r(iris, tmp_path):
    fit = cx.train(
        "Species ~ .", iris, "ranger", control=cx.TrainControl("none"), seed=1, num_trees=50
    )
    fit.save(tmp_path / "forest")
    model = cx.load(tmp_path / "forest").final_model
    assert str(model).endswith("gini\nOOB prediction error:             5.33 %")
    assert model.confusion_matrix.to_numpy().tolist() == [[50, 0, 0], [0, 47, 3], [0, 5, 45]]
    with pytest.raises(cx.InputError, match="importance='impurity'"):
        cx.var_imp(fit)


def test_r_confirms_a_grid_of_words(iris):
    control, grid = cx.TrainControl("cv", 2), list(GRIDS.values())[1]
    fit = cx.train(
        "Species ~ .", iris, "ranger", control=control, tune_grid=grid, seed=1, num_trees=9
    )
    assert rbridge.check(fit).stock_agrees
