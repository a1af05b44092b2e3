"""Set CIRCUMFLEX_PORT_RSCRIPT to have another R save the objects."""

import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import max_error

import circumflex as cx
import rbridge
from circumflex.rcompat.departures import Departure
from tests.support import circumflex
from validation.plain_r import in_r

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]
SCRIPT = Path(__file__).with_name("objects.R")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("saved by caret")
    if rscript := os.environ.get("CIRCUMFLEX_PORT_RSCRIPT"):
        code = "given <- commandArgs(TRUE); folder <- given[1]; source(given[2])"
        subprocess.run([rscript, "-e", code, made, SCRIPT], check=True)
    else:
        in_r(
            "assign('folder', input$folder, globalenv()); source(input$script); 0",
            folder=str(made),
            script=str(SCRIPT),
        )
    return made


def ported_whole(path, **given):
    ported = rbridge.port(path, **given)
    assert ported.report.ok, str(ported.report)
    assert {"resamples", "metrics"} <= set(ported.report.table["stage"])
    scope = {"metric": given.get("metric"), "table": given.get("data")}
    exec(ported.python_source, scope)
    pd.testing.assert_frame_equal(scope["result"].results, ported.result.results)
    return ported


@pytest.mark.parametrize(
    ("name", "in_script"),
    [
        ("formula_classes", "seed=1,"),
        ("formula_regression", "seeds=saved.seeds"),
        ("xy_classes", "seed=3,"),
        ("xy_regression", "weights=saved.weights"),
        ("unsorted_grid", "[5, 1, 7, 3]"),
        ("gaps", "'LOOCV'"),
        ("steps_in_a_variable", "'corr'"),
        ("rounding", "'Rounding'"),
    ],
)
def test_train_objects_need_nothing_more(folder, name, in_script):
    ported = ported_whole(folder / f"{name}.rds")
    assert in_script in ported.python_source
    assert (ported.as_in, ported.bugs) == (None, ())


def test_a_bug_that_affected_the_original_is_named(folder):
    ported = ported_whole(folder / "bug.rds")
    assert (ported.as_in, ported.bugs) == ("caret-7.0", (Departure.YEO_JOHNSON,))
    assert "YeoJohnson" in str(ported.report)
    assert not ported.corrected.results.equals(ported.result.results)


def test_what_is_missing_is_asked_for_by_name(folder):
    for name, given, wanted in [
        ("rfe_forest", {}, "data="),
        ("rfe_forest", {"data": folder / "low.rds"}, "seed="),
        ("long_unsorted_grid", {}, "tune_grid="),
        ("own_metric", {}, "metric="),
        ("births", {}, "not a train or rfe object"),
    ]:
        with pytest.raises(cx.InputError, match=wanted):
            rbridge.port(folder / f"{name}.rds", **given)
    ported_whole(
        folder / "long_unsorted_grid.rds", tune_grid={"k": [*range(21, 31), *range(1, 21)]}
    )
    ported_whole(folder / "own_metric.rds", metric=cx.Metric("Worst", max_error, maximize=False))


def test_rfe_objects(folder, iris):
    ported_whole(folder / "rfe_forest.rds", data=folder / "low.rds", seed=10)
    ported_whole(folder / "rfe_formula.rds", data=folder / "births.rds")
    ported_whole(folder / "rfe_caret.rds", data=(iris.iloc[:, :4], iris["Species"]), seed=12)
    ported_whole(folder / "rfe_caret.rds", data=folder / "iris.csv", seed=12)
    assert not rbridge.port(folder / "rfe_forest.rds", data=folder / "low.rds", seed=11).report.ok


def test_stored_code_never_runs_and_a_wrong_number_is_found(folder):
    ported_whole(folder / "with_code.rds")
    assert not (folder / "ran").exists()
    assert rbridge.port(folder / "altered.rds").report.first_difference == "metrics"


def test_a_damaged_file_is_refused(folder, tmp_path):
    whole = (folder / "gaps.rds").read_bytes()
    for content in (whole[: len(whole) // 2], b"", b"a,b\n1,2\n"):
        (tmp_path / "bad.rds").write_bytes(content)
        with pytest.raises(cx.InputError, match="Cannot read"):
            rbridge.port(tmp_path / "bad.rds")


def test_the_command_needs_no_r(folder, tmp_path):
    arguments = "port", folder / "xy_classes.rds", "--out", tmp_path
    done = circumflex(*arguments, CIRCUMFLEX_R="own")
    assert (done.returncode, "R agrees" in done.stdout) == (0, True)
    assert "cx.train(" in (tmp_path / "analysis.py").read_text()
    assert circumflex(*arguments).returncode == 2
    assert (
        circumflex("port", folder / "altered.rds", "--out", tmp_path, "--overwrite").returncode == 1
    )
