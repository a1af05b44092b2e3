"""Have R redo a result, or write the script that would."""

import contextlib
import math
import os
import warnings
from pathlib import Path
from typing import Any, cast

from circumflex.assessment.comparison import Differences, Resampled
from circumflex.assessment.importance import VarImp
from circumflex.assessment.nested import Nested
from circumflex.assessment.tournament import Tournament
from circumflex.errors import InputError, UndefinedError, whole_number
from circumflex.inference.confusion import ConfusionMatrix
from circumflex.inference.pairs import PairScores
from circumflex.inference.results import Comparison, Interval
from circumflex.inference.roc import Roc
from circumflex.preprocess.dummies import DummyVars
from circumflex.preprocess.standalone import PreProcess
from circumflex.protocols.grassi.study import GrassiResult
from circumflex.protocols.pereira.study import PereiraResult
from circumflex.selection.ensemble.select import EnsembleResult
from circumflex.selection.repeated import RepeatedRfe
from circumflex.selection.rfe import RfeResult
from circumflex.selection.sbf import SbfResult
from circumflex.training.tuning import TrainResult
from rbridge import session
from rbridge.methods import METHODS
from rbridge.progress import reporting
from rbridge.replay import inference, repeats, tools
from rbridge.replay.ensemble import replay_ensemble, replay_pereira
from rbridge.replay.findings import Findings, Replay
from rbridge.replay.grassi import replay_study
from rbridge.replay.rfe import replay_selection
from rbridge.replay.train import replay_train
from rbridge.report import Report

_REPORTED_PACKAGES = sorted(
    {"caret", "pROC", "boot", "stabm", *(row.package for row in METHODS.values())} - {"stats"},
    key=str.lower,
)


def check(
    result: object,
    max_fits: int | None = 2000,
    *,
    timeout: float | None = None,
    progress: bool | None = None,
) -> Report:
    """Rerun a result in R from its data, options and seed, and compare stage by stage.

    Stock R runs first, on the frame and the call as they were given. A corrected run follows only
    where a departure applies, or where stock R cannot run the call.

    Parameters
    ----------
    result : object
        A result of `train`, `rfe`, `sbf`, `roc`, a study or a tool, an interval or a test.
    max_fits : int or None, default 2000
        R always refits the winner in every resample, and at most this many other fits, chosen at
        random. None refits all.
    timeout : float, optional
        Seconds to wait for R. By default ten minutes, and five seconds for each fit.
    progress : bool, optional
        Whether a check that takes over five seconds says how far R is, on standard error. By
        default it does so only on a terminal.

    Returns
    -------
    Report
        The verdict, the stages, and whatever was patched in R.

    Examples
    --------
    >>> import circumflex as cx
    >>> fit = cx.train("Class ~ tau", cx.ad_data(), "glm", control=cx.TrainControl("cv", 3), seed=1)
    >>> check(fit).verdict
    'R agrees'
    """
    replay = plan_replay(result, max_fits)
    return compare_with(replay, ask_r(replay, timeout, progress))


def ask_r(
    replay: Replay, timeout: float | None = None, progress: bool | None = None
) -> session.Reply:
    replay.script.reported_versions = _REPORTED_PACKAGES
    usual = 600 + 5 * sum(replay.expected_fits)
    with reporting(len(replay.script.steps), sum(replay.expected_fits), progress) as report:
        return session.run(replay.script, usual if timeout is None else timeout, report)


def compare_with(replay: Replay, reply: session.Reply) -> Report:
    findings = Findings()
    for subject, compare in replay.comparisons:
        findings.subject = subject
        compare(reply.answer, findings)
    versions = {name: version[0] for name, version in reply.answer["versions"].items()}
    return findings.report(versions, tuple(reply.warnings))


def to_script(
    result: object,
    folder: str | os.PathLike[str],
    max_fits: int | None = 2000,
    *,
    overwrite: bool = False,
) -> Path:
    """Write the R script that `check` runs. It needs no Python: `Rscript analysis.R`.

    Parameters
    ----------
    result : object
        Anything that `check` takes.
    folder : path
        Where to write analysis.R and data.rds, which holds every row of the data. helpers.R is
        added if the script needs more than caret.
    max_fits : int or None, default 2000
        As in `check`. With None, a large search too is one plain call of train.
    overwrite : bool, default False
        Whether to replace files of those names.

    Returns
    -------
    pathlib.Path
        The path of analysis.R.

    Examples
    --------
    >>> import tempfile
    >>> import circumflex as cx
    >>> fit = cx.train("Class ~ tau", cx.ad_data(), "glm", control=cx.TrainControl("cv", 3), seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     print(to_script(fit, folder).read_text().splitlines()[-2])
    fit <- train(formula, data = data, method = "glm", metric = "Accuracy", trControl = control)
    """
    script = plan_replay(result, max_fits).script
    path = Path(folder, "analysis.R")
    for taken in map(path.with_name, script.files()):
        if taken.exists() and not overwrite:
            raise InputError(f"{taken} exists. Choose another folder, or pass overwrite=True.")
    path.parent.mkdir(parents=True, exist_ok=True)
    script.write(path.parent)
    return path


def write_study_script(
    study: GrassiResult | PereiraResult, folder: Path, max_fits: int, data_file: Path | None
) -> None:
    """As `to_script`; but given the study's data file, the script reads its rows from there."""
    replay = Replay(whole_number(max_fits, "max_fits", 0))
    if isinstance(study, GrassiResult):
        replay_study(study, replay, data_file)
    else:
        replay_pereira(study, replay, data_file)
    replay.script.write(folder)


def plan_replay(result: object, max_fits: int | None) -> Replay:
    replay = Replay(math.inf if max_fits is None else whole_number(max_fits, "max_fits", 0))
    match result:
        case TrainResult() if result.call.control.method == "lpocv":
            _replay_with_intervals(result.pairs, replay)
        case TrainResult():
            replay_train(result, replay)
        case RfeResult() | SbfResult():
            replay_selection(result, replay)
        case Roc() | PairScores():
            _replay_with_intervals(result, replay)
        case GrassiResult():
            replay_study(result, replay)
        case PereiraResult():
            replay_pereira(result, replay)
        case EnsembleResult():
            replay_ensemble(result, replay.about("", headline=True))
        case RepeatedRfe():
            repeats.replay_repeated(result, replay)
        case Nested():
            repeats.replay_nested(result, replay.about("", headline=True))
        case Interval(source=Nested() as nested):
            repeats.replay_nested(nested, replay.about("", headline=True), interval=result)
        case Tournament():
            repeats.replay_tournament(result, replay)
        case Interval():
            inference.replay_interval(result, replay)
        case Comparison():
            inference.replay_comparison(result, replay)
        case PreProcess():
            tools.replay_pre_process(result, replay)
        case DummyVars():
            tools.replay_dummy_vars(result, replay)
        case ConfusionMatrix():
            tools.replay_confusion(result, replay)
        case VarImp():
            tools.replay_importance(result, replay)
        case Resampled() if result.why_unpaired is not None:
            raise InputError("These fits do not share their resamples. Check them one by one.")
        case Resampled():
            tools.replay_differences(result.diff(), replay)
        case Differences():
            tools.replay_differences(result, replay)
        case _:
            raise InputError(
                f"R cannot redo a {type(result).__name__}. Pass a result of train, rfe, sbf, roc, "
                "pre_process, dummy_vars, var_imp, confusion_matrix, resamples, repeated_rfe, "
                "ensemble_select, nested, tournament or a study, an interval or a test."
            )
    return replay


def _replay_with_intervals(source: Roc | PairScores, replay: Replay) -> None:
    """Add the default interval and a BCa interval, wherever they exist."""
    known = inference.replay_source(source, replay)
    for method in ("delong" if isinstance(source, Roc) else "score", "bca"):
        with contextlib.suppress(UndefinedError), warnings.catch_warnings(action="ignore"):
            inference.replay_interval(
                source.ci(cast(Any, method), n_boot=2000, seed=1), replay, known
            )
