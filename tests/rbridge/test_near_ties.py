"""What may fall either way between us and R, and what may not. R's answers are made by hand."""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import circumflex as cx
from circumflex.models.contract import Failure
from circumflex.rcompat.departures import Departure
from rbridge.replay.findings import Findings
from rbridge.replay.resampled import compare_predictions
from tests.support import simulated

X, Y = simulated(0, n_rows=24, n_columns=2)
TOLERANCE = 1e-4


@cache
def fitted(metric, scheme):
    y = X.x0 + Y if metric == "RMSE" else Y
    control = cx.TrainControl("cv", 3) if scheme == "cv" else cx.TrainControl(scheme)
    return cx.train(X, y, "knn", metric=metric, tune_length=2, control=control, seed=1).evaluation


def evaluation(metric="ROC", scheme="cv"):
    """Two candidates, whose probabilities lie far from each other and from a half."""
    ours = copy.deepcopy(fitted(metric, scheme))
    if metric != "RMSE":
        for place, share in enumerate(np.linspace(0.1, 0.4, 24)):
            score(ours, slice(None), place, share)
    return ours


def score(side, candidate, place, share):
    side.predictions.probabilities[candidate, place] = share, 1 - share
    side.predictions.predicted[candidate, place] = share < 0.5


def compared(ours, theirs, tolerance=TOLERANCE, departures=()):
    held_out = theirs.resamples.held_out
    shares = theirs.predictions.probabilities
    answer = {
        "candidate": np.repeat([1.0, 2.0], 24),
        "resample": np.tile(np.repeat(np.arange(len(held_out)) + 1.0, held_out.sizes), 2),
        "row": np.tile(held_out.rows + 1.0, 2),
        "predicted": theirs.predictions.predicted.ravel(),
        "probabilities": shares.reshape(48, -1) if theirs.outcome.levels else None,
    }
    findings = Findings()
    adjusted = compare_predictions(ours, answer, tolerance, findings, departures)
    return findings.report({}), adjusted.predictions


def classes(side):
    return side.outcome.codes[side.resamples.held_out.rows]


def last_pair(side):
    """The places of an event and of another row, both in the last of three folds."""
    places = np.arange(24)[side.resamples.held_out.span(2, 3)]
    return [places[classes(side)[places] == code][-1] for code in (0, 1)]


def with_pair(our_gap, their_gap, metric="ROC"):
    sides = evaluation(metric), evaluation(metric)
    event, other = last_pair(sides[0])
    for side, gap in zip(sides, (our_gap, their_gap), strict=True):
        score(side, 1, event, 0.45 + gap / 2)
        score(side, 1, other, 0.45 - gap / 2)
    return sides


def order_stages(report):
    return [stage for stage in report.stages if stage.what.startswith("pairs ordered otherwise")]


def test_equal_predictions_agree_without_a_remark():
    report, _ = compared(evaluation(), evaluation())
    assert (report.ok, report.notes, report.fits_replayed) == (True, (), 6)
    assert report.near_ties.empty


@pytest.mark.parametrize(
    ("metric", "scheme", "n_levels"), [("ROC", "cv", 1), ("ROC", "LOOCV", 1), ("prAUC", "cv", 2)]
)
def test_every_pair_within_a_fit_is_compared(metric, scheme, n_levels):
    ours = evaluation(metric, scheme)
    ends = np.cumsum(ours.resamples.held_out.sizes)[:-1] if scheme == "cv" else []
    n_pairs = sum(2 * np.bincount(fold).prod() for fold in np.split(classes(ours), ends))
    stages = order_stages(compared(ours, ours)[0])
    expected = (f"pairs ordered otherwise, of {n_pairs}", "0")
    assert [(stage.what, stage.ours) for stage in stages] == [expected] * n_levels


@pytest.mark.parametrize("our_gap", [-1e-6, 0])
def test_a_pair_within_twice_the_tolerance_takes_rs_order(our_gap):
    ours, theirs = with_pair(our_gap, 1.9 * TOLERANCE)
    report, adjusted = compared(ours, theirs)
    event, other = ours.resamples.held_out.rows[last_pair(ours)]
    assert report.ok
    assert report.near_ties.to_numpy().tolist() == [
        ["", 1, event, other, pytest.approx(1.9 * TOLERANCE)]
    ]
    assert np.array_equal(adjusted.probabilities, theirs.predictions.probabilities)


@pytest.mark.parametrize("their_gap", [2.1 * TOLERANCE, 0])
def test_a_wider_pair_or_a_tie_in_r_may_not_fall_otherwise(their_gap):
    ours, theirs = with_pair(-1e-6, their_gap)
    report, adjusted = compared(ours, theirs)
    assert [(stage.agrees, stage.ours) for stage in order_stages(report)] == [(False, "1")]
    assert report.near_ties.empty
    assert np.array_equal(adjusted.probabilities, ours.predictions.probabilities)


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(("gap", "may_differ"), [(1.9, True), (2.1, False)])
def test_only_classes_that_nearly_tie_may_differ(side, gap, may_differ):
    ours, theirs = evaluation(), evaluation()
    for each in (ours, theirs):
        score(each, 1, 5, 0.5 + side * gap * TOLERANCE / 2)
    assert compared(ours, theirs)[0].notes == ()
    theirs.predictions.predicted[1, 5] = 1 - ours.predictions.predicted[1, 5]
    report, adjusted = compared(ours, theirs)
    assert report.ok is may_differ
    assert [note[:6] for note in report.notes] == (["1 rows"] if may_differ else [])
    assert np.array_equal(adjusted.predicted, theirs.predictions.predicted) is may_differ


@pytest.mark.parametrize("metric", ["RMSE", "logLoss", "ROC"])
@pytest.mark.parametrize(
    ("tolerance", "departures", "is_loose"),
    [
        (1e-9, (), False),
        (1e-8, (), False),
        (1e-4, (), True),
        (1e-8, (Departure.DENSITY_FLOOR,), True),
    ],
)
def test_rs_predictions_replace_ours_only_where_a_metric_needs_it(
    metric, tolerance, departures, is_loose
):
    part = "predicted" if metric == "RMSE" else "probabilities"
    ours = evaluation(metric)
    moved = {part: getattr(ours.predictions, part) + 1e-10}
    theirs = replace(ours, predictions=ours.predictions._replace(**moved))
    report, adjusted = compared(ours, theirs, tolerance, departures)
    is_replaced = is_loose and metric != "ROC"
    expected = theirs if is_replaced else ours
    assert (report.ok, bool(report.notes)) == (True, is_replaced)
    assert np.array_equal(getattr(adjusted, part), getattr(expected.predictions, part))


@pytest.mark.parametrize("failure", Failure)
def test_only_a_diverged_fit_gets_the_note_on_blas(failure):
    ours = evaluation()
    ours.predictions.failures[1, 2] = failure
    assert bool(compared(ours, ours)[0].notes) is (failure == Failure.DIVERGED)
