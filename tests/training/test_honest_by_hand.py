"""Each honest estimate against its definition, and all that it reports, on small quick fits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.assessment import optimism
from circumflex.inference.analytic import TRIPLED, score_limits
from circumflex.inference.bootstrap import boot_counts
from tests.support import assert_close, simulated

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
HALVES, PAIRS = cx.TrainControl("cv", 2), cx.TrainControl("lpocv")


def knn(x, y, seed=1, control=HALVES, k=(1, 3), **options):
    options = {"metric": "ROC", "n_jobs": 1} | options
    return cx.train(x, y, "knn", control=control, tune_grid={"k": k}, seed=seed, **options)


@pytest.mark.parametrize("as_in", [None, "caret-6.0-80"])
def test_permutation_p_value_counts_ties_and_the_real_labels(as_in):
    x, y = simulated(2, n_rows=12)
    fit = knn(x, y, metric="Accuracy", as_in=as_in)
    tested = cx.permutation_test(fit, 6, seed=3, n_jobs=1)
    stream = cx.RStream(3, sample_kind=fit.start.sample_kind)
    orders = [stream.sample(12) for _ in range(6)]
    permuted = [
        knn(x, y.to_numpy()[order], seed, metric="Accuracy", as_in=as_in).estimate
        for order, seed in zip(orders, stream.sample(10**6, 6) + 1, strict=True)
    ]
    assert tested.permuted.tolist() == permuted
    assert tested.observed == fit.estimate
    assert tested.p_value == (1 + sum(each >= fit.estimate for each in permuted)) / 7
    assert f"{np.mean(permuted):.4f} on average over 6 permutations" in repr(tested)


def test_permutation_makes_199_by_default():
    assert len(cx.permutation_test(knn(*simulated(0, n_rows=8), k=[1]), seed=1).permuted) == 199


def test_permutation_of_an_analysis_that_ignores_labels_has_p_one():
    x, y = simulated(0, n_rows=8)
    assert cx.permutation_test(knn(x * 0, y), 3, seed=1, n_jobs=1).p_value == 1


def test_permutation_gives_the_real_labels_the_same_savings():
    x, y = simulated(0, n_rows=12)
    fit, sampled = knn(x, y, control=PAIRS), knn(x, y, control=replace(PAIRS, max_pairs=5))
    tested = cx.permutation_test(fit, 1, inner_max_pairs=5, seed=1, n_jobs=1)
    assert tested.observed == sampled.estimate != fit.estimate
    assert "at most 5 pairs" in repr(tested)


def test_permutation_refuses_groups_and_impossible_counts():
    x, y = simulated(0, n_rows=24)
    with pytest.raises(cx.UndefinedError, match="in groups"):
        cx.permutation_test(knn(x, y, groups=np.arange(24) // 2), 1)
    for count in (0, 100_001):
        with pytest.raises(cx.InputError, match="100,000"):
            cx.permutation_test(knn(x, y), count)


@pytest.mark.parametrize("as_in", [None, "caret-6.0-80"])
def test_nested_reports_what_each_fold_gave(as_in):
    x, y = simulated(1, n_rows=25)
    fit = knn(x, y, as_in=as_in)
    honest = cx.nested(fit, seed=2, n_jobs=1)
    assert honest.start.sample_kind == fit.start.sample_kind
    assert len(honest.fits) == len(honest.folds) == 5
    for fold, refit in enumerate(honest.fits):
        rows = honest.resamples.held_out[fold]
        risks = refit.predict_proba(x.iloc[rows])[1]
        assert refit.data.n_rows == 25 - len(rows)
        assert honest.probabilities[rows].tolist() == risks.tolist()
        counts = [y[rows].sum(), (1 - y[rows]).sum()]
        expected = [f"Fold{fold + 1}", *counts, cx.roc(y[rows], risks).auc, refit.choice]
        assert honest.folds.iloc[fold].tolist() == expected
    assert (honest.event, honest.sizes) == (1, (12, 13))
    assert honest.curve.auc == cx.roc(y, honest.probabilities).auc
    interval = honest.ci()
    assert (interval.lower, interval.upper) == score_limits(honest.auc, 12, 13, 0.95, TRIPLED)
    assert f"{interval.lower:.4f} to {interval.upper:.4f}" in repr(honest)


def test_nested_refuses_outer_resamples_that_give_no_honest_auc():
    x, y = simulated(1, n_rows=24)
    fit = knn(x, y)
    for method in ("oob", "boot632"):
        with pytest.raises(cx.InputError, match="rows that the analysis saw"):
            cx.nested(fit, cx.TrainControl(method))
    with pytest.raises(cx.InputError, match="0 of 0"):
        cx.nested(fit, cx.TrainControl("none"))
    with pytest.raises(cx.InputError, match="1 of 2 lack one"):
        cx.nested(fit, cx.TrainControl(index_out=[range(12), np.flatnonzero(y)[:2]]))


def test_nested_keeps_the_fits_of_at_most_a_hundred_folds():
    fit = knn(*simulated(1, n_rows=22), control=cx.TrainControl("none", class_probs=True), k=[3])
    for n_folds, n_kept in [(100, 100), (101, 0)]:
        outer = replace(PAIRS, max_pairs=n_folds)
        assert len(cx.nested(fit, outer, seed=1, n_jobs=1).fits) == n_kept


def test_nested_names_the_outer_fold_that_failed():
    x, y = simulated(1, n_rows=24)
    fit = cx.train(
        x[["x0"]] * (x.index < 8)[:, None], y, "lda", control=cx.TrainControl("none"), seed=1
    )
    with pytest.raises(cx.FitError, match="In the outer fold"):
        cx.nested(fit, cx.TrainControl(index_out=[range(8)]), n_jobs=1)


@pytest.mark.parametrize("control", [HALVES, cx.TrainControl("LOOCV")])
@pytest.mark.parametrize("as_in", [None, "caret-6.0-80"])
def test_bias_correction_of_several_fits_by_hand(control, as_in, monkeypatch):
    monkeypatch.setattr(optimism, "_VALUES_AT_ONCE", 500)
    x, y = simulated(3, n_rows=15, effect=0.5)
    fits = [knn(x, y, control=control, k=k, as_in=as_in) for k in ([1, 3], [5])]
    corrected = cx.bias_corrected(fits, n_boot=60, level=0.8, seed=5)

    tables = [fit.evaluation.held_out(k) for fit, k in [(fits[0], 0), (fits[0], 1), (fits[1], 0)]]
    wins = []
    for table in tables:
        table["together"] = table["Resample"] if control is HALVES else ""
        pairs = pd.merge(table[table["obs"] == 1], table[table["obs"] == 0], on="together")
        wins.append((np.sign(pairs["prob_x"] - pairs["prob_y"]).to_numpy() + 1) / 2)
    stream, counts = cx.RStream(5, sample_kind=fits[0].start.sample_kind), np.empty((15, 60))
    counts[y == 1], counts[y == 0] = boot_counts(7, 8, 60, stream)
    expected = []
    for events, others in zip(counts[pairs["row_x"]].T, counts[pairs["row_y"]].T, strict=True):
        if (is_undrawn := events + others == 0).any():
            expected.append(max(wins, key=lambda won: won @ (events * others))[is_undrawn].mean())

    assert_close(corrected.replicates, expected)
    assert_close([corrected.lower, corrected.upper], np.quantile(expected, [0.1, 0.9]))
    assert_close([corrected.auc, corrected.naive], [np.mean(expected), np.mean(wins, 1).max()])
    assert corrected.n_candidates == 3
    assert " 80% interval" in repr(corrected)


def test_bias_correction_refuses_what_it_cannot_score(monkeypatch):
    x, y = simulated(0, n_rows=24)
    fit = knn(x, y)
    for wrong in ([], [fit, "fit"]):
        with pytest.raises(cx.InputError, match="needs a result of train"):
            cx.bias_corrected(wrong)
    with pytest.raises(cx.InputError, match="Give them one seed"):
        cx.bias_corrected([fit, knn(x, y, seed=2)])
    with pytest.raises(cx.UndefinedError, match="in groups"):
        cx.bias_corrected(knn(x, y, groups=np.arange(24) // 2))
    with pytest.raises(cx.UndefinedError, match="needs held-out probabilities"):
        cx.bias_corrected(cx.train(x, y, "svmRadial", control=HALVES, tune_length=1, seed=1))
    monkeypatch.setattr(optimism, "MAX_OUTCOMES", 2 * 2 * 6 * 6)
    assert cx.bias_corrected(fit, seed=1).level == 0.95
    monkeypatch.setattr(optimism, "MAX_OUTCOMES", 2 * 2 * 6 * 6 - 1)
    with pytest.raises(cx.InputError, match="pass the limit"):
        cx.bias_corrected(fit)
