from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from circumflex.data.dataset import read_dataset
from circumflex.inference.rank_tests import friedman, signed_rank
from circumflex.preprocess.design import Design
from circumflex.preprocess.pipeline import Pipeline
from circumflex.selection.stability import agreement, rpt, stability
from tests.support import assert_close, assert_digits, assert_r_agrees, simulated

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
QUICK = {"repeats": 2, "folds": 3, "classifiers": ["naive_bayes", "glm"]}


def test_stability_and_rpt_as_stabm_and_omicsmarker_give_them():
    tops = [[0, 1, 2], [0, 1, 3], [0, 4, 5]]
    rankings = np.array([np.argsort([*top, *np.setdiff1d(range(10), top)]) for top in tops])
    assert_digits(
        [agreement(*rankings[:2])[2], stability(rankings)[2]], [0.5238095238, 0.2063492063], 10
    )
    assert_close(
        stability(rankings),
        np.mean([agreement(*pair) for pair in combinations(rankings, 2)], axis=0),
    )
    assert_digits(
        [rpt(0.9, 0.8, beta) for beta in (0.1, 1, 10)],
        [0.8988875155, 0.8470588235, 0.8008810573],
        10,
    )
    assert_digits([rpt(0.912, 0.8275, 10), rpt(-0.1, 0.8, 1)], [0.8283, 0], 4)


def test_rank_tests_as_r_and_the_paper_print_them():
    blocks = np.array([(1, 2, 3), (2, 2, 5), (3, 1, 4), (1, 4, 6), (2, 3, 3)])
    assert_digits(friedman(blocks), [7.4444444444, 0.0241801744], 10)
    tests = [
        signed_rank(np.where(np.arange(1, 11) == lost, -1, 1) * np.arange(1, 11))
        for lost in (0, 1, 2, 5, 7)
    ]
    assert [test.statistic for test in tests] == [55, 54, 53, 50, 48]
    assert_digits([test.p_value for test in tests], [0.005, 0.007, 0.009, 0.022, 0.037], 3)
    assert np.isnan([friedman(np.ones((3, 3))).p_value, signed_rank(np.zeros(4)).p_value]).all()


def test_smote_fills_to_balance_between_minority_rows():
    x = pd.DataFrame({"a": np.arange(40.0), "b": 2 * np.arange(40.0), "site": ["u", "v"] * 20})
    rows = Design.of(read_dataset(x, [1] * 9 + [0] * 31))
    balanced, _ = Pipeline(("standardised smote",)).learn(rows, [cx.RStream(1)])
    a, b, site = balanced.table().values[:, 40:]
    assert np.bincount(balanced.folds.training()[1].astype(int)).tolist() == [31, 31]
    assert (a.min() >= 0, a.max() <= 8, set(site)) == (True, True, {0, 1})
    assert_close(b, 2 * a)


def test_planted_features_are_found_among_noise():
    x, y = simulated(0, n_rows=200, n_columns=30, effect=0)
    x[["x7", "x19", "x23"]] += 1.2 * y.to_numpy()[:, None]
    chosen = cx.ensemble_select(x.assign(x3=x.x3 * 1000), y, seed=1, **QUICK)
    assert set(chosen.features[:3]) == {"x7", "x19", "x23"}
    assert len(chosen.features) < 6
    assert chosen.best["stability"] > chosen.best["stability_permuted"] + 0.4
    assert chosen.results["k"].tolist() == [*range(1, 30)] * 2


def test_the_nested_estimate_finds_nothing_in_noise():
    runs = [
        cx.ensemble_select(*simulated(seed, 60, 12, effect=0), seed=seed, **QUICK)
        for seed in range(20)
    ]
    honest = np.mean([cx.nested(run, seed=1).auc for run in runs])
    assert abs(honest - 0.5) < 0.06  # Three standard errors of a mean of 20.
    assert np.mean([run.estimate for run in runs]) > honest


def skewed(ad, n_rows=90):
    x = ad.loc[: n_rows - 1, ["tau", "Ab_42", "VEGF", "male", "Genotype", "MMP10"]].copy()
    x.loc[::9, ["tau", "Genotype"]] = np.nan
    return x.assign(sparse=x.VEGF.mask(x.index % 4 == 0)), ad.Class[:n_rows]


def test_held_out_rows_reach_neither_imputation_nor_ranking_nor_smote(ad):
    x, y = skewed(ad)
    first = cx.ensemble_select(x, y, seed=1, smote_above=0.5, **QUICK)
    held_out = first.folds.resamples.held_out[0]
    x.loc[held_out[1:], ["tau", "Ab_42", "VEGF", "MMP10"]] += 100
    second = cx.ensemble_select(x, y, seed=1, smote_above=0.5, n_jobs=1, **QUICK)
    assert first.dropped == {"sparse": 23 / 90}
    for name in QUICK["classifiers"]:
        np.testing.assert_array_equal(
            *(each.evaluations[name].predictions.probabilities[:, 0] for each in (first, second))
        )


def test_workers_change_nothing_and_the_saved_model_imputes(ad, tmp_path):
    x, y = skewed(ad)
    one, two = (cx.ensemble_select(x, y, seed=1, repeats=1, n_jobs=n_jobs) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one.results, two.results, check_exact=True)
    one.save(tmp_path / "model.cxm")
    pd.testing.assert_frame_equal(
        cx.load(tmp_path / "model.cxm").predict_proba(x[one.features]), one.predict_proba(x)
    )


@pytest.mark.live_r
@pytest.mark.parametrize(
    "settings",
    [
        {"smote_above": 0.5, "sizes": [5]},
        {"smote_above": 1, "choose": "mean_size", "aggregate": "median", "f": "mean", "alpha": 0.2},
        {
            "aggregate": "weighted",
            "weights": {"MIM": 3},
            "beta": 1,
            "parameters": {"svmPoly": {"degree": 2}},
        },
        {"aggregate": "max", "rankers": ["SVM-RFE", "LL21"], "raw": True, "classifiers": ["rpart"]},
    ],
)
def test_r_redoes_folds_classifiers_stability_and_choice(ad, settings):
    chosen = cx.ensemble_select(
        *skewed(ad), event="Impaired", seed=2, repeats=2, folds=3, **settings
    )
    report = assert_r_agrees(chosen)
    assert not report.complete
    assert "the rankings" in str(report)


@pytest.mark.live_r
def test_the_check_can_fail(ad):
    chosen = cx.ensemble_select(*skewed(ad), seed=1, **QUICK)
    for column, stage in [("auc", "auc"), ("stability", "stability")]:
        altered = replace(
            chosen, results=chosen.results.assign(**{column: chosen.results[column] - 1e-6})
        )
        assert rbridge.check(altered).first_difference == stage
    assert (
        rbridge.check(replace(chosen, features=["male", *chosen.features[1:]])).first_difference
        == "selected features"
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clasifiers": ["glm"]}, "Did you mean 'classifiers'"),
        ({"classifiers": ["knn"]}, "give knn's values in parameters"),
        ({"alpha": 0.9}, "add up to at most 1"),
        ({"weights": {"MIM": 2}}, "go together"),
        ({"sizes": [9]}, "no smaller subset"),
        ({"folds": 30}, "30 rows of each class"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(cx.InputError, match=message):
        cx.ensemble_select(*simulated(0), **settings)
