"""Columns that must not be used as they stand are refused, by name and row."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.cli.fits import predictors_and_outcome
from tests.support import simulated

X, Y = simulated(0)
SUBJECTS = np.arange(40) * 7 + 100


def changed(values, row, value):
    return [value if i == row else each for i, each in enumerate(values)]


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("crp", changed(X.x0.round(2).astype(str), 6, "<5"), "'<5' at position 6 .data row 7"),
        ("crp", ["<5"] * 30 + ["6", "7", "8", "9", "12"] * 2, "partly numbers"),
        ("share", [f"{i % 13}%" for i in range(40)], "signs or units"),
        ("sex", changed(["m", "f"] * 20, 9, "F "), "data row 10.*'F '"),
        ("tau", changed(X.x0, 3, np.inf), "infinite at position 3 .data row 4"),
        ("RID", SUBJECTS, "identifier"),
        ("patient_id", SUBJECTS // 14, "identifier.*groups"),
        ("SampleID", pd.Categorical(SUBJECTS.astype(str)), "identifier"),
    ],
)
def test_train_refuses_the_column(name, cells, message):
    with pytest.raises(cx.InputError, match=f"'{name}'.*{message}"):
        cx.train(X.assign(**{name: cells}), Y, "glm")


def test_a_stray_word_is_found_among_decimal_commas(tmp_path):
    cells = changed(["1,5", "2,5"] * 20, 4, "<5")
    X.assign(crp=cells, y=Y).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    with pytest.raises(cx.InputError, match=r"'crp'.*'<5'.*data row 5"):
        cx.train("y ~ .", cx.read_table(tmp_path / "t.csv"), "glm")


def test_measurements_with_such_names_are_predictors():
    x = X.assign(lipid=SUBJECTS, site_id=SUBJECTS % 12, case=Y[::-1].to_numpy(), time=range(40))
    assert cx.prepare_cohort(x.assign(y=Y), "y").data.predictors.names == list(x)


def test_a_count_of_rows_under_any_name_is_no_predictor_of_a_study():
    with pytest.raises(cx.InputError, match="'Nr' looks like an identifier"):
        cx.prepare_cohort(X.assign(Nr=range(40), y=Y), "y")


def test_a_subject_on_two_rows_is_refused_unless_it_is_kept_whole():
    table = X.assign(id=changed(SUBJECTS, 30, SUBJECTS[2]), y=Y)
    message = r"subject 114 is at position 2 .data row 3. and again at position 30"
    for analysis in (
        lambda: cx.prepare_cohort(table, "y", exclude=["id"]),
        lambda: cx.train("y ~ . - id", table, "glm"),
        lambda: cx.rfe("y ~ x0 + x1", table),
        lambda: cx.pereira(table, "y", exclude=["id"]),
        lambda: predictors_and_outcome(table, "y", ["id"], None, None, []),
    ):
        with pytest.raises(cx.InputError, match=message):
            analysis()
    x, y = predictors_and_outcome(table, "y", ["id"], None, "id", [])
    assert "in 39 groups" in cx.train(x, y, "glm", groups="id", seed=1).data.describe()


def test_a_subject_spelt_in_two_ways_is_not_two_subjects():
    visits = pd.DataFrame({"id": ["s1", "S1"], "years": [0, 5], "demented": [0, 1]})
    with pytest.raises(cx.InputError, match="differ only in case"):
        cx.conversion_labels(visits, subject="id", time="years", converted="demented", window=4)
