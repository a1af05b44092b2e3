"""na_action="omit", against R's `na.action = na.omit`."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from tests.support import assert_close, assert_r_agrees, simulated
from validation.plain_r import in_r

pytestmark = pytest.mark.filterwarnings("ignore:na_action='omit' dropped")

FOLDS = cx.TrainControl("cv", 3)
FORMULAS = ["y ~ .", "y ~ x0 + site", "y ~ . - x2", "y ~ log(x1 + 1.5) + factor(site)"]


@pytest.fixture(scope="module")
def gappy():
    """Simulated. The site "rare" is only in a row that is dropped."""
    x, y = simulated(3, 70, 3)
    table = x.assign(site=np.resize(list("abc"), 70), y=y.map({0: "no", 1: "yes"}))
    table.loc[[2, 30], "x0"] = table.loc[[2, 9], "x2"] = table.loc[[11], "y"] = None
    table.loc[30, "site"], table.loc[40, "site"] = "rare", None
    return table.set_axis(range(100, 170))


@pytest.mark.live_r
def test_each_formula_drops_the_rows_that_r_drops(gappy):
    weights = pd.Series(np.resize([1.0, 2.0, 3.0], 70), gappy.index).mask(gappy.index == 150)
    answers = in_r(
        f"""lapply(setNames(nm = c({", ".join(map(repr, FORMULAS))})), function(text) {{
            library(caret)
            w <- input$weights$w
            table <- input$table
            table$y <- factor(table$y)
            set.seed(4)
            fit <- suppressWarnings(train(as.formula(text), table, method = "glm", weights = w,
                         na.action = na.omit, trControl = trainControl("cv", 3)))
            list(accuracy = fit$results$Accuracy, fitted = unname(fit$finalModel$fitted.values),
                 n_terms = length(coef(fit$finalModel)))
        }})""",
        table=gappy,
        weights=weights.to_frame("w"),
    )
    for formula, answer in answers.items():
        fit = cx.train(
            formula, gappy, "glm", weights=weights, na_action="omit", control=FOLDS, seed=4
        )
        assert_close(fit.results["Accuracy"], answer["accuracy"])
        assert_close(fit.predict_proba()["yes"], answer["fitted"])
        assert len(fit.coefficients) == answer["n_terms"][0]


@pytest.mark.live_r
def test_the_check_leaves_the_omission_to_r(gappy, tmp_path):
    how = {"na_action": "omit", "control": FOLDS, "seed": 1}
    weights = np.where(gappy.index == 150, np.nan, 2.0)
    fit = cx.train("y ~ .", gappy, "glm", weights=weights, **how)
    assert assert_r_agrees(fit).stock_agrees
    assert "na.action = na.omit" in rbridge.to_script(fit, tmp_path / "r").read_text()
    assert_r_agrees(cx.train(gappy.drop(columns="y"), gappy["y"], "rf", ntree=5, **how))
    assert_r_agrees(cx.train("y ~ .", gappy, "rpart", weights=weights, **how), max_fits=1)
    how["control"] = cx.RfeControl("cv", 3, return_resamp="all")
    assert_r_agrees(cx.rfe("y ~ x0 + x1 + x2", gappy, [1], functions="lr", **how))


def test_it_reports_what_it_dropped(gappy):
    report = "dropped 5 of 70 rows, for missing values in 'x0' (2), 'x2' (2), 'y' (1), 'site' (1)."
    with pytest.warns(cx.CircumflexWarning) as heard:
        fit = cx.train("y ~ .", gappy, "glm", na_action="omit", control=FOLDS, seed=1)
    assert str(heard[0].message).endswith(report)
    assert fit.omitted.tolist() == [102, 109, 111, 130, 140]
    assert fit.predict().index.equals(gappy.dropna().index)
    by_hand = cx.train("y ~ .", gappy.dropna(), "glm", control=FOLDS, seed=1)
    assert fit.results.equals(by_hand.results)
    assert by_hand.omitted.empty
    outer = {"outer": FOLDS, "seed": 2}
    assert cx.nested(fit, **outer).auc == cx.nested(by_hand, **outer).auc


def test_gaps_are_refused_by_default_and_when_no_row_is_left(gappy):
    with pytest.raises(cx.InputError, match="na_action='omit'"):
        cx.train("y ~ .", gappy.dropna(subset="y"), "glm")
    with pytest.raises(cx.InputError, match=r"leaves no row.*'empty' \(70\)"):
        cx.train("y ~ .", gappy.assign(empty=np.nan), "glm", na_action="omit")
    with pytest.raises(cx.InputError, match="Did you mean 'omit'"):
        cx.train("y ~ .", gappy, "glm", na_action="na.omit")
