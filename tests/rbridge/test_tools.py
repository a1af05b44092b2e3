"""The checks of caret's tools and of pROC start from the user's own arguments."""

import sys

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from rbridge import progress
from tests.support import assert_r_agrees, simulated

pytestmark = [pytest.mark.live_r, pytest.mark.filterwarnings("ignore")]

X, Y = simulated(0, n_rows=24, n_columns=3)
GRADE = pd.Series(pd.Categorical(np.resize(["hi", "lo", "mid"], 24), ["lo", "mid", "hi"], True))
TABLE = X.assign(on=X.x0 > 0, arm=np.resize(["b", "a", "C", "a"], 24), grade=GRADE, n=range(1, 25))
WORDS = Y.map({0: "well", 1: "ill"})


def assert_stock(result):
    report = assert_r_agrees(result)
    assert (report.stock_agrees, report.patches, report.complete) == (True, (), True)


@pytest.mark.parametrize(
    ("frame", "method", "options"),
    [
        (TABLE, ["scale", "center"], {}),
        (TABLE, "pca", {"pca_comp": 2}),
        (TABLE.assign(flat=1, one="a", yes=True), ["zv", "range"], {}),
        (TABLE.assign(twin=X.x0 + X.x1 / 9), ["corr", "BoxCox"], {"cutoff": 0.8}),
        (TABLE.assign(x1=X.x1.mask(X.x0 > 1)), "knnImpute", {"k": 3}),
        (TABLE.convert_dtypes().mask(X.x0 > 1.5), ["medianImpute", "YeoJohnson"], {}),
        (TABLE.rename(columns={"x0": '"); q("', "on": "âge"}), "spatialSign", {}),
        (X.to_numpy(), "pca", {"thresh": 0.6}),
    ],
)
def test_pre_process_is_stock_carets_on_the_raw_frame(frame, method, options):
    assert_stock(cx.pre_process(frame, method, **options))


def test_r_is_not_told_how_we_read_a_logical_column(monkeypatch):
    sound = sys.modules["circumflex.preprocess.standalone"].read_predictors
    monkeypatch.setattr(
        "circumflex.preprocess.standalone.read_predictors", lambda frame, logicals: sound(frame)
    )
    assert rbridge.check(cx.pre_process(TABLE)).first_difference == "preprocessing"


@pytest.mark.parametrize("full_rank", [False, True])
@pytest.mark.parametrize(
    "formula", ["~ .", "x0 ~ arm * on + grade", "~ on:x1 + log(n) - 1", "~ factor(on) + grade:arm"]
)
def test_dummy_vars_is_stock_carets_on_the_formula_as_typed(formula, full_rank):
    gappy = TABLE.assign(arm=TABLE.arm.mask(X.x0 > 1.5))
    assert_stock(cx.dummy_vars(formula, gappy, full_rank=full_rank, sep='"_'))


def test_dummies_of_odd_names_are_compared_by_position():
    report = assert_r_agrees(cx.dummy_vars(TABLE.rename(columns={"arm": "the arm"})))
    assert "by position" in str(report)


def test_a_single_level_needs_a_patch_and_says_so():
    report = assert_r_agrees(cx.dummy_vars(TABLE.assign(one="a")))
    assert (report.stock_agrees, len(report.patches)) == (False, 1)


@pytest.mark.parametrize(
    ("y", "score", "options"),
    [
        (WORDS, GRADE, {"event": "ill"}),
        (Y, GRADE.cat.rename_categories([30, 10, 20]), {"direction": ">"}),
        (Y == 1, X.x0 > 0, {}),
        (Y * 1e5, X.x0.round(1).astype("category"), {"event": 100_000}),
        (pd.Categorical(Y, [1, 2, 0]), X.x0.mask(X.x1 > 1), {}),
        (WORDS.mask(X.x1 > 1), X.x0, {"event": "well"}),
    ],
)
def test_roc_is_procs_on_the_labels_and_scores_as_given(y, score, options):
    assert_stock(cx.roc(y, score, **options))


def test_r_is_not_told_how_we_read_an_ordered_score(monkeypatch):
    monkeypatch.setattr("circumflex.inference.roc._read_scores", lambda s: s.cat.codes.values + 1.0)
    curve = cx.roc(Y, GRADE.cat.rename_categories([30, 10, 20]))
    assert rbridge.check(curve).first_difference == "curve"


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
@pytest.mark.parametrize("labels", [Y, (Y == 1).mask(X.x2 > 1)])
def test_curves_with_other_gaps_and_spellings_are_paired(labels, method):
    curves = cx.roc(Y, X.x0.mask(X.x1 > 1)), cx.roc(labels, GRADE)
    assert_stock(cx.roc_test(*curves, method=method, n_boot=50, seed=1))


@pytest.mark.parametrize(
    ("data", "reference", "options"),
    [
        (X.x0 > 0, Y, {}),
        (1.0 * (X.x0 > 0), Y == 1, {"prevalence": 0.1}),
        (X.x0 > 0, pd.Categorical(Y, [0, 1]), {}),
        (WORDS[::-1].tolist(), WORDS, {"event": "well", "prevalence": {"ill": 0.2, "well": 0.8}}),
        (GRADE[::-1].tolist(), GRADE, {"prevalence": {"hi": 0.5, "lo": 0.2, "mid": 0.3}}),
        (np.resize([10, 2, 100_000], 24), np.resize([10, 2], 24), {}),
        (TABLE.arm.astype("category"), np.resize(["a", "b"], 24), {}),
    ],
)
def test_r_counts_the_confusion_matrix_itself(data, reference, options):
    assert_stock(cx.confusion_matrix(data, reference, **options))


def pairs(columns, max_pairs=None):
    control = cx.TrainControl("lpocv", max_pairs=max_pairs)
    return cx.train(X[columns][:12], Y[:12], "lda", control=control, seed=1).pairs


def test_our_own_interval_and_test_are_named_also_for_a_sample_of_pairs():
    first, second = pairs(["x0"], 20), pairs(["x1", "x2"], 20)
    for result, word in ((first.ci(), "score interval"), (first.test(second), "doubled")):
        report = assert_r_agrees(result)
        assert report.stock_agrees is False
        assert [word in patch for patch in report.patches] == [True]


def test_our_formula_on_our_pair_matrix_confirms_nothing():
    members = np.arange(12) > 0
    first, second = pairs(["x0"]).within(members), pairs(["x1"]).within(members)
    for result in (first, first.ci(), first.test(second)):
        report = rbridge.check(result)
        assert (report.ok, report.first_difference) == (False, None)
        assert report.verdict.startswith("Not confirmed")
    assert not assert_r_agrees(first.ci("bca", n_boot=200, seed=1)).complete


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        (TABLE[["x0", "x1", "on", "arm"]], WORDS, ["ensemble"]),
        (
            X.mask(X > 1.8),
            np.where(np.arange(24) < 6, "ill", "well"),
            ["ensemble", "gaps", "SMOTE"],
        ),
        (X.assign(flat=1.0, one="a"), WORDS, ["ensemble", "constant"]),
    ],
)
def test_the_ensemble_lists_just_what_of_ours_ran(x, y, words):
    settings = {"classifiers": ["svmRadial"], "folds": 2, "repeats": 1, "seed": 1}
    report = assert_r_agrees(cx.ensemble_select(x, y, event="ill", **settings))
    assert report.stock_agrees is False
    assert all(word in patch for word, patch in zip(words, report.patches, strict=True))


def test_a_long_check_counts_rs_steps_only_if_asked(monkeypatch, capsys):
    curve = cx.roc(Y, X.x0)
    rbridge.check(cx.dummy_vars(X))
    rbridge.check(cx.dummy_vars(X), progress=True)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    rbridge.check(curve)
    assert capsys.readouterr() == ("", "")
    rbridge.check(curve, progress=True)
    shown = capsys.readouterr()
    assert (shown.out, "R is at step 3 of 3" in shown.err) == ("", True)


def test_a_terminal_keeps_one_line_and_clears_it(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress.reporting(4, 1200, None) as report:
        report(1)
        report(2)
    line = "[0:00:00] R is at step 2 of 4, redoing about 1,200 fits in all"
    assert capsys.readouterr().err == f"{line}\r{' ' * len(line)}\r"
