"""What a check says that it has covered, and how later stages follow R's order of near ties.

Most of these tests reuse the answers that R gave for the planted faults.
"""

import copy
import warnings
from dataclasses import replace

import numpy as np
import pytest

import circumflex as cx
import rbridge
from circumflex.assessment.tournament import count_wins
from circumflex.models.parameters import candidate_table, in_ascending_order
from circumflex.selection.rfe import top_variables
from circumflex.training.tuning import pick_winner
from rbridge.checking import ask_r, compare_with, plan_replay
from tests.rbridge import test_faults, test_faults_beyond_train

pytestmark = pytest.mark.live_r

WIDEST = {"importance": 1e-4, "metrics": 1e-8}
RUNS = "the selections of 1 of 2 rfe runs"
SAMPLED = "the metrics of sampled candidates, to choose among"


def answered(name):
    """Copies of a result and of R's reply, and the `max_fits` that R was asked with."""
    if name in test_faults.CALLS:
        return *copy.deepcopy(test_faults.answered(name)), None
    return *copy.deepcopy(test_faults_beyond_train.answered(name)), 0


def report_of(result, reply, max_fits):
    return compare_with(plan_replay(result, max_fits), reply)


@pytest.mark.parametrize(
    ("name", "redone", "in_all", "taken"),
    [
        ("classes", 3 * 3, 3 * 3, ()),
        ("values", 2 * 3, 2 * 3, ()),
        ("rfe", 3 * 3, 3 * 3, ()),
        ("sbf", 3, 3, ()),
        ("curve", 0, 0, ()),
        ("differences", 2 + 2, 2 + 3 * 2, (SAMPLED,)),
        ("pair interval", 6 * 6, 6 * 6, ()),
        ("tournament", 12 * 11 / 2, 12 * 11 / 2, ()),
        ("nested", 2 * 2, 2 * 2, ()),
        ("repeated", 2 * 2, 2 * 2 * 2, (RUNS,)),
    ],
)
def test_the_fits_are_counted_and_nothing_is_remarked(name, redone, in_all, taken):
    result, reply, max_fits = answered(name)
    report = report_of(result, reply, max_fits)
    assert (report.fits_replayed, report.fits_in_all) == (redone, in_all)
    assert (report.ok, report.taken_from_us, report.notes) == (True, taken, ())
    assert (
        max(stage.tolerance for stage in report.stages if stage.name == "metrics" or not in_all)
        == 1e-8
    )


def test_a_study_counts_the_fits_that_r_did_not_redo():
    study, reply, max_fits = answered("grassi")
    report = report_of(study, reply, max_fits)
    rfe_fits = sum(run.evaluation.predictions.failures.size for run in study.search.rfe.runs)
    models = 2 + 1 + 1 + 1  # The elastic net has two candidates.
    assert report.fits_in_all == rfe_fits + 6 * 6 * (models + len(study.published.single_features))
    assert "the pair matrix of any model that R did not refit" in report.taken_from_us


@pytest.mark.parametrize(
    ("name", "shown", "main"),
    [
        ("classes", ["k"], []),
        ("rfe", ["number of variables"], []),
        ("curve", ["AUC", "delong limits"], []),
        ("curve test", ["delong statistic, p"], []),
        ("nested", [], ["of each outer fold", "nested AUC", "score limits"]),
        ("repeated", ["rfe run 1: in order"], ["repeated rfe: by majority"]),
        ("ensemble", ["classifier's number, size"], ["glm, k = 1: mean AUC"]),
        ("grassi", [], ["EN: leave-pair-out AUC", "EN: non-zero"]),
    ],
)
def test_the_main_figures_are_shown_for_both_sides(name, shown, main):
    stages = report_of(*answered(name)).stages
    assert {*shown} <= {stage.what for stage in stages if stage.ours and stage.theirs}
    assert {*main} <= {stage.what for stage in stages if stage.headline}


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("pair interval", ["The interval"]),
        ("pair test", ["The test's p-value"]),
        ("curve interval", []),
        ("curve test", []),
        ("grassi", []),
    ],
)
def test_a_result_that_stock_r_does_not_have_says_so(name, figures):
    assert [figure.what for figure in report_of(*answered(name)).stock_figures] == figures


def test_sums_of_what_r_was_handed_confirm_nothing():
    stages = report_of(*answered("nested")).stages
    assert [stage.confirms for stage in stages if stage.name in ("auc", "interval")] == [False] * 3


def test_scores_of_what_is_no_column_fail():
    result, reply, max_fits = answered("rfe")
    reply.answer["profile"]["importance"]["column"][:2] = np.nan
    (stage,) = [each for each in report_of(result, reply, max_fits).stages if not each.agrees]
    assert (stage.what, stage.ours, stage.theirs) == ("scores of what is no column", "0", "2")


def test_only_a_component_may_have_the_other_sign():
    steps, reply, max_fits = answered("steps")
    (answer,) = (each for each in reply.answer.values() if "values" in each)
    answer["values"][:, 0] *= -1
    assert report_of(steps, reply, max_fits).first_difference == "preprocessing"


def with_predictions(result, predictions):
    """The result as it would be, had its fits predicted this."""
    evaluation = replace(result.evaluation, predictions=predictions)
    return replace(
        result,
        evaluation=evaluation,
        results=result.results.assign(**evaluation.table()),
        resample=evaluation.by_resample(result.winner),
    )


def with_first_pair_reversed(fit, answer, gap):
    """R keeps its order of the first pair, but only by `gap`. We order it the other way."""
    theirs, ours = answer["predictions"], copy.deepcopy(fit.evaluation.predictions)
    sign = np.sign(ours.probabilities[0, 0, 0] - ours.probabilities[0, 1, 0])
    for place, side in enumerate([sign, -sign]):
        row = fit.evaluation.resamples.held_out.rows[place]
        is_same = (theirs["resample"] == 1) & (theirs["row"] == row + 1)
        theirs["probabilities"][is_same] = 0.3 + side * gap / 2, 0.7 - side * gap / 2
        ours.probabilities[0, place] = 0.3 - side * 1e-12, 0.7 + side * 1e-12
    return with_predictions(fit, ours)


@pytest.mark.parametrize("name", ["pair interval", "pair test"])
def test_an_interval_or_test_follows_rs_order_of_a_near_tie(name):
    result, reply, max_fits = answered(name)
    first = result.source if name == "pair interval" else result.sources[0]
    pairs = with_first_pair_reversed(first.origin, reply.answer["fit"], 1e-9).pairs
    if name == "pair interval":
        ours = pairs.ci()
    else:
        ours = pairs.test(result.sources[1], "grassi", n_boot=50, seed=1)
    report = report_of(ours, reply, max_fits)
    assert pairs.auc != first.auc
    assert (report.ok, len(report.near_ties)) == (True, 1), str(report)


@pytest.mark.parametrize(("gap", "agrees"), [(1.9e-8, True), (2.1e-8, False), (0, False)])
def test_a_tournaments_wins_follow_rs_order_of_near_ties_alone(gap, agrees):
    tournament, reply, max_fits = answered("tournament")
    fit = with_first_pair_reversed(tournament.fit, reply.answer["fit"], gap)
    if gap == 0:  # Then R gives each of the two half a win.
        wins = (count_wins(fit.evaluation) + tournament.scores) / 2
        reply.answer["fit"]["wins"] = np.asarray(wins)
    ours = replace(tournament, fit=fit, scores=count_wins(fit.evaluation))
    stages = report_of(ours, reply, max_fits).stages
    assert [stage.agrees for stage in stages if stage.name == "pairs"] == [agrees]


def test_the_winner_may_change_with_rs_order_of_near_ties():
    control = cx.TrainControl("cv", 3, search="random")
    fit = cx.train(test_faults.X, test_faults.Y, "glmnet", metric="ROC", control=control, seed=1)
    reply = ask_r(plan_replay(fit, None))
    theirs, ours = reply.answer["fit"]["predictions"], fit.evaluation.predictions
    is_winner = theirs["candidate"] == fit.winner + 1
    theirs["probabilities"][is_winner] = 0.5 + 1e-9 * theirs["probabilities"][is_winner]
    ours.probabilities[fit.winner] = 0.5 - 1e-9 * ours.probabilities[fit.winner]
    reply.answer["fit"]["by_resample"] = None  # R keeps those only of its own winner.
    evaluation = replace(fit.evaluation, predictions=ours)
    table = candidate_table(fit.call.learner.method, fit.plan.grid)
    other = pick_winner(fit.call, table.join(evaluation.table()), fit.plan)
    results = in_ascending_order(table.join(evaluation.table()), fit.call.learner.method)
    assert other != fit.winner
    fit = replace(fit, evaluation=evaluation, results=results.reset_index(drop=True))
    report = report_of(replace(fit, winner=other, best_tune=dict(table.iloc[other])), reply, None)
    assert report.ok, str(report)
    assert any("the winner becomes" in note for note in report.notes)


def test_the_best_size_may_change_with_rs_classes_at_near_ties():
    profile, reply, max_fits = answered("rfe")
    theirs, ours = reply.answer["profile"]["predictions"], profile.evaluation.predictions
    theirs["probabilities"][theirs["candidate"] == profile.winner + 1] = 0.5
    ours.probabilities[profile.winner] = 0.5
    ours.predicted[profile.winner] = 1 - ours.predicted[profile.winner]
    profile = with_predictions(profile, ours)
    other = int(profile.results["Variables"][profile.results["Accuracy"].argmax()])
    assert other != profile.opt_size
    ranked = top_variables(profile.data.predictors.names, profile.importance, other)
    selected = (profile.opt_variables + ranked[profile.opt_size :])[:other]
    report = report_of(replace(profile, opt_size=other, opt_variables=selected), reply, max_fits)
    assert report.ok, str(report)
    assert any("the best size changes" in note for note in report.notes)


def test_a_separated_glm_does_not_widen_the_tolerance_of_its_metrics():
    importance, reply, max_fits = answered("var_imp")
    reply.answer["fit"]["separated"][0] = 1
    stages = report_of(importance, reply, max_fits).stages
    widest = {name: max(s.tolerance for s in stages if s.name == name) for name in WIDEST}
    assert widest == WIDEST


def test_a_component_may_have_either_sign():
    steps = cx.pre_process(test_faults.X, ["center", "scale", "pca"])
    reply = ask_r(plan_replay(steps, 0))
    (answer,) = (each for each in reply.answer.values() if "values" in each)
    for _ in range(2):
        answer["values"] *= -1
        assert report_of(steps, reply, 0).ok


def test_the_winners_rows_are_found_among_those_of_all_candidates():
    control = cx.TrainControl("cv", 3, return_resamp="all")
    fit = cx.train(
        test_faults.X,
        test_faults.Y,
        "knn",
        tune_grid={"k": [7, 1]},
        metric="ROC",
        control=control,
        seed=1,
    )
    assert fit.winner > 0
    assert rbridge.check(fit).ok


def test_an_aliased_column_has_no_importance_in_r():
    x = test_faults.X.assign(twin=test_faults.X.x0)
    with warnings.catch_warnings(action="ignore"):
        fit = cx.train(x, test_faults.Y, "glm", control=test_faults.CV, seed=1)
    assert rbridge.check(cx.var_imp(fit)).ok
