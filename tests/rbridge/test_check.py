"""The check can fail, and says where."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from rbridge import session
from rbridge.replay.arguments import send_data
from rbridge.script import Script
from tests.support import assert_r_agrees, simulated

pytestmark = pytest.mark.live_r


@pytest.fixture
def fit():
    control = cx.TrainControl("cv", 4, search="random")
    return cx.train(*simulated(0), "svmRadial", metric="ROC", control=control, seed=1)


def swap_rows_between_folds(fit):
    rows = fit.plan.resamples.held_out.rows
    rows[[0, -1]] = rows[[-1, 0]]


def nudge_the_grid(fit):
    fit.plan.grid[1, 0] *= 1.0001


def change_a_seed(fit):
    fit.plan.seeds[2, 1] += 1


def nudge_a_probability(fit):
    fit.evaluation.predictions.probabilities[fit.winner, 7, 0] += 1e-7


def nudge_each_row_of_results(fit):
    for row in fit.results.index:
        altered = replace(fit, results=fit.results.copy())
        altered.results.loc[row, "Sens"] += 1e-6
        yield altered


def change_the_winner(fit):
    fit.best_tune["C"] *= 2


def nudge_the_final_model(fit):
    fit.model.state["sigmoid"][0, 1] += 1e-6


@pytest.mark.parametrize("max_fits", [None, 2])
@pytest.mark.parametrize(
    ("alter", "stage"),
    [
        (swap_rows_between_folds, "resamples"),
        (nudge_the_grid, "grid"),
        (change_a_seed, "seeds"),
        (nudge_a_probability, "predictions"),
        (nudge_each_row_of_results, "metrics"),
        (change_the_winner, "choice"),
        (nudge_the_final_model, "final model"),
    ],
)
def test_an_altered_fit_fails_at_that_stage(fit, alter, stage, max_fits):
    for altered in alter(fit) or [fit]:
        report = rbridge.check(altered, max_fits)
        assert (report.ok, report.first_difference) == (False, stage)
        assert f"first at the stage {stage!r}" in str(report)


def test_an_altered_selection_fails_at_the_selected_features():
    profile = cx.rfe(
        *simulated(0, n_columns=6), [2, 3], control=cx.RfeControl("cv", 3), ntree=30, seed=1
    )
    assert_r_agrees(profile)
    for altered in (["x5", *profile.opt_variables[1:]], profile.opt_variables[::-1]):
        assert (
            rbridge.check(replace(profile, opt_variables=altered)).first_difference
            == "selected features"
        )


def test_an_altered_limit_pair_or_area_fails_at_that_stage():
    x, y = simulated(0, n_rows=14)
    pairs = cx.train(x, y, "glm", control=cx.TrainControl("lpocv"), seed=1).pairs
    curve = cx.roc(y, x.x1)
    for interval in (pairs.ci("bca", seed=1), pairs.ci(), curve.ci("bca", seed=1)):
        assert (
            rbridge.check(replace(interval, lower=interval.lower + 1e-9)).first_difference
            == "interval"
        )
    assert rbridge.check(replace(pairs, matrix=1 - pairs.matrix)).first_difference == "pairs"
    assert rbridge.check(replace(curve, auc=curve.auc + 1e-9)).first_difference == "auc"
    test = cx.roc_test(curve, cx.roc(y, x.x0))
    assert rbridge.check(replace(test, p_value=test.p_value + 1e-6)).first_difference == "test"


def test_a_sampled_check_states_its_share(fit):
    report = assert_r_agrees(fit, max_fits=2)
    assert (report.complete, report.fits_replayed, report.fits_in_all) == (False, 6, 12)
    assert "6 of 12 resampled fits (50.0%)" in str(report)


def reverse_first_pair(gap):
    """A fit whose first pair is `gap` apart, and a copy in which that pair fell the other way."""
    x, y = simulated(0, n_rows=14, n_columns=1)
    x.loc[y.idxmin(), "x0"] = x.loc[y.idxmax(), "x0"] + gap
    fit = cx.train(x, y, "glm", control=cx.TrainControl("lpocv"), seed=1)
    predictions = copy.deepcopy(fit.evaluation.predictions)
    predictions.probabilities[0, :2] = predictions.probabilities[0, 1::-1] + [[1e-12], [0]]
    evaluation = replace(fit.evaluation, predictions=predictions)
    results = fit.results.assign(**evaluation.table())
    return replace(fit, evaluation=evaluation, results=results, resample=evaluation.by_resample(0))


def test_a_near_tie_may_fall_either_way_and_is_listed():
    report = assert_r_agrees(reverse_first_pair(gap=1e-8))
    assert len(report.near_ties) == 1
    assert "R's order put in" in str(report)


def test_a_tie_in_r_must_be_a_tie_here():
    assert rbridge.check(reverse_first_pair(gap=0)).first_difference == "predictions"


def test_rs_warnings_come_back():
    fit = cx.train(*simulated(0, n_columns=50), "glm", control=cx.TrainControl("cv", 3), seed=1)
    assert any("rank-deficient" in each for each in assert_r_agrees(fit).warnings)


@pytest.mark.parametrize(
    "labels", [(0, 1), (False, True), ("no AD", "MCI-c"), ("10", "2"), ('"); stop("x', "é")]
)
def test_any_label_and_any_column_name_is_only_a_name(labels, tmp_path):
    x, codes = simulated(0, n_columns=6)
    x.columns = ["y", ".outcome", "if", "a b", "âge", '"); stop("x']
    y = [labels[code] for code in codes]
    profile = cx.rfe(x, y, [2], functions="lr", control=cx.RfeControl("cv", 3), seed=1)
    fit = cx.train(
        "label ~ .",
        x.assign(label=y),
        "knn",
        metric="ROC",
        control=cx.TrainControl("cv", 3),
        seed=1,
    )
    for result in (profile, fit):
        assert_r_agrees(result)
        assert 'stop("x' not in rbridge.to_script(result, tmp_path, overwrite=True).read_text()


def test_nullable_numbers_missing_text_and_unused_levels_reach_r_intact():
    from circumflex.data.dataset import read_dataset

    x = pd.DataFrame(
        {
            "count": pd.array([3, None, 5], "Int64"),
            "text": ["b", None, "NA"],
            "level": pd.Categorical(["z", "a", "z"], ["z", "unused", "a"]),
        }
    )
    script = Script()
    script.steps["x"] = (
        f"lapply(unname(read_study({send_data(script, read_dataset(x, [0, 1, 0])).text})$x),"
        "function(v) list(values = as.numeric(v), levels = levels(v)))"
    )
    count, text, level = session.run(script).answer["x"]
    np.testing.assert_array_equal(
        [count["values"], text["values"], level["values"]],
        [[3, np.nan, 5], [1, np.nan, 2], [1, 3, 1]],
    )
    assert (text["levels"], level["levels"]) == (["b", "NA"], ["z", "unused", "a"])


def test_only_results_can_be_checked():
    with pytest.raises(cx.InputError, match="cannot redo a dict"):
        rbridge.check({})
