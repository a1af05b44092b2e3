"""Each correction of a method: stock R shows the bug, and it is reported only where it applied."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from tests.models import awkward
from tests.models.stock import from_caret, r_vector
from tests.support import assert_close, simulated

pytestmark = pytest.mark.live_r

ONE_FIT = cx.TrainControl("none", class_probs=True)
IN_R = 'trControl = trainControl("none", classProbs = TRUE)'


def names(fit):
    return [each.name for each in fit.departures]


def fitted(table, method, grid, control=ONE_FIT, **options):
    x = table.drop(columns="y")
    return cx.train(x, table.y, method, tune_grid=grid, control=control, seed=1, **options)


def test_a_class_that_weighs_less_than_one():
    table = awkward.table_of(awkward.tied, 1, 2)
    weights = np.where(table.y == "p", 1 / 64, 1 / 32)
    stock, scaled_up = from_caret(
        table,
        f"""lapply(c(1, 64), function(times) {{
            fit <- train(x, y, "rpart", weights = times * {r_vector(weights)},
                         tuneGrid = data.frame(cp = 0), {IN_R})
            predict(fit, x, type = "prob")$p
        }})""",
    ).reshape(2, -1)
    assert abs(stock - scaled_up).max() > 0.05  # The unit of the weights should not matter.
    right = fitted(table, "rpart", {"cp": [0]}, weights=weights)
    as_caret = fitted(table, "rpart", {"cp": [0]}, weights=weights, as_in="caret-7.0")
    assert_close(right.predict_proba(table)["p"], scaled_up)
    assert_close(as_caret.predict_proba(table)["p"], stock)
    assert (names(right), names(as_caret)) == (["SMALL_WEIGHTS"], [])


def test_small_weights_are_reported_by_the_rows_of_each_fit():
    table, weights = awkward.table_of(awkward.tied, 1, 2), np.full(90, 1 / 30)
    assert not names(fitted(table, "rpart", {"cp": [0]}, weights=weights))
    halves = cx.TrainControl("cv", 2, class_probs=True)
    assert names(fitted(table, "rpart", {"cp": [0]}, halves, weights=weights)) == ["SMALL_WEIGHTS"]


KERNEL_DENSITY = {"laplace": [0], "usekernel": [True], "adjust": [1]}


def naive_bayes_in_r(table, points):
    return from_caret(
        table,
        f"""fit <- train(x, y, "naive_bayes", {IN_R},
                         tuneGrid = data.frame(laplace = 0, usekernel = TRUE, adjust = 1))
        predict(fit, data.frame(a = {r_vector(points)}), type = "prob")$p""",
    )


def two_classes_and(outlier):
    values = [*np.linspace(0, 1, 20), outlier, *np.linspace(0, 12, 21)]
    return pd.DataFrame({"a": values, "y": ["p"] * 21 + ["q"] * 21})


def test_a_kernel_density_in_a_wide_gap():
    table, points = two_classes_and(12.0), np.linspace(4, 9, 200)
    stock = naive_bayes_in_r(table, points)
    assert stock.min() < 1e-12
    assert stock.max() > 0.01  # It jumps about, though class p has no value anywhere near.
    fit = fitted(table, "naive_bayes", KERNEL_DENSITY)
    assert fit.predict_proba(pd.DataFrame({"a": points}))["p"].max() < 1e-9
    assert names(fit) == ["DENSITY_FLOOR"]


@pytest.mark.parametrize("outlier", [1.0, 2.0, 2.8])
def test_without_a_wide_gap_kernel_densities_are_stock_rs(outlier):
    table, points = two_classes_and(outlier), np.linspace(-5, 15, 200)
    fit = fitted(table, "naive_bayes", KERNEL_DENSITY)
    assert not names(fit)
    ours = fit.predict_proba(pd.DataFrame({"a": points}))["p"]
    assert_close(ours, naive_bayes_in_r(table, points))


def gausspr_in_r(table, changes):
    """The probability of class p for each training row, after each change to the data."""
    return from_caret(
        table,
        f"""lapply(c({changes}), function(change) {{
            eval(change)
            fit <- train(x, y, "gaussprRadial", tuneGrid = data.frame(sigma = 0.3), {IN_R})
            predict(fit, x, type = "prob")$p
        }})""",
    ).reshape(-1, len(table))


def test_the_pairs_of_four_classes():
    table = awkward.table_of(awkward.differences, 1, 4, 48)
    stock, reordered = gausspr_in_r(table, "quote(y), quote(y <- factor(y, rev(levels(y))))")
    assert abs(stock - reordered).max() > 0.01  # The order of the levels should not matter.
    backwards = table.assign(y=table.y.cat.reorder_categories(list("srqp")))
    right, again = (fitted(each, "gaussprRadial", {"sigma": [0.3]}) for each in (table, backwards))
    as_caret = fitted(table, "gaussprRadial", {"sigma": [0.3]}, as_in="caret-7.0")
    assert_close(right.predict_proba(table)["p"], again.predict_proba(table)["p"])
    assert_close(as_caret.predict_proba(table)["p"], stock)
    assert (names(right), names(as_caret)) == (["COUPLING"], [])
    alone = fitted(table, "gaussprRadial", {"sigma": [0.3]}, cx.TrainControl("none"))
    assert names(alone) == ["COUPLING"]  # Its predict_proba is corrected too.
    assert not names(fitted(table[table.y != "s"].astype({"y": str}), "svmLinear", {"C": [1]}))


def test_a_constant_column_beside_a_kernel():
    x, y = simulated(1, n_columns=2)
    table = (10 * x).assign(same=1.0, y=y.map({0: "p", 1: "q"}))
    stock, without = gausspr_in_r(table, "quote(x), quote(x$same <- NULL)")
    assert abs(stock - without).max() > 0.05  # A constant adds nothing to any distance.
    right = fitted(table, "gaussprRadial", {"sigma": [0.3]})
    as_caret = fitted(table, "gaussprRadial", {"sigma": [0.3]}, as_in="caret-7.0")
    assert_close(right.predict_proba(table)["p"], without)
    assert_close(as_caret.predict_proba(table)["p"], stock)
    assert (names(right), names(as_caret)) == (["CONSTANT_COLUMN"], [])
    assert not names(fitted(table.drop(columns="same"), "gaussprRadial", {"sigma": [0.3]}))
