"""max_pairs: one even sample for all models, and inference that allows for it."""

import numpy as np
import pytest

import circumflex as cx
from circumflex.inference.analytic import PairSample, VarianceComponents
from circumflex.inference.pairs import PairScores, pair_outcomes
from circumflex.protocols.grassi.search import run_search
from circumflex.report import grassi as report
from circumflex.resampling.draws import even_pairs
from circumflex.running.runner import Runner
from tests.support import simulated

SMALL = {"candidates": 3, "rfe_runs": 1, "rfe_trees": 10, "rfe_folds": 2, "n_boot": 50}


@pytest.mark.parametrize(("m", "n"), [(2, 2), (6, 6), (4, 6), (5, 7), (12, 3), (6, 15)])
def test_a_sample_of_any_size_has_distinct_pairs_and_uses_subjects_evenly(m, n):
    for size in range(1, m * n + 1):
        drawn = even_pairs(m, n, size, cx.RStream(size))
        assert len(set(drawn)) == size
        assert np.ptp(np.bincount(drawn // n, minlength=m)) <= 1
        assert np.ptp(np.bincount(drawn % n, minlength=n)) <= 1


def test_every_pair_is_as_likely():
    stream = cx.RStream(1)
    counts = np.bincount(np.concatenate([even_pairs(4, 6, 6, stream) for _ in range(2000)]))
    assert abs(counts / 2000 - 0.25).max() < 0.04


@pytest.fixture(scope="module")
def study():
    x, y = simulated(0, n_rows=40, n_columns=3, effect=1.5)
    table = x.assign(site=["n", "s"] * 20, y=y)
    learners = ["EN", "kNN", "LR"]
    options = {"max_pairs": 50, "subgroup": "site", "outer_folds": 2, "learners": learners}
    return cx.grassi(table, "y", seed=3, **options, **SMALL)


def samples(fits):
    return {fit.plan.resamples.held_out.rows.tobytes() for fit in fits}


def test_all_models_and_single_variables_share_one_sample(study):
    alone = [scored.pairs.origin for scored in study.published.single_features.values()]
    assert len(samples([*(model.fit for model in study.search.models), *alone])) == 1


def test_so_do_the_models_inside_an_outer_fold(study):
    inner = run_search(
        study.settings, study.cohort.data, cx.RStream(1), study.nested.limits, Runner()
    )
    assert inner.n_pairs == 17
    assert len(samples(model.fit for model in inner.models)) == 1


def test_each_figure_states_its_pairs_and_has_an_interval(study):
    fitted = study.table2.dropna(subset="auc")
    assert set(fitted["pairs"]) == set(study.table4["pairs"]) == {50}
    assert fitted["doubled_p_vs_best"][1:].between(0, 1).all()
    held_out = study.search.best.fit.plan.resamples.held_out.rows.reshape(-1, 2)
    by_site = [(held_out % 2 == site).all(axis=1).sum() for site in (0, 1)]
    assert study.table3.groupby("sample", sort=False)["pairs"].first().tolist() == [50, *by_site]
    for table in (fitted, study.table3, study.table4):
        assert (table["score_lower"] < table["score_upper"]).all()
    methods = report.methods(study)
    assert "one seeded sample of 50 of the" in methods
    assert "have BCa intervals" not in methods


def sampled(events, others, drawn):
    matrix = np.full((len(events), len(others)), np.nan)
    matrix.flat[drawn] = pair_outcomes(events[:, None], others).flat[drawn]
    is_event = np.arange(len(events) + len(others)) < len(events)
    return PairScores(matrix, matrix, matrix, is_event, 1, is_sample=True)


@pytest.mark.parametrize("size", [20, 90, 400])
def test_the_variances_are_those_seen_over_many_cohorts_and_samples(size):
    random, stream = np.random.default_rng(size), cx.RStream(size)
    gaps, estimated, rejected, covered = [], [], [], []
    for _ in range(400):
        drawn = even_pairs(30, 60, size, stream)
        one, other = (
            sampled(random.normal(np.sqrt(2), size=30), random.normal(size=60), drawn)
            for _ in range(2)
        )
        sizes = PairSample.of(~np.isnan(one.matrix)).drawn
        gaps.append(one.auc - other.auc)
        estimated.append(VarianceComponents.estimate(one.matrix - other.matrix).of_mean(sizes))
        rejected.append(one.test(other).p_value < 0.05)
        interval = one.ci()
        covered.append(interval.lower < 0.841345 < interval.upper)  # pnorm(1)
    assert np.mean(estimated) == pytest.approx(np.var(gaps), rel=0.2)
    assert np.mean(rejected) < 0.07
    assert np.mean(covered) > 0.94


def test_different_samples_are_not_paired_and_the_bootstrap_is_refused():
    scores = np.arange(6.0)
    one, other = (sampled(scores, scores, even_pairs(6, 6, 9, cx.RStream(s))) for s in (1, 2))
    with pytest.raises(cx.UndefinedError, match="different samples"):
        one.test(other)
    with pytest.raises(cx.UndefinedError, match="max_pairs left out 27 of 36"):
        one.ci("bca")
    with pytest.raises(cx.UndefinedError, match="max_pairs left out 27 of 36"):
        one.test(one, "grassi")
