import numpy as np
import pandas as pd
import polars as pl
import pytest

import circumflex as cx
from tests.support import simulated

FOLDS = cx.TrainControl("cv", 4)


def fit(x, y, **options):
    return cx.train(x, y, "glm", metric="ROC", control=FOLDS, seed=1, **options)


def test_pandas_polars_and_arrays_give_one_result():
    x, y = simulated(0)
    expected = fit(x, y)
    polars_x = pl.DataFrame(x.to_dict("list"))
    for given, labels in [(polars_x, pl.Series(y.tolist())), (x.to_numpy(), y.tolist())]:
        result = fit(given, labels)
        pd.testing.assert_frame_equal(result.results, expected.results)
        pd.testing.assert_frame_equal(result.predict_proba(given), expected.predict_proba(x))


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        ([0, 1], 1),
        ([False, True], True),
        (["no AD", "MCI-c"], "MCI-c"),
        (["Control", "case"], "case"),
        (pd.Categorical(["a", "z"], ["z", "unused", "a"]), "z"),
    ],
)
def test_the_default_event_and_labels_come_back_as_given(labels, event):
    x, codes = simulated(0)
    y = pd.Series(labels).take(codes).reset_index(drop=True)
    result = fit(x, y)
    assert result.event == event
    assert f"the event is {event!r}" in repr(result)
    assert set(map(repr, result.predict(x).tolist())) == set(map(repr, y.tolist()))
    assert result.predict_proba(x).columns[0] == event


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, y: (x.assign(x1=np.inf), y), "'x1' is infinite"),
        (
            lambda x, y: (x.assign(x1=["<5", *x.x1[1:].astype(str)]), y),
            "'x1' is mostly numbers, but has '<5'",
        ),
        (lambda x, y: (x.assign(id=[f"s{i}" for i in x.index]), y), "'id' .* like an identifier"),
        (lambda x, y: (x.assign(day=pd.Timestamp("2020-01-01")), y), "'day' holds dates"),
        (lambda x, y: (x.assign(x1=x.x1.mask(x.index < 3)), y), "'x1' has 3 missing values"),
        (lambda x, y: (x.join(y), y), "also a column of x"),
        (lambda x, y: (x, y.mask(y.index == 5)), "missing in 1 of 40 rows, first at position 5"),
        (lambda x, y: (x, y[:-1]), "differ in length"),
        (lambda x, y: (x, y[::-1]), "different orders"),
        (lambda x, y: (x, y * 0), "two classes"),
        (lambda x, y: (x, x.x1 + 1), "regression"),
        (lambda x, y: (x.x0, y), r"data\[\['name'\]\]"),
    ],
)
def test_unusable_data_are_refused_with_the_cause(change, message):
    with pytest.raises(cx.InputError, match=message):
        fit(*change(*simulated(0)))


def test_an_unknown_event_lists_the_classes():
    with pytest.raises(cx.InputError, match="Its classes are 0, 1"):
        fit(*simulated(0), event="yes")
