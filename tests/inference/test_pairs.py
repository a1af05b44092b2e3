import pytest

import circumflex as cx
from circumflex.inference.analytic import score_limits
from tests.support import assert_digits, assert_r_agrees, first_of_each_class, simulated

PAIRS = cx.TrainControl("lpocv")


@pytest.mark.parametrize(
    ("auc", "expected"),
    [(0.5, [0.341752, 0.658248]), (0.962, [0.847687, 0.990559]), (1, [0.912720, 1])],
)
def test_the_score_interval_at_the_size_of_grassi_2018(auc, expected):
    assert_digits(score_limits(auc, 30, 93, 0.95), expected, 6)


@pytest.mark.live_r
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_r_recomputes_intervals_and_tests_from_its_own_fits(ad, seed):
    data = ad.sample(frac=1, random_state=seed)
    x, y = first_of_each_class(data[["VEGF", "tau"]], data.Class, {"Impaired": 6, "Control": 9})
    as_in = "caret-6.0-80" if seed == 3 else None
    knn, glm = (
        cx.train(
            x, y, method, control=PAIRS, tune_length=1, event="Impaired", seed=seed, as_in=as_in
        ).pairs
        for method in ("knn", "glm")
    )
    for result in [
        knn.ci("bca", n_boot=10_000, seed=seed),
        glm.ci(level=0.8),
        knn.test(glm),
        knn.test(glm, "grassi", n_boot=500, seed=seed),
    ]:
        assert assert_r_agrees(result).complete


def test_perfect_separation_keeps_the_default_interval_but_not_bca():
    pairs = cx.train(
        *simulated(0, n_rows=16, effect=50), "knn", control=PAIRS, tune_length=1, seed=1
    ).pairs
    assert (pairs.auc, pairs.ci().upper, pairs.ci().method) == (1, 1, "score")
    assert pairs.ci().lower < 0.9
    with pytest.raises(cx.UndefinedError, match="BCa is undefined"):
        pairs.ci("bca", seed=1)


def test_models_of_different_subjects_are_not_compared():
    first, second = (
        cx.train(*simulated(seed, n_rows=16), "glm", control=PAIRS, seed=1).pairs for seed in (0, 1)
    )
    with pytest.raises(cx.InputError, match="different subjects"):
        first.test(second)
