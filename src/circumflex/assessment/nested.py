"""The honest estimate: redo the whole analysis inside outer folds."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.assessment.time_order import follows_time, outer_slices
from circumflex.data.labels import Label
from circumflex.data.outcome import Outcome
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import FitError, InputError, one_of, share, warn
from circumflex.inference import analytic
from circumflex.inference.curve import Ranking
from circumflex.inference.pairs import independent_sizes
from circumflex.inference.results import Interval
from circumflex.inference.roc import Roc
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.running.runner import Runner, running
from circumflex.training.evaluation import mean_by_row
from circumflex.training.fitted import Fitted
from circumflex.training.planning import draw_seeds
from circumflex.training.repeatable import (
    Analysis,
    InnerLimits,
    Repeatable,
    repeatable,
    side_by_side,
)
from circumflex.training.resampled import ResampledFit
from circumflex.types import Scheduler

_MOST_FITS_KEPT = 100


@dataclass(frozen=True, repr=False, eq=False)
class Nested(Displayed):
    """What `nested` returns: an AUC that no choice made in the analysis has flattered.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> honest = cx.nested(fit, outer=3, seed=1)
    >>> honest.folds["AUC"].round(3).tolist()
    [0.871, 0.78, 0.835]
    >>> round(honest.ci().lower, 3)
    0.723
    """

    auc: float
    """The mean of the outer folds' AUCs."""
    folds: pd.DataFrame
    """Each outer fold's class counts, its AUC, and what the analysis chose there."""
    held_out_probabilities: Floats
    """The probability of the event, for the held-out rows of one fold after another."""
    resamples: Resamples
    """The rows of the outer folds."""
    outer: Resampling
    """How the outer folds were made."""
    limits: InnerLimits
    """The limits on pairs, runs and repeats under which the analysis was redone."""
    source: Repeatable
    """The analysis that was redone."""
    start: StreamState
    """The state of R's random numbers when the call began."""
    fits: tuple[Fitted, ...]
    """Each fold's result, kept for train and rfe calls so that R can redo it."""

    cautions = (
        "Columns chosen, or data changed, before the call are beyond this estimate's reach.",
    )

    @property
    def outcome(self) -> Outcome:
        return self.source.data.outcome

    @property
    def event(self) -> Label:
        """The class that counts as positive."""
        return self.outcome.event

    @property
    def probabilities(self) -> Floats:
        """Each subject's held-out probability of the event."""
        return mean_by_row(self.resamples, self.held_out_probabilities)

    @property
    def curve(self) -> Roc:
        """The curve of all folds' probabilities together. Its area is not `auc`."""
        return Roc.of(self.outcome.is_event, self.probabilities, self.event)

    @property
    def sizes(self) -> tuple[int, int]:
        """The events and the non-events that were ever held out."""
        held_out = self.source.data.take(np.unique(self.resamples.held_out.rows))
        return independent_sizes(held_out.outcome.is_event, held_out.groups)

    def ci(self, method: Literal["score"] = "score", *, level: float = 0.95) -> Interval:
        """The approximate score interval with tripled variance.

        Parameters
        ----------
        method : {"score"}, default "score"
            The only kind that allows for the folds' shared training rows.
        level : float, default 0.95
            The confidence level.
        """
        one_of(method, ("score",), "interval method")
        level = share(level, "level")
        return Interval(
            *analytic.score_limits(self.auc, *self.sizes, level, analytic.TRIPLED),
            method,
            level,
            self.auc,
            self,
        )

    def display(self) -> Display:
        interval = self.ci()
        facts = [
            self.source.data.describe(),
            f"Outer folds: {self.outer.describe(len(self.resamples))}; {self.start}",
            f"Redone in each: {self.limits.describe_with(self.source.steps)}",
        ]
        title = (
            f"Nested AUC {self.auc:.4f}, 95% interval {interval.lower:.4f} to {interval.upper:.4f}"
        )
        return Display(title, facts, self.folds.head(_MOST_FITS_KEPT), self.cautions)


def nested(
    result: Analysis,
    outer: int | Resampling = 5,
    *,
    inner_max_pairs: int | None = None,
    inner_rfe_runs: int | None = None,
    inner_repeats: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler | None = None,
) -> Nested:
    """Estimate the AUC of train, rfe, the ensemble or a study on subjects that it never saw.

    The whole analysis is redone in each outer fold. Studies and the ensemble have their own
    defaults for the three `inner_` limits.

    Parameters
    ----------
    result : Analysis
        A result of `train`, `rfe`, `sbf`, `ensemble_select` or `grassi`, with two classes.
    outer : int or Resampling, default 5
        A number of stratified folds, or a `TrainControl` that describes the outer resamples. After
        time slices, the folds are consecutive blocks, each predicted from the rows before it.
    inner_max_pairs : int, optional
        To save time under leave-pair-out, each rerun uses a sample of at most this many pairs.
    inner_rfe_runs : int, optional
        The number of rfe runs in each rerun of Grassi's study.
    inner_repeats : int, optional
        The number of rounds of cross-validation in each rerun of the ensemble.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.
    progress : bool, default False
        Show a progress bar.
    scheduler : str or Client, optional
        A dask.distributed scheduler's address, or a client, to run the fits there.

    Returns
    -------
    Nested
        The AUC, and what the analysis chose in each outer fold.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> round(cx.nested(fit, outer=3, seed=1).auc, 3)
    0.829
    """
    source = repeatable(result)
    stream = open_stream(seed, source.start.sample_kind == "Rounding")
    control = outer if isinstance(outer, Resampling) else _outer_folds(source, outer)
    with running(n_jobs, progress, scheduler) as runner:
        return run_nested(
            source,
            control,
            InnerLimits(inner_max_pairs, inner_rfe_runs, inner_repeats),
            stream,
            runner,
        )


def _outer_folds(source: Repeatable, count: int) -> Resampling:
    folds = Resampling("cv", count)
    if not (isinstance(source, ResampledFit) and follows_time(source)):
        return folds
    source.data.outcome.require_two_classes("A nested AUC")
    slices = outer_slices(source.call.control, source.data.outcome, folds.count)
    n_slices = (source.data.n_rows - (slices.initial_window or 0)) // slices.horizon
    if n_slices < folds.count:
        warn(
            f"The outer folds follow time, and each needs both classes, so there are {n_slices:,} "
            f"of them and not {folds.count:,}."
        )
    return slices


class _Fold(NamedTuple):
    row: tuple[Any, ...]
    probabilities: Floats
    fit: Fitted | None


def run_nested(
    source: Repeatable, outer: Resampling, asked: InnerLimits, stream: RStream, runner: Runner
) -> Nested:
    data = source.data
    data.outcome.require_two_classes("A nested AUC")
    if outer.scheme.is_out_of_bag or outer.scheme.needs_apparent_fit:
        raise InputError(f"{outer.method!r} scores rows that the analysis saw. Use outer folds.")
    limits = source.limits_for(asked)
    start = stream.snapshot()
    resamples = outer.split(data, stream)
    if follows_time(source) and not resamples.look_forward:
        raise InputError(
            "This analysis has its rows in time order, and these outer folds train on rows later "
            "than those they score. Give outer= a number, or TrainControl('timeslice', ...)."
        )
    _require_both_classes(data.outcome, resamples)
    names = resamples.names
    seeds = draw_seeds(stream, len(resamples))
    keeps_fits = not limits.repeats and len(resamples) <= _MOST_FITS_KEPT

    def redo(fold: int, own: Runner) -> _Fold:
        name = names[fold]
        training = data.take(resamples.training_rows(fold))
        held_out = data.take(resamples.held_out[fold])
        try:
            fit = source.redo(
                training, stream.reseeded(seeds[fold]), limits, own.within(f"outer {name}")
            )
        except FitError as error:
            raise FitError(f"In the outer fold {name}: {error}") from None
        probabilities = fit.predict_table(held_out.predictors).probabilities[0, :, 0]
        if np.isnan(probabilities).any():
            raise FitError(
                f"The model of the outer fold {name} gives no probabilities. Use more rows."
            )
        ranking = Ranking.of(held_out.outcome.is_event, probabilities)
        row = name, *ranking.sizes, ranking.auc(), fit.choice
        return _Fold(row, probabilities, fit if keeps_fits and isinstance(fit, Fitted) else None)

    numbers = range(len(resamples))
    if side_by_side(source, len(numbers), runner):
        done = runner.map(redo, numbers, "outer folds")
    else:
        done = list(map(redo, numbers, runner.split([1] * len(numbers))))
    folds = pd.DataFrame(
        [each.row for each in done], columns=["Resample", "events", "non_events", "AUC", "chosen"]
    )
    auc = float(folds["AUC"].mean())
    return Nested(
        auc,
        folds,
        np.concatenate([each.probabilities for each in done]),
        resamples,
        outer,
        limits,
        source,
        start,
        tuple(each.fit for each in done if each.fit is not None),
    )


def _require_both_classes(outcome: Outcome, resamples: Resamples) -> None:
    held_out = resamples.held_out
    n_lacking = sum(len(np.unique(outcome.codes[held_out[i]])) < 2 for i in range(len(held_out)))
    if n_lacking or not len(held_out):
        raise InputError(
            f"Each outer fold needs both classes for its AUC, but {n_lacking} of {len(held_out)} "
            f"lack one: the smaller class has {np.bincount(outcome.codes).min()} rows. Use fewer "
            "outer folds, or outer=TrainControl(method='lpocv')."
        )
