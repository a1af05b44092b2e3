"""The whole study: for each time window, the ensemble, its comparisons and a nested estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.assessment.nested import Nested, run_nested
from circumflex.data.frames import as_frame
from circumflex.data.labels import Label, find_column
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, known_fields
from circumflex.inference.recalibration import Recalibration
from circumflex.protocols import description
from circumflex.protocols.pereira.cohorts import WHOLE_TABLE, WindowCohort, read_cohorts
from circumflex.protocols.pereira.comparison import Comparison, compare
from circumflex.protocols.pereira.settings import Pereira
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.resampling.control import Resampling
from circumflex.running.runner import Runner, running
from circumflex.selection.ensemble.select import EnsembleResult, run_ensemble, usable_features
from circumflex.training.planning import draw_seeds
from circumflex.training.repeatable import InnerLimits
from circumflex.types import Option, Scheduler, TableLike


@dataclass(frozen=True, eq=False)
class WindowResult:
    """The part of a `PereiraResult` for one length of follow-up.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()[["tau", "Ab_42", "age", "Class"]]
    >>> study = cx.pereira(ad, "Class", "Impaired", classifiers=["glm"], repeats=2,
    ...                    outer_folds=0, seed=1)
    >>> study.windows["all"].selection.classifier
    'glm'
    """

    cohort: WindowCohort
    """The subjects who have a label in this window."""
    nested: Nested | None
    """The estimate to report."""
    selection: EnsembleResult
    """The ensemble's features and classifier."""
    comparison: Comparison
    """The ensemble against each of its rankers, and against no selection."""
    description: pd.DataFrame
    """The variables, by class."""

    @property
    def label(self) -> str:
        """The window's name in tables and plots."""
        return "Whole table" if self.cohort.name == WHOLE_TABLE else f"Window {self.cohort.name}"

    @property
    def recalibration(self) -> Recalibration:
        """How the final model's probabilities become risks and classes."""
        assert self.selection.model.recalibration is not None
        return self.selection.model.recalibration

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The paper's tables for this window, by name."""
        is_event = self.cohort.data.outcome.is_event
        selection = self.selection
        comparison = self.comparison
        counts = {
            "non_events": (~is_event).sum(),
            "events": is_event.sum(),
            "event_percent": 100 * is_event.mean(),
        }
        ranking = selection.ranking.rename_axis("variable").reset_index()
        ranking = ranking.assign(
            position=ranking.index + 1, selected=ranking.index < len(selection.features)
        )
        named = {
            "table1": pd.DataFrame([counts | {"unlabelled": sum(self.cohort.left_out.values())}]),
            "exclusions": pd.DataFrame(
                list(self.cohort.left_out.items()), columns=["reason", "subjects"]
            ),
            "table2": self.description,
            "table3": comparison.stabilities,
            "table4_5": comparison.by_beta,
            "table6_7": comparison.by_selection,
            "table8_9": ranking,
            "tests": comparison.tests,
            "sizes": selection.results,
        }
        return named | ({"nested_folds": self.nested.folds} if self.nested else {})


@dataclass(frozen=True, repr=False, eq=False)
class PereiraResult(Displayed):
    """What `pereira` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()[["tau", "Ab_42", "age", "Class"]]
    >>> study = cx.pereira(ad, "Class", "Impaired", classifiers=["glm"], repeats=2,
    ...                    outer_folds=0, seed=1)
    >>> "table3" in study.tables
    True
    """

    windows: dict[str, WindowResult]
    """By the window's length as text, or under "all" for a table with a row per subject."""
    settings: Pereira
    """The settings, with their defaults filled in."""
    start: StreamState
    """The state of R's random numbers when the call began."""

    @property
    def seed(self) -> int | None:
        """The seed that reproduces this result, unless it came from a stream in progress."""
        return self.start.seed

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The paper's tables, each with the rows of one window after another."""
        by_window = {name: window.tables for name, window in self.windows.items()}
        return {
            table: pd.concat(
                {name: each[table] for name, each in by_window.items()}, names=["window"]
            )
            .reset_index(level=0)
            .reset_index(drop=True)
            for table in next(iter(by_window.values()))
        }

    def display(self) -> Display:
        facts = [f"From {self.start}"]
        for window in self.windows.values():
            selection = window.selection
            facts += ["", f"{window.label}: {window.cohort.data.describe()}"]
            facts += (
                [f"{window.nested.display().title}. This is the estimate to report."]
                if window.nested
                else []
            )
            facts.append(
                f"As published, and optimistic: AUC {selection.estimate:.4f}, {selection.choice}: "
                f"{', '.join(selection.features)}"
            )
            facts += [window.recalibration.describe(selection.event), *selection.notes]
        return Display("The study of Pereira 2018", facts)


def pereira(
    table: TableLike,
    outcome: str | None = None,
    event: Label | None = None,
    *,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler | None = None,
    **settings: Option,
) -> PereiraResult:
    """Run the study of Pereira et al. 2018.

    Pass an outcome for a table with a row per subject, or else `visits=Visits(...)` and `windows=`.

    Parameters
    ----------
    table : table
        A row per subject, or a row per visit.
    outcome : str, optional
        The name of the outcome's column, in a table with a row per subject.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.
    progress : bool, default False
        Show a progress bar.
    scheduler : str or Client, optional
        A dask.distributed scheduler's address, or a client, to run the fits there.
    **settings
        Any of the fields of `Pereira` and of `Ensemble`.

    Returns
    -------
    PereiraResult
        The selection and its estimates for each window.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()[["tau", "Ab_42", "age", "Class"]]
    >>> study = cx.pereira(ad, "Class", "Impaired", classifiers=["glm"], repeats=2,
    ...                    outer_folds=0, seed=1)
    >>> list(study.windows)
    ['all']
    """
    checked = Pereira(**known_fields(settings, Pereira, "setting"))
    with running(n_jobs, progress, scheduler) as runner:
        return run_pereira(checked, as_frame(table), outcome, event, seed, runner)


def run_pereira(
    settings: Pereira,
    frame: pd.DataFrame,
    outcome: str | None,
    event: Label | None,
    seed: Seed,
    runner: Runner,
) -> PereiraResult:
    stream = open_stream(seed)
    start = stream.snapshot()
    cohorts = read_cohorts(frame, outcome, event, settings)
    require_feasible(settings, cohorts)
    seeds = draw_seeds(stream, 2 * len(cohorts)).reshape(-1, 2)
    runners = runner.split([cohort.data.n_rows**2 for cohort in cohorts])
    windows = {
        cohort.name: _run_window(
            settings,
            cohort,
            stream.reseeded(pair[0]),
            stream.reseeded(pair[1]),
            own.within(f"window {cohort.name}"),
        )
        for cohort, pair, own in zip(cohorts, seeds, runners, strict=True)
    }
    return PereiraResult(windows, settings, start)


def _described(settings: Pereira, cohort: WindowCohort) -> list[str]:
    names = cohort.data.predictors.names
    return [find_column(name, names) for name in settings.describe] or names


def require_feasible(settings: Pereira, cohorts: list[WindowCohort]) -> None:
    """Refuse now what would otherwise fail well into the run."""
    for cohort in cohorts:
        _require_feasible_window(settings, cohort)


def _require_feasible_window(settings: Pereira, cohort: WindowCohort) -> None:
    usable_features(settings, cohort.data)
    _described(settings, cohort)
    smaller = int(np.bincount(cohort.data.outcome.codes).min())
    if settings.outer_folds and (
        smaller < settings.outer_folds
        or smaller * (1 - 1 / settings.outer_folds) < max(settings.folds, 4)
    ):
        raise InputError(
            f"In window {cohort.name} the smaller class has {smaller} subjects, too few for "
            f"{settings.folds} folds inside {settings.outer_folds} outer ones. Use fewer folds, or "
            "another window."
        )


def _run_window(
    settings: Pereira, cohort: WindowCohort, stream: RStream, outer_stream: RStream, runner: Runner
) -> WindowResult:
    for_selection, for_comparison, for_nested = runner.split([1, 1, 0.15 * settings.outer_folds])
    selection = run_ensemble(settings, cohort.data, stream, for_selection)
    nested = None
    comparison = compare(selection, for_comparison)
    if settings.outer_folds:
        outer = Resampling("cv", settings.outer_folds)
        limits = InnerLimits(repeats=settings.inner_repeats)
        nested = run_nested(selection, outer, limits, outer_stream, for_nested)
    shown = cohort.data.select(_described(settings, cohort))
    table = description.describe(shown)
    return WindowResult(
        cohort,
        nested,
        selection,
        comparison,
        table.assign(p_value=table["variable"].map(description.p_values(shown))),
    )
