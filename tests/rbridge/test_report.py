"""How comparisons become a verdict, and what the report says. No R is needed."""

import json
from dataclasses import replace

import numpy as np
import pytest

import circumflex as cx
from rbridge import records
from rbridge.methods import METHODS
from rbridge.replay.data import compare_coding
from rbridge.replay.findings import Findings, Replay, Subject
from rbridge.replay.patches import PATCHES, Runs, with_replaced_functions
from rbridge.report import StockFigure, compare
from rbridge.script import Code
from rbridge.session import Reply
from rbridge.tolerances import method_limit
from tests.support import simulated


@pytest.mark.parametrize(
    ("ours", "theirs", "agrees", "difference"),
    [
        ([0.25], [0.0], True, 0.25),
        ([0.5], [0.125], False, 0.375),
        ([10.0], [8.0], True, 0.25),
        ([-11.0], [-8.0], False, 0.375),
        ([np.nan, np.inf], [np.nan, np.inf], True, 0),
        ([np.nan], [1.0], False, np.inf),
        ([1.0], [np.nan], False, np.inf),
        ([np.inf], [1.0], False, np.inf),
        ([1.0], [1.0, 1.0], False, np.inf),
        ([1.0, 1.0], [1.0], False, np.inf),
        (np.ones(300), np.ones(300), True, 0),
        ([], [], True, 0),
    ],
)
def test_a_difference_is_absolute_and_above_one_relative(ours, theirs, agrees, difference):
    stage = compare("auc", "AUC", ours, theirs, 0.25)
    assert (stage.agrees, stage.largest_difference) == (agrees, difference)
    assert stage.n_compared == (len(ours) if len(ours) == len(theirs) else 0)


@pytest.mark.parametrize(
    ("theirs", "show", "expected"),
    [
        ([1, 2, 3], False, ("AUC", "", "")),
        ([1, 2, 3], True, ("AUC", "1, 2, 3", "1, 2, 3")),
        ([1, 5, 6], False, ("AUC: 2 differ", "2", "5")),
        ([1, 5, 6], True, ("AUC", "1, 2, 3", "1, 5, 6")),
    ],
)
def test_a_stage_shows_all_its_values_or_the_first_that_differs(theirs, show, expected):
    stage = compare("auc", "AUC", [1, 2, 3], theirs, 0, show)
    assert (stage.what, stage.ours, stage.theirs) == expected


@pytest.mark.parametrize(("theirs", "difference"), [("ab", 0), ("ba", 1), ("a", 1), ("aa", 1)])
def test_names_must_be_the_same_and_in_the_same_order(theirs, difference):
    findings = Findings()
    assert findings.compare_names("kept", ["a", "b"], list(theirs)) is (difference == 0)
    (stage,) = findings.stages
    assert (stage.largest_difference, stage.tolerance) == (difference, 0)


def agreeing(**changes):
    findings = Findings()
    findings.compare("auc", "AUC", 1, 1)
    return replace(findings.report({}), **changes)


@pytest.mark.parametrize(
    ("stage", "values", "confirms"),
    [("auc", [1], False), ("auc", [], True), ("resamples", [1], True)],
)
def test_inputs_and_empty_comparisons_confirm_nothing(stage, values, confirms):
    findings = Findings()
    findings.compare(stage, "", values, values, confirms=confirms)
    report = findings.report({}).with_stored({"auc": 1.0}, {"auc": 1.0})
    assert (report.ok, report.stock_agrees) == (False, False)
    assert report.verdict.startswith("Not confirmed")


@pytest.mark.parametrize(
    ("stored", "rerun", "agrees"),
    [
        (0.5, 0.5 + 1e-9, True),
        (0.5, 0.5 + 1e-7, False),
        ("glm", "".join("glm"), True),
        ("glm", "lda", False),
        ("lda", "glm", False),
        ("glm", 0.5, False),
        (0.5, "glm", False),
    ],
)
def test_stored_values_are_compared_with_a_rerun(stored, rerun, agrees):
    report = agreeing().with_stored({"n": 1, "best": stored}, {"n": 1, "best": rerun})
    stage = report.stages[0]
    assert (report.ok, stage.largest_difference) == (agrees, 0 if agrees else np.inf)
    assert agrees or (stage.what, stage.ours) == (
        f"best is stored as {stored!r}; 1 differ",
        str(rerun),
    )


def test_the_first_of_several_stored_values_that_differ_is_named():
    stage = agreeing().with_stored({"a": 1, "b": 2}, {"a": 3, "c": 4}).stages[0]
    assert (stage.what, stage.ours) == ("a is stored as 1; 3 differ", "3")


@pytest.mark.parametrize(
    ("redone", "in_all", "taken", "complete", "share"),
    [
        (0, 0, (), True, 1),
        (1000, int("1000"), (), True, 1),
        (1, 4, (), False, 0.25),
        (8, 4, (), False, 2),
        (4, 4, ("the ranks",), False, 1),
    ],
)
def test_a_check_is_complete_only_if_r_did_everything(redone, in_all, taken, complete, share):
    report = agreeing(fits_replayed=redone, fits_in_all=in_all, taken_from_us=taken)
    assert (report.complete, report.share_covered) == (complete, share)
    openings = (["R redid"] if in_all else []) + (["Taken f"] if taken else [])
    assert [line[:7] for line in report.coverage] == openings


def test_a_study_prints_its_main_comparisons_and_any_that_differ():
    findings = Findings()
    findings.compare("auc", "of a minor part", 1, 1, show=True)
    findings.subject = Subject("EN", headline=True)
    findings.compare("auc", "main", 1, 1, show=True)
    findings.compare("auc", "without a value", 1, 1)
    findings.compare("choice", "of no main stage", 1, 1, show=True)
    findings.compare("metrics", "wrong", 1, 2, show=True)
    printed = str(findings.report({"R": "4.5.3"}))
    shown = [stage.what for stage in findings.stages if stage.what in printed]
    assert shown == ["EN: main", "EN: wrong"]
    assert "R 4.5.3" in printed
    assert "the numbers that R stored" in str(agreeing())


def test_long_values_and_many_warnings_are_cut():
    findings = Findings()
    findings.compare_names("kept", ["a" * 39], ["b" * 40])
    findings.notes.append("A note.")
    printed = str(findings.report({}, ("w" * 300, *"12345")))
    assert ("a" * 39 in printed, f" {'b' * 36}..." in printed) == (True, True)
    assert (printed.count("R warned"), printed.count("A note.")) == (5, 1)
    assert "fell the other way" not in printed


def test_as_data_has_a_row_for_each_kind_of_stage_in_order():
    findings = Findings()
    for name, theirs in [("seeds", 1), ("auc", 1), ("auc", 0)]:
        findings.compare(name, "", 1, theirs)
    rows = findings.report({}).as_data()["stages"]
    assert [(row["stage"], row["n_compared"], row["ok"]) for row in rows] == [
        ("seeds", 1, True),
        ("auc", 2, False),
    ]


@pytest.mark.parametrize(("max_fits", "share"), [(100, 25), (np.inf, np.inf)])
def test_a_part_gets_its_share_of_the_fits(max_fits, share):
    assert Replay(max_fits).about("part", share=0.25).max_fits == share


def test_only_a_separated_glm_gets_the_wider_tolerance():
    assert method_limit("glm", separated=True) == 1e-4 > method_limit("glm", separated=False)
    for method in ("gbm", "lda"):
        assert method_limit(method, separated=True) == method_limit(method, separated=False)


OURS = {"kappa": 0.25, "auc": 0.5, "seed": 1}


def after_runs(stock, patch="SMOTE", figures=("kappa", "auc")):
    """The report when the corrected run gives our numbers, and stock R gives `stock`."""

    def compare_run(answer, findings):
        for name, ours in OURS.items():
            findings.compare(name, "all", ours, answer[name], show=True)

    findings = Findings()
    Runs([Code("fit")], [Code("stock_fit")] if stock else [], [patch]).compare(
        {"fit": OURS, "stock_fit": stock},
        findings,
        compare_run,
        lambda answer: {name: (OURS[name], answer[name]) for name in figures},
    )
    return findings.report({})


@pytest.mark.parametrize(
    ("stock", "patch", "figure"),
    [
        (OURS | {"auc": 0.75}, "SMOTE", ("auc", "0.5", "0.75")),
        (OURS | {"seed": 2}, "SMOTE", ("Seed (all)", "1", "2")),
        ({"failure": ["Stopping"]}, "SMOTE", ("kappa", "0.25", "every fit fails")),
        ({"failure": ["no\n rows."]}, "SMOTE", ("kappa", "0.25", "the call stops: no rows")),
        ({"failure": ["A gap"]}, "SMOTE", ("kappa", "0.25", "the call stops: A gap")),
        (None, "NO_VARIATION", ("kappa", "0.25", "the call would never end")),
    ],
)
def test_a_corrected_run_is_reported_beside_what_stock_r_gave(stock, patch, figure):
    report = after_runs(stock, patch)
    assert (report.verdict, report.patches) == ("R agrees once corrected", (PATCHES[patch],))
    assert report.stock_figures == (StockFigure(*figure),)


def test_no_patch_is_reported_if_stock_r_agrees():
    report = after_runs(OURS)
    assert (report.verdict, report.stock_agrees, report.patches) == ("R agrees", True, ())


def test_a_result_without_figures_still_says_that_stock_r_stops():
    (figure,) = after_runs({"failure": ["Stopping"]}, figures=()).stock_figures
    assert figure == StockFigure("The result", "computed", "every fit fails")


def test_functions_of_r_are_replaced_only_for_the_patches_that_need_it():
    assert with_replaced_functions(Code("fit"), ["SMOTE"]).text == "fit"
    replaced = with_replaced_functions(Code("fit"), ["SMOTE", "COUPLING"])
    assert replaced.text == 'with_corrections("COUPLING", fit)'


@pytest.fixture
def record(tmp_path):
    path = tmp_path / "answers" / "of a test" / "record.json"
    for _ in range(2):
        records.Record({"call": "c"}, True, Reply({"auc": np.eye(2)}, [])).write(path)
    return path


def test_a_record_is_read_back_whole(record):
    again = records.read_record(record)
    assert (again.version, again.reply.answer["auc"].tolist()) == (2, [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: "{", "damaged"),
        (lambda content: "{}", "damaged"),
        (lambda content: "[]", "damaged"),
        (lambda content: '{"$doubles": "AAAA"}', "damaged"),
        (lambda content: json.dumps(content | {"version": 3}), "newer circumflex"),
        (lambda content: json.dumps(content | {"format": "a study"}), "record.json"),
        (lambda content: json.dumps(content | {"format": "model"}), "record.json"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused(record, change, message):
    record.write_text(change(json.loads(record.read_text())))
    with pytest.raises(cx.InputError, match=message):
        records.read_record(record)


X, Y = simulated(0, n_rows=12, n_columns=2)


def fit_to(*data, scheme="LOOCV"):
    return cx.train(*data, "lda", control=cx.TrainControl(scheme), seed=1)


def test_pair_scores_are_known_by_their_fit_or_else_by_their_matrix():
    pairs = fit_to(X, Y, scheme="lpocv").pairs
    for origin, is_same in [(pairs.origin, True), (None, False)]:
        first, second = (
            records.fingerprint(replace(pairs, origin=origin, matrix=matrix), 0)
            for matrix in (pairs.matrix, 1 - pairs.matrix)
        )
        assert (first == second) is is_same


def test_format_1_cannot_retrace_a_formula_with_a_logical():
    x = X.assign(on=np.resize([True, False, False], 12))
    assert "data" in records.fingerprint(fit_to(x, Y), 0, version=1)
    assert "data" not in records.fingerprint(fit_to("y ~ x0 + on", x.assign(y=Y)), 0, version=1)


def test_a_model_matrix_that_r_was_handed_is_listed():
    by_formula = fit_to("y ~ x0", X.assign(y=Y)).data
    for data, taken in [
        (replace(by_formula, given=None), ["the model matrix"]),
        (by_formula, []),
        (replace(fit_to(X, Y).data, given=None), []),
    ]:
        findings = Findings()
        assert compare_coding(data, {}, findings)
        assert findings.taken_from_us == taken


def test_nothing_more_is_compared_after_another_model_matrix():
    data = fit_to(X, Y).data
    coded = {"x": data.predictors.values.T + 1, "y": data.outcome.numbers}
    assert not compare_coding(data, {"coded": coded}, Findings())


def test_a_regression_has_its_own_tolerance_where_one_is_stated():
    for name, row in METHODS.items():
        own = row.tolerance if row.regression_tolerance is None else row.regression_tolerance
        assert (method_limit(name, False), method_limit(name, False, True)) == (row.tolerance, own)
