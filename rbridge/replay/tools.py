"""Replay pre_process, confusion_matrix, var_imp and the differences between models."""

import numpy as np

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Outcome
from circumflex.data.table import as_pandas
from circumflex.errors import InputError
from circumflex.inference.confusion import ConfusionMatrix
from circumflex.preprocess.standalone import PreProcess
from circumflex.training.comparison import Differences
from circumflex.training.importance import VarImp
from circumflex.training.result import TrainResult
from rbridge.replay.arguments import send_data, step_arguments
from rbridge.replay.findings import Answer, Comparer, Findings, Replay
from rbridge.replay.train import replay_train


def replay_pre_process(steps: PreProcess, replay: Replay) -> None:
    # Text with a single level passes through here, but would reach R as a number.
    table = steps.table.select([each.name for each in steps.table.columns if len(each.levels) != 1])
    data = send_data(replay.script, Dataset(table, Outcome("y", (), np.zeros(table.n_rows))))
    replay.script.use("tools")
    variable = replay.script.call(
        "steps", "run_pre_process", data, steps.method, step_arguments(steps.options)
    )

    def compare(answers: Answer, findings: Findings) -> None:
        changed = steps.predict(as_pandas(steps.table)).select_dtypes("number")
        ours, theirs = changed.to_numpy(), answers[variable.text]["values"]
        if ours.shape == theirs.shape:  # A component's sign depends on R's LAPACK.
            is_flipped = ~changed.columns.isin(steps.table.names) & (
                np.nansum(ours * theirs, axis=0) < 0
            )
            ours = np.where(is_flipped, -ours, ours)
        findings.compare("preprocessing", f"{ours.shape[1]:,} columns", ours, theirs, "numeric")

    replay.then(compare)


def replay_confusion(matrix: ConfusionMatrix, replay: Replay) -> None:
    if matrix.is_resampled:
        raise InputError("This table is of a result's held-out rows. Check that result itself.")
    script, shares = replay.script, matrix.prevalence
    event = 0 if matrix.event is None else list(matrix.table.index).index(matrix.event)
    if shares is not None and matrix.event is not None:
        shares = shares[[event]]
    script.use("tools")
    counts = script.send("counts", matrix.table.to_numpy(np.float64))
    prevalence = None if shares is None else script.send("prevalence", shares)
    variable = script.call("confusion", "run_confusion", counts, event + 1, prevalence=prevalence)

    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[variable.text]
        findings.compare("metrics", "overall", matrix.overall, answer["overall"], "numeric")
        findings.compare("metrics", "by class", matrix.by_class, answer["by_class"], "numeric")

    replay.then(compare)


def replay_importance(importance: VarImp, replay: Replay) -> None:
    if not isinstance(importance.source, TrainResult):
        raise InputError("Check the rfe result itself, which compares its importances.")
    replay_train(importance.source, replay, importance=importance)


def replay_differences(differences: Differences, replay: Replay) -> None:
    fits = differences.source.fits
    if not all(isinstance(fit, TrainResult) and fit.selection is None for fit in fits.values()):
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
