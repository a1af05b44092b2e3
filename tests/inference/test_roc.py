import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.inference.metrics import two_class
from circumflex.models.contract import Predictions
from tests.support import assert_close, assert_digits, assert_r_agrees
from validation.plain_r import in_r

LABELS = [0] * 7 + [1] * 5
A = cx.roc(LABELS, [1, 2, 3, 3, 5, 6, 8, 3, 6, 7, 9, 10])
B = cx.roc(LABELS, [2, 1, 6, 4, 3, 9, 5, 7, 2, 8, 4, 10])


def limits(interval):
    return [interval.lower, interval.upper]


def test_intervals_that_r_printed():
    assert (A.auc, B.auc) == (57 / 70, 24 / 35)
    assert_digits(limits(A.ci()), [0.5556375464969, 1], 13)
    assert_digits(limits(A.ci("bca", n_boot=999, seed=1)), [0.3843026958568, 0.9714285714286], 13)
    assert_digits(
        limits(B.ci("bootstrap", n_boot=200, seed=1)), [0.3282142857143, 0.9428571428571], 13
    )


def test_tests_that_r_printed():
    assert_digits([cx.roc_test(A, B).p_value], [0.5272591878695], 13)
    assert_digits([cx.roc_test(A, B, paired=False).p_value], [0.5631438867488], 13)
    assert_digits([cx.roc_test(A, B, "bootstrap", n_boot=200, seed=1).p_value], [0.50873947438], 11)
    assert cx.roc_test(A, A).p_value == 1


def test_partial_areas_and_best_points_that_r_printed():
    areas = [
        A.partial_auc((1, 0.8), focus, correct)
        for focus in ("specificity", "sensitivity")
        for correct in (False, True)
    ]
    assert_digits(areas, [0.0937142857, 0.7047619048, 0.0857142857, 0.6825396825], 10)
    assert A.coords().to_numpy().tolist() == [[5.5, 5 / 7, 0.8]]
    assert cx.roc([0, 1, 0, 1], [1, 2, 3, 4]).coords()["threshold"].tolist() == [1.5, 3.5]


@pytest.mark.parametrize("direction", ["<", ">"])
@pytest.mark.parametrize(
    ("given", "values"),
    [
        ("threshold", [0.13, 0.205, 5]),
        ("sensitivity", [0, 26 / 41, 0.9, 1]),
        ("specificity", [0, 58 / 72, 0.5, 0.93, 1]),
    ],
)
def test_coordinates_equal_procs(asah, direction, given, values):
    theirs = in_r(
        "curve <- pROC::roc(pROC::aSAH$outcome, pROC::aSAH$s100b,"
        "direction = input$direction, quiet = TRUE);"
        "as.matrix(pROC::coords(curve, input$values, input = input$given))",
        direction=direction,
        given=given,
        values=np.array(values, float),
    )
    curve = cx.roc(asah.outcome, asah.s100b, event="Poor", direction=direction)
    assert_close(curve.coords(values, given), theirs)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("marker", ["s100b", "wfns"])
def test_r_agrees_on_curves_intervals_and_tests(asah, marker, seed):
    data = asah.sample(60 + 15 * seed, random_state=seed)
    curve = cx.roc(data.outcome, data[marker], event="Poor")
    other = cx.roc(data.outcome, -data.ndka, event="Poor", direction=">")
    results = [curve, other, curve.ci(level=0.9), curve.ci("bootstrap", n_boot=300, seed=seed)]
    results += [curve.ci("bca", level=0.8, n_boot=n_boot, seed=seed) for n_boot in (70, 1500)]
    results += [
        cx.roc_test(curve, other, method, paired=paired, n_boot=100, seed=seed)
        for method in ("delong", "bootstrap")
        for paired in (True, False)
    ]
    for result in results:
        assert assert_r_agrees(result).complete


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=30))
def test_the_area_is_the_share_of_rightly_ordered_pairs(rows):
    y, score = np.array([(1, 2), (0, 3), *rows]).T
    gaps = score[y == 1, None] - score[y == 0]
    curve = cx.roc(y, score)
    assert curve.auc == np.mean((gaps > 0) + (gaps == 0) / 2)
    assert_close(curve.partial_auc((0, 1)), curve.auc)
    assert_close(cx.roc(y, score, event=0).auc, 1 - curve.auc)


def test_the_area_is_never_flipped_and_text_labels_need_an_event():
    assert cx.roc([0, 0, 1, 1], [0.9, 0.8, 0.2, 0.1]).auc == 0
    with pytest.raises(cx.InputError, match="event=: 'a', 'b'"):
        cx.roc(["a", "b"], [1, 2])


def test_perfect_separation_has_no_bca_interval():
    with pytest.raises(cx.UndefinedError, match=r"BCa is undefined.*perfect separation"):
        cx.roc([0, 0, 1, 1], [1, 2, 3, 4]).ci("bca", seed=1)


def test_curves_with_different_gaps_are_paired_on_shared_rows_or_refused():
    gappy = cx.roc(LABELS, [np.nan, *B.scores[1:]])
    with pytest.warns(cx.CircumflexWarning, match="11 rows they share"):
        test = cx.roc_test(A, gappy)
    assert (
        test.p_value
        == cx.roc_test(*(cx.roc(LABELS[1:], each.scores[1:]) for each in (A, B))).p_value
    )
    with pytest.raises(cx.InputError, match="paired=False"):
        cx.roc_test(A, cx.roc(LABELS[1:], B.scores[1:]))


def summarise(observed, predicted, scores, starts):
    shares = np.column_stack([scores, 1 - np.array(scores)])[None]
    predictions = Predictions(np.array([predicted], float), shares, np.zeros((1, 1), np.int8))
    return two_class(np.array(observed, float), np.array(starts), predictions)[:, 0].tolist()


def test_sensitivity_and_specificity_follow_the_event():
    truth = np.array([0, 1, 0, 1, 0, 1, 1])
    predicted = np.array([0, 0, 0, 0, 0, 1, 1])
    assert summarise(1 - truth, 1 - predicted, [0.5] * 7, [0, 7])[1:] == [[0.5], [1]]
    assert summarise(truth, predicted, [0.5] * 7, [0, 7])[1:] == [[1], [0.5]]


def test_the_mean_of_folds_is_not_the_pooled_area():
    arguments = [1, 0, 1, 0], [0] * 4, [0.1, 0.2, 0.8, 0.9]
    assert summarise(*arguments, [0, 2, 4])[0] == [1, 1]
    assert summarise(*arguments, [0, 4])[0] == [0.75]
