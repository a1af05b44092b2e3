import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import circumflex as cx
from circumflex.study.file import read_study_file
from rbridge import environment
from tests.support import assert_close, assert_r_agrees, circumflex
from validation.plain_r import in_r

EXAMPLE = Path(__file__).parents[2] / "examples" / "pereira"
SMALL = 'repeats = 3\nfolds = 3\nouter_folds = 3\nclassifiers = ["naive_bayes", "rpart"]\n'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pereira")
    options = (
        "--subject id --time date --converted diagnosis --event dementia --window 2 --window 4"
    )
    (folder / "study.toml").write_text(
        circumflex("init", EXAMPLE / "visits.csv", *options.split()).stdout + SMALL
    )
    done = circumflex("run", folder / "study.toml", "--out", folder / "out")
    assert done.returncode == 0, done.stderr
    return folder / "out"


def test_the_example_is_the_simulated_table_and_the_starters_comments_are_valid(out, tmp_path):
    simulated = cx.simulated_visits().astype({"date": "datetime64[us]"})
    pd.testing.assert_frame_equal(cx.read_table(EXAMPLE / "visits.csv"), simulated)
    text = (out.parent / "study.toml").read_text().removesuffix(SMALL)
    (tmp_path / "all.toml").write_text(
        "\n".join(line.removeprefix("# ") if " = " in line else line for line in text.splitlines())
    )
    assert (
        read_study_file(tmp_path / "all.toml").settings.visits
        == read_study_file(EXAMPLE / "study.toml").settings.visits
    )


def test_the_report_leads_with_the_nested_estimate_and_has_the_papers_tables(out):
    report = (out / "report.html").read_text()
    stored = json.loads((out / "results.json").read_text())
    assert report.index("Nested AUC") < report.index("As published")
    assert [
        report.count(f"<strong>{name}")
        for name in (
            "Table 1",
            "Table 2",
            "Table 3",
            "Tables 4",
            "Tables 6",
            "Tables 8",
            "Figure 3",
        )
    ] == [1, 2, 2, 2, 2, 1, 2]
    assert "replication only" in report
    assert "shuffled labels" in report
    assert all((out / name).is_file() for name in stored["files"])
    assert (
        list(cx.load(out / "model_4.cxm").model.predictors)
        == stored["results"]["windows"]["4"]["features"]
    )
    assert pd.read_csv(out / "table1.csv")[["non_events", "events", "unlabelled"]].sum(
        axis=1
    ).tolist() == [220, 220]


@pytest.mark.live_r
def test_check_and_the_script_agree(out):
    done = circumflex("check", out)
    assert (done.returncode, "R agrees" in done.stdout) == (0, True), done.stdout + done.stderr
    command = [environment.prefix() / "bin" / "Rscript", out / "analysis.R"]
    output = subprocess.check_output(
        command, text=True, env={"PATH": os.defpath}, stderr=subprocess.DEVNULL
    )
    stored = json.loads((out / "results.json").read_text())["results"]["windows"]["2"]
    assert_close(
        float(output.split(": subset: means\n")[1].split()[3]), stored["as_published"]["auc"]
    )


@pytest.mark.live_r
def test_a_table_of_subjects_with_table_2_as_r_tests_it(ad):
    table = ad[["tau", "male", "VEGF", "Class"]]
    study = cx.pereira(
        table, "Class", "Impaired", seed=1, repeats=4, classifiers=["glm"], outer_folds=0
    )
    assert "test" in set(assert_r_agrees(study).table["stage"])
    theirs = in_r(
        "c(t.test(input$tau ~ input$y, var.equal = TRUE)$p.value, chisq.test(input$male, input$y, "
        "correct = FALSE)$p.value)",
        tau=ad.tau.to_numpy(),
        male=ad.male.to_numpy(float),
        y=(ad.Class == "Control").to_numpy(),
    )
    assert_close(study.tables["table2"]["p_value"][:2], theirs)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"windows": [40]}, "0 stable"),
        ({"windows": [2], "predictors": ["diagnosis"]}, "define the label"),
        ({}, "go together"),
    ],
)
def test_bad_windows_and_predictors_are_refused(settings, message):
    with pytest.raises(cx.InputError, match=message):
        cx.pereira(
            cx.simulated_visits(),
            visits=cx.Visits("id", "date", "diagnosis", event="dementia"),
            **settings,
        )
