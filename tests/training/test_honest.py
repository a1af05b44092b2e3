"""Nested estimates, bias correction, permutation tests and tournaments."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import circumflex as cx
import rbridge
from circumflex.inference.bootstrap import boot_counts
from tests.support import assert_close, assert_r_agrees, simulated

PAIRS, FOLDS = cx.TrainControl("lpocv"), cx.TrainControl("cv", 3)


def test_nested_is_the_call_redone_by_hand_in_each_outer_fold():
    x, y = simulated(0)
    options = {"metric": "ROC", "pre_process": "scale", "control": FOLDS}
    honest = cx.nested(cx.train(x, y, "svmRadial", seed=1, **options), 4, seed=2)
    stream = cx.RStream(2)
    folds, aucs = cx.create_folds(y.astype(str), 4, seed=stream), []
    for rows, seed in zip(folds, stream.sample(10**6, 4) + 1, strict=True):
        fit = cx.train(x.drop(index=rows), y.drop(index=rows), "svmRadial", seed=seed, **options)
        aucs.append(cx.roc(y[rows], fit.predict_proba(x.iloc[rows])[1]).auc)
    assert honest.folds["AUC"].tolist() == aucs
    assert honest.ci().lower < honest.auc == np.mean(aucs) < honest.ci().upper
    assert "preprocessing, tuning" in repr(honest)
    assert "before the call" in repr(honest)


def test_nested_finds_nothing_in_noise_where_rfe_claims_something():
    own, honest = [], []
    for seed in range(20):
        x, y = simulated(seed, n_columns=30, effect=0)
        profile = cx.rfe(
            x,
            y,
            range(1, 12),
            functions="lr",
            metric="ROC",
            control=cx.RfeControl("cv", 3),
            seed=seed,
        )
        own.append(profile.estimate)
        honest.append(cx.nested(profile, seed=seed).auc)
    assert abs(np.mean(honest) - 0.5) < 0.075  # Three standard errors of a mean of 20.
    assert np.mean(own) > np.mean(honest) + 0.04


@pytest.mark.live_r
def test_r_redoes_each_outer_fold():
    x, y = simulated(0, n_rows=24)
    fit = cx.train(x, y, "knn", control=PAIRS, seed=1)
    profile = cx.rfe(x, y, [2], control=cx.RfeControl("cv", 2), ntree=30, seed=1)
    for honest in (
        cx.nested(fit, 3, inner_max_pairs=10, seed=1),
        cx.nested(profile, FOLDS, seed=1),
    ):
        assert assert_r_agrees(honest.ci(level=0.9)).complete
        assert rbridge.check(replace(honest, auc=honest.auc + 1e-6)).first_difference == "auc"


def test_nested_refuses_folds_without_a_class_and_listed_resamples():
    x, y = simulated(0, n_rows=8)
    with pytest.raises(cx.InputError, match="smaller class has 4 rows"):
        cx.nested(cx.train(x, y, "glm", control=PAIRS, seed=1), seed=1)
    with pytest.raises(cx.InputError, match="by row position"):
        cx.nested(cx.train(x, y, "glm", control=cx.TrainControl(index_out=[range(5)]), seed=1), 2)


def test_bias_correction_equals_its_definition_written_out():
    x, y = simulated(3, n_rows=16, effect=0)
    fit = cx.train(x, y, "knn", control=PAIRS, tune_grid={"k": [1, 3, 5, 7]}, seed=1)
    matrices = [
        cx.train(x, y, "knn", control=PAIRS, tune_grid={"k": k}, seed=1).pairs.matrix
        for k in (1, 3, 5, 7)
    ]
    events, others = (counts.T.astype(int) for counts in boot_counts(8, 8, 200, cx.RStream(5)))
    expected = [
        max(matrices, key=lambda matrix: u @ matrix @ v)[np.ix_(u == 0, v == 0)].mean()
        for u, v in zip(events, others, strict=True)
        if not u.all() and not v.all()
    ]
    corrected = cx.bias_corrected(fit, n_boot=200, seed=5)
    assert_close(corrected.replicates, expected)
    assert corrected.auc < corrected.naive == fit.pairs.auc


def test_bias_correction_needs_shared_resamples():
    fits = [
        cx.train(*simulated(0), "knn", metric="ROC", control=FOLDS, seed=seed) for seed in (1, 1, 2)
    ]
    assert cx.bias_corrected(fits[:2], seed=1).n_candidates == 6
    with pytest.raises(cx.InputError, match="Give them one seed"):
        cx.bias_corrected(fits)


def test_permutation_p_values_are_small_for_signal_and_spread_for_noise():
    def p_value(seed, effect, n_jobs=2):
        fit = cx.train(*simulated(seed, n_rows=24, effect=effect), "knn", control=PAIRS, seed=seed)
        return cx.permutation_test(fit, 19, inner_max_pairs=60, seed=seed, n_jobs=n_jobs).p_value

    on_noise = [p_value(seed, 0) for seed in range(20)]
    assert p_value(0, 4) == 1 / 20
    assert 0.33 < np.mean(on_noise) < 0.72  # 0.525, within three standard errors.
    assert p_value(0, 0, n_jobs=1) == on_noise[0]


def test_a_tournament_counts_each_subjects_wins():
    x, y = simulated(0, n_rows=10, n_columns=2)
    result = cx.tournament(cx.train(x, y, "glm", control=PAIRS, seed=1), seed=1)
    wins = np.zeros(10)
    for pair in map(list, itertools.combinations(range(10), 2)):
        fit = cx.train(
            x.drop(index=pair), y.drop(index=pair), "glm", control=cx.TrainControl("none"), seed=1
        )
        wins[pair] += fit.predict_proba(x.iloc[pair])[1].rank().to_numpy() - 1
    assert result.scores.tolist() == wins.tolist()
    assert result.auc == cx.roc(y, wins).auc


@pytest.mark.live_r
@pytest.mark.parametrize("method", ["svmRadial", "gaussprRadial"])
def test_r_redoes_a_tournament(method):
    result = cx.tournament(
        cx.train(*simulated(1, n_rows=12), method, control=FOLDS, seed=1), seed=2
    )
    assert assert_r_agrees(result).complete
    assert rbridge.check(replace(result, scores=result.scores[::-1])).first_difference == "pairs"


@pytest.mark.live_r
def test_a_sample_of_pairs_is_drawn_alike_in_r():
    control = cx.TrainControl("lpocv", max_pairs=25)
    fit = cx.train(*simulated(0), "glmnet", control=control, seed=1)
    assert np.isfinite(fit.pairs.matrix).sum() == 25
    assert_r_agrees(fit)
    assert_r_agrees(fit, max_fits=20)
