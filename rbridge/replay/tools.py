"""Replay pre_process, dummy_vars, confusion_matrix, var_imp and differences between models."""

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.assessment.comparison import Differences
from circumflex.assessment.importance import VarImp
from circumflex.data.outcome import is_indicator
from circumflex.errors import InputError
from circumflex.inference.confusion import ConfusionMatrix, GivenClasses
from circumflex.preprocess.dummies import DummyVars
from circumflex.preprocess.standalone import PreProcess
from circumflex.training.tuning import TrainResult
from rbridge.rds import type_in_r
from rbridge.replay.arguments import STEP_OPTIONS_IN_R
from rbridge.replay.data import formula_lines, is_plain_name, predictor_lines
from rbridge.replay.findings import Answer, Comparer, Findings, Replay
from rbridge.replay.patches import Run, write_runs
from rbridge.replay.train import replay_train
from rbridge.script import Code, Script, call, quoted

_NAMES_NOT_COMPARED = "Some names are not valid in R, so the columns were compared by position."

_MOST_ROWS_OF_TABLE = 10_000_000


def replay_pre_process(steps: PreProcess, replay: Replay) -> None:
    script = replay.script
    frame = steps.given.frame
    script.attached.append("caret")
    script.use("study", "tools")
    options = {STEP_OPTIONS_IN_R[name]: value for name, value in steps.given_options.items()}
    needs_aliases = not all(map(is_plain_name, frame.columns))
    script.say("", *predictor_lines(frame, script.send("data", frame), needs_aliases))
    learning = call("preProcess", Code("x"), method=steps.given_method, **options)
    script.say(f"learned <- {learning}")
    variable = script.call("steps", "changed_columns", Code("learned"), Code("x"))

    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[variable.text]
        changed = steps.predict(frame)
        numbers = changed.select_dtypes("number")
        if "origin" in answer:  # An answer recorded in format 1 has only the values.
            origin = frame.columns.get_indexer(changed.columns) + 1
            findings.compare("preprocessing", "the columns kept", origin, answer["origin"])
            untouched = [
                name not in numbers and name in frame and cells.equals(frame[name])
                for name, cells in changed.items()
            ]
            what = "the factors and logicals, untouched"
            findings.compare("preprocessing", what, untouched, answer["untouched"])
        ours = numbers.to_numpy(np.float64)
        theirs = answer["values"]
        if ours.shape == theirs.shape:  # A component's sign depends on R's LAPACK.
            is_component = ~numbers.columns.isin(frame.columns)
            ours = np.where(is_component & (np.nansum(ours * theirs, axis=0) < 0), -ours, ours)
        findings.compare("preprocessing", f"{ours.shape[1]:,} columns", ours, theirs, "numeric")

    replay.then(compare)


def replay_dummy_vars(dummies: DummyVars, replay: Replay) -> None:
    script = replay.script
    frame = dummies.given.frame
    text = dummies.given.formula
    assert text is not None
    script.attached.append("caret")
    script.say("", f"data <- {script.send('data', frame)}")
    if any(type_in_r(cells) == "character" for _, cells in frame.items()):
        script.say("data[] <- lapply(data, function(v) if (is.character(v)) factor(v) else v)")
    needs_aliases = not all(map(is_plain_name, frame.columns))
    lines, in_r = formula_lines(text, frame.columns, needs_aliases, None)
    has_aliases = any("alias(" in line for line in lines)
    if has_aliases:
        script.use_caret_helpers()
    script.say(*lines)

    def write(run: Run) -> list[Code]:
        data = in_r.with_single_levels_as_zero().frame if run.patches else in_r.frame
        coding = {"sep": quoted(dummies.sep), "fullRank": dummies.full_rank}
        design = call("predict", call("dummyVars", in_r.formula, data, **coding), data)
        return [run.step("dummies", design, _design_reader)]

    def compare_run(answer: Answer, findings: Findings) -> None:
        ours = dummies.predict(frame)
        findings.compare("dummies", f"{ours.shape[1]:,} columns", ours, answer["values"])
        if has_aliases:
            findings.notes.append(_NAMES_NOT_COMPARED)
        else:  # We tell a repeated name apart by an apostrophe.
            names = [name.rstrip("'") for name in ours.columns]
            theirs = [name.rstrip("'") for name in answer["names"]]
            findings.compare_names("their names", names, theirs, "dummies")

    has_single_level = any(len(column.levels) == 1 for column in dummies.columns)
    runs = write_runs(script, ["SINGLE_LEVEL"] if has_single_level else [], write)
    replay.then(
        lambda answers, findings: runs.compare(answers, findings, compare_run, lambda _: {})
    )


def _design_reader(design: Code) -> Code:
    return call("list", values=design, names=call("colnames", design))


def _rows_of_table(matrix: ConfusionMatrix) -> GivenClasses | None:
    """For a table that was given as counts: a row for each one counted."""
    if matrix.is_resampled:
        return None
    levels, counts = pd.Index(matrix.table.index.tolist()), matrix.table.to_numpy()
    if counts.sum() > _MOST_ROWS_OF_TABLE:
        raise InputError(f"R checks a table of at most {_MOST_ROWS_OF_TABLE:,} counts in all.")
    predicted, observed = (
        pd.Series(pd.Categorical.from_codes(codes.repeat(counts.ravel()), levels))
        for codes in np.indices(counts.shape)
    )
    shares = (
        None if matrix.prevalence is None else dict(zip(levels, matrix.prevalence, strict=True))
    )
    return GivenClasses(predicted, observed, matrix.event, shares)


def replay_confusion(matrix: ConfusionMatrix, replay: Replay) -> None:
    script = replay.script
    given = matrix.given or _rows_of_table(matrix)
    if given is None:
        raise InputError("This table is of a result's held-out rows. Check that result itself.")
    script.attached.append("caret")
    script.use("tools")
    sent = script.send("predicted", given.data), script.send("reference", given.reference)
    script.say("", f"classes <- {call('with_shared_levels', *sent)}")
    counting = call(
        "confusionMatrix",
        Code("classes$predicted"),
        Code("classes$reference"),
        positive=_positive_class(matrix, given, script),
        prevalence=_prevalence(matrix, given, script),
    )
    script.say(f"counted <- {counting}")
    labels = _as_classes(script, "labels", matrix.table.index.tolist())
    variable = script.call("confusion", "describe_confusion", Code("counted"), labels)

    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[variable.text]
        if "counts" in answer:  # For an answer recorded in format 1, R was handed the counts.
            places = np.arange(len(matrix.table)) + 1
            findings.compare("table", "the order of the classes", places, answer["places"])
            findings.compare("table", "counts", matrix.table, answer["counts"])
        findings.compare("metrics", "overall", matrix.overall, answer["overall"], "numeric")
        findings.compare("metrics", "by class", matrix.by_class, answer["by_class"], "numeric")

    replay.then(compare)


def _as_classes(script: Script, name: str, labels: list[object]) -> Code:
    return call("spelt_like", script.send(name, pd.Series(labels)), Code("input$reference"))


def _positive_class(matrix: ConfusionMatrix, given: GivenClasses, script: Script) -> Code | None:
    """caret takes the first level unless told, so its user names the 1 of 0 and 1."""
    levels = matrix.table.index.tolist()
    if matrix.event is None:
        return None
    if given.event is not None:
        return _as_classes(
            script, "event", [given.event if given.event in levels else matrix.event]
        )
    if is_indicator(tuple(levels)) and type_in_r(given.reference) != "factor":
        return _as_classes(script, "event", [1])
    return None


def _prevalence(matrix: ConfusionMatrix, given: GivenClasses, script: Script) -> Code | None:
    shares = given.prevalence
    if shares is None:
        return None
    if matrix.event is not None:
        share = shares[matrix.event] if hasattr(shares, "keys") else shares
        return script.send("prevalence", np.array([share], np.float64))
    by_class = dict(shares)
    values = script.send("prevalence", np.array(list(by_class.values()), np.float64))
    return call("setNames", values, _as_classes(script, "prevalence_of", list(by_class)))


def replay_importance(importance: VarImp, replay: Replay) -> None:
    if not isinstance(importance.source, TrainResult):
        raise InputError("Check the rfe result itself, which compares its importances.")
    replay_train(importance.source, replay, importance=importance)


def replay_differences(differences: Differences, replay: Replay) -> None:
    given = differences.source.fits
    fits = {name: fit for name, fit in given.items() if isinstance(fit, TrainResult)}
    if len(fits) < len(given) or any(fit.selection is not None for fit in fits.values()):
        raise InputError("R compares only plain results of train. Check the others one by one.")
    known = [
        replay_train(fit, replay.about(name, 1 / len(fits))).variable for name, fit in fits.items()
    ]
    replay.script.use("tools")
    for metric in next(iter(fits.values())).call.scoring.caret_names:
        rows = differences.table[differences.table["metric"] == metric].iloc[:, 3:]
        if len(rows):
            tests = replay.script.call(
                "tests", "run_differences", metric, differences.level, *known
            )
            replay.then(_tests_comparer(tests.text, metric, rows.to_numpy()))


def _tests_comparer(name: str, metric: str, ours: Floats) -> Comparer:
    def compare(answers: Answer, findings: Findings) -> None:
        findings.compare("test", metric, ours, answers[name]["shown"]["tests"], "numeric")

    return compare
