import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from validation.plain_r import in_r

Y20 = pd.Categorical(["b"] * 8 + ["a"] * 12, ["b", "a"])


def digits(folds):
    fold_of = {row: number for number, rows in enumerate(folds, 1) for row in rows}
    return "".join(str(fold_of[row]) for row in sorted(fold_of))


def test_known_answers_from_r():
    assert (cx.create_data_partition(Y20, seed=42) + 1).tolist() == [
        1,
        5,
        6,
        8,
        9,
        10,
        12,
        15,
        16,
        18,
    ]
    assert digits(cx.create_folds(Y20, 3, seed=42)) == "31233112123321231321"
    assert digits(cx.create_folds(Y20, 3, seed=42, as_in="caret-6.0-80")) == "13312132233231211132"
    assert digits(cx.create_folds(range(1, 21), 3, seed=42)) == "31231312321323121123"
    assert (
        digits(cx.create_folds(["case"] * 8 + ["Control"] * 12, 3, seed=42))
        == "13213213211323123312"
    )


def test_group_folds_follow_each_release():
    def held_out(as_in):
        folds = cx.group_k_fold(range(1, 7), 3, seed=42, as_in=as_in)
        return [sorted(set(range(1, 7)) - set(rows + 1)) for rows in folds]

    assert held_out("caret-6.0-80") == [[5, 6], [2, 3], [1, 4]]
    stream = cx.RStream(42, "Rounding")
    assert [len(rows) for rows in cx.group_k_fold(range(6), 3, seed=stream)] == [5, 4, 3]


def test_ten_groups_give_carets_seven_folds_and_never_share_a_group():
    groups = np.repeat(np.arange(10), 3)
    folds = cx.group_k_fold(groups, 10, seed=42)
    assert len(folds) == 7
    for rows in folds:
        assert not set(groups[rows]) & set(np.delete(groups, rows))


def test_time_slices():
    training, held_out = cx.create_time_slices(range(9), 4, 2, skip=1)
    assert [rows.tolist() for rows in training] == [[0, 1, 2, 3], [2, 3, 4, 5]]
    assert [rows.tolist() for rows in held_out] == [[4, 5], [6, 7]]


def test_a_numeric_indicator_that_loses_its_strata_is_pointed_out():
    with pytest.warns(cx.CircumflexWarning, match="not stratified"):
        cx.create_folds([1] * 10 + [0] * 90, 5, seed=1)


@pytest.mark.live_r
@pytest.mark.parametrize("seed", range(12))
def test_a_script_of_splits_equals_r(seed):
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(12, 150)), int(rng.integers(2, 11))
    y = [
        rng.choice(["no AD", "MCI-c", "10", "2"], n),
        rng.normal(size=n) * 10.0 ** rng.integers(-5, 6),
        rng.integers(0, 7, n).astype(float),
    ][seed % 3]
    groups, stream = rng.integers(0, 40, n) % 11, cx.RStream(seed)
    ours = [
        *cx.create_data_partition(y, 0.55, times=2, seed=stream),
        *cx.create_folds(y, k, seed=stream),
        *cx.create_multi_folds(y, k, 2, seed=stream),
        *cx.create_resample(y, 2, seed=stream),
        *cx.group_k_fold(groups, 4, seed=stream),
    ]
    theirs = in_r(
        f"start_stream(list(seed = {seed}, kind = 'Rejection')); y <- input$y;"
        f"unname(c(createDataPartition(y, 2, 0.55), createFolds(y, {k}),"
        f"createMultiFolds(y, {k}, 2), createResample(y, 2), groupKFold(input$g, 4)))",
        y=y,
        g=groups.astype(float),
    )
    assert [(rows + 1).tolist() for rows in ours] == [rows.tolist() for rows in theirs]


@given(
    st.lists(st.sampled_from("abc"), min_size=4, max_size=60),
    st.integers(2, 12),
    st.integers(0, 999),
)
def test_folds_hold_out_every_row_once_and_spread_each_class(y, k, seed):
    folds = cx.create_folds(y, k, seed=seed)
    assert sorted(np.concatenate(folds)) == list(range(len(y)))
    for label in set(y):
        assert max((np.array(y)[rows] == label).sum() for rows in folds) <= -(-y.count(label) // k)
