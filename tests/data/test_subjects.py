"""Rows of one subject on both sides of a split, and rows that are paired with the wrong rows."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.data.dataset import read_dataset
from circumflex.data.identifiers import is_identifier
from tests.support import simulated
from validation import repeated_subjects as designs

NEAR = "column 'NACCID' are nearly duplicates.*independent="


def visits(n_subjects=60, n_visits=3):
    """Simulated subjects with nearly equal rows and random labels, in no order."""
    rng = np.random.default_rng(0)
    subjects, x = designs.clusters(rng, 5, count=n_subjects, size=n_visits, spread=0.05)
    labels = rng.choice(["no", "yes"], n_subjects)[subjects]
    table = pd.DataFrame(x).add_prefix("x").assign(NACCID=subjects, y=labels)
    return table.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "spelt",
    [
        lambda ids: ids,
        lambda ids: "N" + ids.astype(str),
        lambda ids: ids.astype("category"),
        lambda ids: ids.mask(ids < 5),
        lambda ids: ids + 10**18,
        lambda ids: pd.to_datetime(ids, unit="D"),
    ],
)
def test_near_duplicates_are_refused_under_any_name(spelt):
    table = visits().assign(NACCID=lambda table: spelt(table.NACCID))
    with pytest.raises(cx.InputError, match=NEAR):
        cx.train("y ~ . - NACCID", table, "knn", seed=1)
    with pytest.raises(cx.InputError, match=NEAR):
        cx.prepare_cohort(table, "y", exclude=["NACCID"])


def test_they_are_found_among_skewed_incomplete_and_categorical_predictors():
    table = visits()
    table = table.assign(
        x0=np.exp(3 * table.x0),
        x1=table.x1.mask(table.index % 4 == 0),
        x2=np.where(table.x2 > 0, "f", "m"),
        x3=1,
    )
    assert read_dataset("y ~ . - NACCID", table).repeated_subject


def test_they_are_found_in_a_long_table_and_where_few_subjects_return():
    assert read_dataset("y ~ . - NACCID", visits(50_000, 2)).repeated_subject
    table = visits(200, 2)
    few_return = table[(table.NACCID < 10) | ~table.NACCID.duplicated()]
    assert read_dataset("y ~ . - NACCID", few_return).repeated_subject


@pytest.mark.parametrize("name", ["NACCID", "RID"])
def test_independent_overrides_both_rules(name):
    table = visits().assign(born=lambda table: table.NACCID * 7 % 61)
    table = table.rename(columns={"NACCID": name})
    formula = f"y ~ . - {name} - born"
    assert read_dataset(formula, table).repeated_subject
    assert not read_dataset(formula, table, independent=[name]).repeated_subject
    assert read_dataset(formula, table.assign(k=1), independent=["k"]).repeated_subject
    cohort = cx.prepare_cohort(table, "y", exclude=[name, "born"], independent=[name])
    assert cohort.data.n_rows == 180
    with pytest.raises(cx.InputError, match="Unknown column 'nobody'"):
        read_dataset(formula, table, independent=["nobody"])


@pytest.mark.parametrize("name", designs.INDEPENDENT)
def test_sites_batches_matched_sets_and_totals_are_not_refused(name):
    assert [designs.share_refused(designs.INDEPENDENT[name], n, 3) for n in (1, 3, 10)] == [0] * 3


def test_row_labels_that_overlap_in_part_are_refused():
    x, y = simulated(0, 41)
    x, shifted, y = x[:40], y[1:], y[:40]
    for call in (
        lambda: read_dataset(x, shifted),
        lambda: read_dataset(x, y, weights=shifted + 1),
        lambda: read_dataset(x, y, groups=shifted.rename("site")),
        lambda: read_dataset(x.to_numpy(), y, weights=shifted + 1),
        lambda: read_dataset("y ~ .", x.join(y), weights=shifted + 1),
        lambda: cx.roc(shifted, x.x0),
        lambda: cx.confusion_matrix(shifted, y),
    ):
        with pytest.raises(cx.InputError, match=r"only some.*\.loc.*\.to_numpy\(\)"):
            call()
    for by_position in (shifted.to_numpy(), shifted.set_axis(range(100, 140))):
        assert read_dataset(x, by_position, event=0).outcome.codes.tolist() == shifted.tolist()


def test_a_code_in_capitals_is_an_identifier_but_a_word_is_not():
    cells = pd.Series(np.arange(40) * 7 + 100)
    names = ["NACCID", "ADRCID", "AMYLOID", "LIPID", "URIC_ACID", "COVID_days"]
    assert [name for name in names if is_identifier(name, cells)] == names[:2]


def test_fewer_folds_than_were_asked_for_are_pointed_out():
    assert "10 were asked for" in cx.TrainControl("cv", 10).describe(8)
    assert "gave 5 of the 6 folds" in cx.TrainControl("repeatedcv", 3, repeats=2).describe(5)
    assert "asked for" not in cx.TrainControl("cv", 10).describe(10)


def test_ties_in_a_measurement_name_no_subject():
    table = visits()
    assert not read_dataset(
        "y ~ . - NACCID", table.assign(NACCID=table.NACCID / 7)
    ).repeated_subject
