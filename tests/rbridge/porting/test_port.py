import runpy
import shutil

import pandas as pd
import pytest
from sklearn.metrics import max_error

import circumflex as cx
import rbridge
from circumflex.models.registry import METHODS
from circumflex.rcompat.departures import Departure
from tests.support import circumflex

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]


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
    unconfirmed = circumflex("port", folder / "knn two.rds", "--out", tmp_path, "--overwrite")
    assert (unconfirmed.returncode, "Not confirmed" in unconfirmed.stdout) == (3, True)


@pytest.mark.parametrize(
    "name",
    [
        *("subset_with_gaps", "fractional_mtry", "add_na", "forest_of_factors", "wide"),
        *("no_intercept", "term_order", "made_a_factor", "unused_weights", "default_value"),
        *("parms", "tree_control", "passed_gaps"),
    ],
)
def test_arguments_are_honoured(folder, name):
    assert "final model" in set(ported_whole(folder / f"{name}.rds").report.table["stage"])


@pytest.mark.parametrize("task", ["two", "numbers"])
def test_bagged_trees_are_compared_by_their_nodes(folder, task):
    report = rbridge.port(folder / f"treebag {task}.rds", seed=1).report
    assert report.ok, str(report)
    assert report.table["what"].str.contains("nodes' sizes").any()


def test_a_subset_is_found_or_asked_for(folder):
    ported = rbridge.port(folder / "subset.rds")
    assert (ported.report.ok, ported.result.data.n_rows) == (True, 21)
    with pytest.raises(cx.InputError, match=r"subset=.*data="):
        rbridge.port(folder / "subset_unknown.rds")
    ported_whole(folder / "subset_unknown.rds", data=folder / "smokers.rds")


def test_the_gaps_in_a_text_file_get_the_level_that_add_na_gave_them(folder):
    ported_whole(folder / "add_na.rds", data=folder / "asked.csv", decimal=",")


@pytest.mark.parametrize("argument", ["sampsize", "penalty.factor", "mtry"])
def test_a_methods_own_arguments_are_honoured(folder, argument):
    report = rbridge.port(folder / f"{argument}.rds").report
    assert report.ok, str(report)


@pytest.mark.parametrize(
    "argument",
    [
        *("contrasts", "offset", "family", "distribution"),
        *("maximize", "indexFinal", "predictionBounds", "rangeBounds", "method"),
        *("selectionFunction", "summaryFunction", "na.action", "selectSize", "rank", "addNA"),
        *("outcome", "missing values"),
    ],
)
def test_other_arguments_are_refused_by_name(folder, argument):
    with pytest.raises(cx.InputError, match=rf"R's.*{argument}|{argument} in R's"):
        rbridge.port(folder / f"{argument}.rds")


@pytest.mark.parametrize(
    ("name", "bug"),
    [("precision_recall", Departure.PRECISION_RECALL), ("two_rows", Departure.UNDEFINED_RSQUARED)],
)
def test_carets_metrics_are_restored_and_named(folder, name, bug):
    ported = ported_whole(folder / f"{name}.rds")
    assert (ported.as_in, ported.bugs) == ("caret-7.0", (bug,))


@pytest.mark.parametrize(
    "method", sorted(set(METHODS) - {"knn", "lda2", "ranger", "treebag", "xgbTree"})
)
def test_each_final_model_predicts_as_rs(folder, method):
    paths = list(folder.glob(f"{method} *.rds"))
    assert paths
    for path in paths:
        report = rbridge.port(path, seed=1).report
        assert report.ok, str(report)
        assert report.table["what"].str.contains("its predictions for 189").any()


@pytest.mark.parametrize("name", ["knn two", "rf two"])
def test_a_port_that_compared_no_output_is_not_confirmed(folder, name):
    report = rbridge.port(folder / f"{name}.rds").report
    assert (report.ok, report.first_difference) == (False, None)
    assert report.verdict.startswith("Not confirmed")


def test_a_seed_is_reported_only_if_it_was_found(folder):
    assert rbridge.port(folder / "xy_classes.rds").result.seed == 3
    for seed in (None, 5):
        ported = rbridge.port(folder / "formula_regression.rds", seed=seed)
        assert (ported.report.ok, ported.result.seed) == (True, None)
        assert "seed=" not in ported.python_source


def test_the_script_moves_with_its_files(folder, tmp_path):
    before = tmp_path / "before"
    before.mkdir()
    for name in ("rfe_formula.rds", "births.rds"):
        shutil.copy(folder / name, before)
    ported = rbridge.port(before / "rfe_formula.rds", data=before / "births.rds")
    ported.write(before / "out")
    after = before.rename(tmp_path / "after")
    result = runpy.run_path(str(after / "out" / "analysis.py"))["result"]
    assert result.opt_variables == ported.result.opt_variables
