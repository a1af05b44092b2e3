"""The study file that init writes."""

import tomllib

import numpy as np
import pytest

import circumflex as cx
from circumflex.cli.commands.init import init
from circumflex.study.file import read_study_file
from circumflex.study.run import read_data
from tests.support import simulated


def written(folder, table, **options):
    table.to_csv(folder / "data.csv", index=False)
    init(folder / "data.csv", out=folder / "study.toml", **options)
    return read_study_file(folder / "study.toml")


def cohort(no="no", yes="yes", n_rows=30):
    x, y = simulated(0, n_rows=n_rows, n_columns=3)
    return x.round(4).assign(y=np.where(y, yes, no))


@pytest.mark.parametrize("protocol", ["grassi", "pereira"])
@pytest.mark.parametrize(
    ("no", "yes"), [("No", "Yes"), ("NO", "yes"), ("N", "Y"), (False, True), (0, 1), (0.0, 1.0)]
)
def test_the_event_is_the_label_that_says_yes(tmp_path, protocol, no, yes):
    table = cohort(no, yes)
    table["y"] = table["y"].astype(object).mask(table.index == 0)
    assert written(tmp_path, table, outcome="y", protocol=protocol).heading.event == yes


@pytest.mark.parametrize(("one", "other"), [("AD", "control"), (1, 2), ("maybe", "yes")])
def test_other_labels_need_an_event(tmp_path, one, other):
    with pytest.raises(cx.InputError, match=f"{one}.*{other}.*--event"):
        written(tmp_path, cohort(one, other), outcome="y")
    assert written(tmp_path, cohort(one, other), outcome="y", event=str(one)).heading.event == one


def test_three_diagnoses_need_the_stable_ones(tmp_path):
    table = cx.simulated_visits(120)
    (stable,) = set(table["diagnosis"].dropna()) - {"dementia"}
    table["diagnosis"] = table["diagnosis"].astype(object).mask(table.index == 0, "CN")
    options = {"subject": "id", "time": "date", "converted": "diagnosis", "window": [3]}
    with pytest.raises(cx.InputError, match="--event"):
        written(tmp_path, table, **options)
    with pytest.raises(cx.InputError, match=r"'CN'.*--stable"):
        written(tmp_path, table, **options, event="dementia")
    file = written(tmp_path, table, **options, event="dementia", stable=[stable])
    assert list(file.settings.visits.stable) == [stable]


def test_a_file_is_written_over_only_if_asked_and_never_the_table(tmp_path):
    (tmp_path / "study.toml").write_text("mine")
    with pytest.raises(cx.InputError, match="--overwrite"):
        written(tmp_path, cohort(), outcome="y")
    assert (tmp_path / "study.toml").read_text() == "mine"
    assert written(tmp_path, cohort(), outcome="y", overwrite=True).heading.seed == 42
    with pytest.raises(cx.InputError, match="the table itself"):
        init(tmp_path / "data.csv", outcome="y", out=tmp_path / "data.csv", overwrite=True)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-8-sig"])
def test_a_study_file_is_read_as_windows_saves_it(tmp_path, encoding):
    expected = written(tmp_path, cohort("sain", "d\u00e9mence"), outcome="y", event="d\u00e9mence")
    path = tmp_path / "study.toml"
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert read_study_file(path) == expected


def test_the_decimal_mark_is_kept_for_the_run(tmp_path):
    table = cohort().assign(cost=["950", "1.200", "12.500"] * 10)[["cost", "y"]]
    table.assign(age=np.arange(30) % 7).to_csv(tmp_path / "data.csv", sep=";", index=False)
    init(tmp_path / "data.csv", outcome="y", decimal=",", out=tmp_path / "study.toml")
    assert read_data(read_study_file(tmp_path / "study.toml"))["cost"].max() == 12500


@pytest.mark.parametrize("protocol", ["grassi", "pereira"])
def test_repeated_subjects_are_refused_unless_called_independent(tmp_path, protocol):
    table = cohort().assign(RID=np.arange(30) // 2)
    with pytest.raises(cx.InputError, match="--independent"):
        written(tmp_path, table, outcome="y", protocol=protocol)
    settings = written(
        tmp_path, table, outcome="y", protocol=protocol, independent=["rid"]
    ).settings
    assert settings.exclude == settings.independent == ("RID",)


def test_identifiers_are_those_that_a_run_knows(tmp_path):
    names = {"scanID": np.arange(30) * 7, "MRN": np.arange(30) % 3, "lipid": np.arange(30) % 4}
    assert written(tmp_path, cohort().assign(**names), outcome="y").settings.exclude == (
        "scanID",
        "MRN",
    )


@pytest.mark.parametrize(
    ("table", "protocol", "cause"),
    [
        (cohort(n_rows=8), "grassi", "the study needs 5"),
        (cohort(n_rows=10), "pereira", "fewer folds"),
        (cohort(n_rows=600), "grassi", "Set max_pairs"),
    ],
)
def test_init_says_why_a_run_would_refuse(tmp_path, table, protocol, cause):
    with pytest.warns(cx.CircumflexWarning, match=cause):
        written(tmp_path, table, outcome="y", protocol=protocol)
    text = (tmp_path / "study.toml").read_text()
    assert cause in text
    assert tomllib.loads(text)["event"] == "yes"
