"""Paired comparisons of rows that were sorted differently, and how roc reads a score."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from tests.support import assert_close, simulated
from validation.plain_r import in_r


def sorted_two_ways():
    x, y = simulated(0)
    return [x.assign(y=y).sort_values(["y", column]) for column in ("x2", "x3")]


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_curves_sorted_differently_are_not_paired(method):
    one, other = sorted_two_ways()
    first = cx.roc(one["y"], one["x0"])
    for labels in (other["y"], other["y"].to_numpy()):
        with pytest.raises(cx.InputError, match=r"\.loc.*\.to_numpy\(\)"):
            cx.roc_test(first, cx.roc(labels, other["x1"]), method)
    aligned = other.loc[one.index]
    p_values = [
        cx.roc_test(first, cx.roc(labels, scores), method, seed=1).p_value
        for labels, scores in [
            (aligned["y"], aligned["x1"]),
            (one["y"].to_numpy(), one["x1"].to_numpy()),
        ]
    ]
    assert p_values[0] == p_values[1]
    assert not cx.roc_test(first, cx.roc(other["y"], other["x1"]), method, paired=False).paired


def test_fits_to_frames_sorted_differently_are_not_paired():
    options = {"metric": "ROC", "control": cx.TrainControl("cv", 3), "seed": 1}
    one, other = sorted_two_ways()
    fits = [cx.train("y ~ x0", frame, "glm", **options) for frame in (one, other)]
    with pytest.raises(cx.InputError, match=r"\.loc"):
        cx.resamples(dict(zip("ab", fits, strict=True))).diff()
    with pytest.raises(cx.InputError, match=r"\.loc"):
        cx.bias_corrected(fits)
    renumbered = cx.train("y ~ x0", one.reset_index(drop=True), "lda", **options)
    assert cx.bias_corrected([fits[0], renumbered], seed=1).n_candidates == 2


@pytest.mark.live_r
@pytest.mark.parametrize(
    "levels", [[0, 0.5, 1, 2], ["0", "0.5", "1", "10"], [9, 7, 2, 1], ["no", "1", "2", "3+"]]
)
def test_an_ordered_score_has_the_thresholds_of_proc(levels):
    codes, y = np.array([0, 0, 1, 1, 2, 1, 3, 2]), np.array([0, 0, 0, 0, 0, 1, 1, 1])
    curve = cx.roc(y, pd.Categorical.from_codes(codes, levels, ordered=True))
    theirs = in_r(
        f"score <- ordered(input$codes, labels = c{tuple(map(str, levels))})\n"
        "curve <- suppressWarnings(pROC::roc(input$y, score, direction = '<', quiet = TRUE))\n"
        "c(curve$auc, curve$thresholds)",
        codes=codes,
        y=y,
    )
    assert_close([curve.auc, *curve.thresholds], theirs)


def test_the_best_cut_of_an_ordered_score_is_on_its_own_scale():
    score = pd.Categorical([0, 0, 0.5, 0.5, 1, 0.5, 2, 1, None], ordered=True)
    assert cx.roc([0, 0, 0, 0, 0, 1, 1, 1, 1], score).coords()["threshold"].tolist() == [0.75]


@pytest.mark.filterwarnings("error")
def test_calibrating_two_values_gets_no_remark():
    assert cx.calibrate([0, 1, 1, 0] * 10, [0.2, 0.8, 0.2, 0.2] * 10, seed=1).brier < 0.25


def test_a_score_with_two_values_gets_a_remark():
    with pytest.warns(cx.CircumflexWarning, match="only two values"):
        assert "only two values" in repr(cx.roc([0, 0, 1, 1], [0, 1, 1, 1]))
    assert cx.roc([0, 0, 1, 1], [0, 1, 1, 2]).cautions == ()
