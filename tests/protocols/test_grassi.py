import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from circumflex.cli import studies
from circumflex.study.file import read_entries
from tests.support import assert_close, assert_r_agrees, simulated

SMALL = {"candidates": 3, "rfe_runs": 3, "rfe_trees": 20, "rfe_folds": 3, "n_boot": 300}


@pytest.fixture(scope="module")
def table():
    x, y = simulated(0, n_rows=18, n_columns=3, effect=1.5)
    x = x.assign(site=["a", "b", "c"] * 6, sparse=x.x1.mask(x.index < 8), one=1, y=y.astype(float))
    x.loc[0, "x2"], x.loc[1, "y"] = np.nan, np.nan
    return x


@pytest.fixture(scope="module")
def study(table):
    return cx.grassi(table, "y", seed=1, subgroup="site", domains={"First": ["x0"]}, **SMALL)


def test_every_exclusion_is_reported(study):
    assert study.cohort.exclusions[["name", "reason"]].to_numpy().tolist() == [
        ["sparse", "50.0% missing among 0"],
        ["one", "constant in the cohort"],
        ["row 1", "missing x2"],
        ["row 2", "no outcome"],
    ]
    assert study.cohort.rows.tolist() == list(range(2, 18))


def test_exactly_a_fifth_missing_stays_and_one_class_is_enough_to_drop():
    frame = pd.DataFrame(np.arange(80.0).reshape(20, 4), columns=list("abcd")).assign(
        y=[1] * 5 + [0] * 15
    )
    frame.loc[0, "a"], frame.loc[:1, "b"] = np.nan, np.nan
    assert cx.prepare_cohort(frame, "y").data.predictors.names == ["a", "c", "d"]


def test_the_tables_have_the_papers_shape(study, table):
    events = table.loc[2:].query("y == 1")
    assert len(study.table2) == 14
    assert study.table2["auc"].dropna().is_monotonic_decreasing
    assert_close(
        study.table1.loc[0, ["event_mean", "event_sd"]], [events.x0.mean(), events.x0.std()]
    )
    assert study.table1["event_n"].sum() == len(events)
    assert study.table3.groupby("sample")["events"].first().to_dict() == {
        "Whole sample": len(events)
    } | {f"site = {site}": count for site, count in events.site.value_counts().items()}
    assert study.table4["domain"].tolist() == ["First", "Other", "Other", "Other"]
    assert repr(study).index("Nested AUC") < repr(study).index("As published")


def test_a_model_of_the_study_is_a_plain_train_call(study, table):
    rows, model = table.loc[2:], study.search.models[1]
    fit = cx.train(
        cx.polynomial_features(rows[["x0", "x1", "x2", "site"]]),
        rows.y,
        "glmnet",
        control=cx.TrainControl("lpocv", search="random"),
        tune_length=3,
        seed=int(cx.RStream(1).sample(10**6, 2)[1]) + 1,
    )
    pd.testing.assert_frame_equal(model.fit.results, fit.results)
    assert_close(
        model.final.predict_table(study.data.predictors).probabilities[0],
        fit.predict_proba(cx.polynomial_features(rows[["x0", "x1", "x2", "site"]])),
    )


def test_workers_change_nothing_and_nested_can_be_asked_again(study, table):
    alone = cx.grassi(
        table, "y", seed=1, n_jobs=1, subgroup="site", domains={"First": ["x0"]}, **SMALL
    )
    for name, frame in study.tables.items():
        pd.testing.assert_frame_equal(frame, alone.tables[name], check_exact=True)
    assert cx.nested(study, seed=study.nested.start.seed).auc == study.nested.auc


@pytest.mark.live_r
def test_r_confirms_the_study_and_notices_another_selection(study):
    report = assert_r_agrees(study, max_fits=60)
    assert {"cohort", "selected features", "interval", "test", "coordinates"} <= set(
        report.table["stage"]
    )
    x, y = simulated(0, n_rows=12)
    small = cx.grassi(x.join(y), "y", learners=["EN"], outer_folds=0, seed=1, **SMALL)
    small.search.selected["EN"].append("x3")
    assert rbridge.check(small, 0).first_difference == "selected features"


def test_an_empty_selection_is_reported_and_its_models_skipped():
    frame = pd.DataFrame({"a": [0, 1, 2] * 4, "b": [0, 0, 1, 1, 2, 2] * 2, "y": [0] * 6 + [1] * 6})
    study = cx.grassi(
        frame, "y", learners=["EN", "LR"], selections=["all", "EN"], outer_folds=0, seed=1, **SMALL
    )
    assert study.search.selected["EN"] == []
    assert "The selection by EN is empty. Skipped: LR (EN features)." in study.notes
    assert study.table2["auc"].isna().sum() == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rfe_run": 3}, "Did you mean 'rfe_runs'"),
        ({"exclude": ["X5"]}, "Unknown column 'X5'"),
        ({"outer_folds": 12}, "the study needs 12"),
        ({"subgroup": "site", "subgroups": {"A": ["d"]}}, "lists 'd'"),
        ({"learners": ["SVM"]}, "needs the learner 'EN'"),
    ],
)
def test_bad_settings_are_refused_before_any_fit(table, settings, message):
    with pytest.raises(cx.InputError, match=message):
        cx.grassi(table, "y", **settings)


@pytest.mark.live_r
def test_repeated_rfe_keeps_what_more_than_half_select():
    x, y = simulated(2, n_columns=5, effect=2)
    repeated = cx.repeated_rfe(x, y, runs=4, control=cx.RfeControl("cv", 3), ntree=20, seed=1)
    assert repeated.selected == repeated.rates.index[repeated.rates > 0.5].tolist()
    assert assert_r_agrees(repeated).complete
    assert not assert_r_agrees(repeated, max_fits=1).complete
    assert (
        rbridge.check(replace(repeated, selected=["x4"]), 1).first_difference == "selected features"
    )


def test_the_simulated_cohort_has_the_shape_of_table_1():
    shipped = cx.read_table(Path(__file__).parents[2] / "examples" / "grassi" / "cohort.csv")
    pd.testing.assert_frame_equal(shipped, cx.simulated_cohort(), check_dtype=False)
    cohort = cx.prepare_cohort(shipped, "converted", "yes", exclude=["id"])
    rows = shipped.iloc[cohort.rows].groupby("converted")
    assert (len(shipped), rows.size().tolist(), len(cohort.data.predictors.names)) == (
        184,
        [93, 30],
        36,
    )
    assert rows["hvlt_total"].mean().round(1).tolist() == [21.5, 16.2]
    assert rows["body_mass_index"].mean().round(1).tolist() == [27.9, 26.0]
    assert rows["hvlt_total"].corr(shipped["hvlt_delayed"]).min() > 0.3


@pytest.mark.live_r
def test_a_study_of_a_sample_of_pairs_agrees_with_r_and_reports(tmp_path):
    x, y = simulated(0, n_rows=30)
    x.assign(site=["n", "s"] * 15, y=y).to_csv(tmp_path / "t.csv", index=False)
    entries = {"data": str(tmp_path / "t.csv"), "outcome": "y", "seed": 1, "max_pairs": 20}
    entries |= {"learners": ["LR", "kNN"], "selections": ["all"], "subgroup": "site"}
    options = {"max_fits": 50, "jobs": 1, "overwrite": False, "copy_data": False}
    assert studies.run(read_entries(entries, "a test"), tmp_path / "out", check=True, **options)
    report = (tmp_path / "out" / "report.html").read_text()
    assert "a sample of 20 pairs" in report
    assert "nan" not in re.sub("<svg.*?</svg>|<img.*?>", "", report, flags=re.DOTALL).split()
