"""The honest estimate: redo the whole analysis inside outer folds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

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
from circumflex.training.repeatable import InnerLimits, Repeatable, repeatable, side_by_side
from circumflex.training.resampled import ResampledFit

_MOST_FITS_KEPT = 100


@dataclass(frozen=True, repr=False, eq=False)
class Nested(Displayed):
    auc: float
    """The mean of the outer folds' AUCs."""
    folds: pd.DataFrame
    """Each outer fold's class counts, its AUC, and what the analysis chose there."""
    held_out_probabilities: Floats
    """Of the event, for the held-out rows of one fold after another."""
    resamples: Resamples
    outer: Resampling
    limits: InnerLimits
    source: Repeatable
    start: StreamState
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

    def ci(self, method: str = "score", *, level: float = 0.95) -> Interval:
        """The approximate score interval with tripled variance."""
        method = one_of(method, ("score",), "interval method")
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
    result: Any,
    outer: int | Resampling = 5,
    *,
    inner_max_pairs: int | None = None,
    inner_rfe_runs: int | None = None,
    inner_repeats: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Any = None,
) -> Nested:
    """Estimate the AUC of train, rfe, the ensemble or a study on subjects that it never saw.

    outer: a number of stratified folds, or a `TrainControl` that describes the outer resamples.
        After time slices, the folds are consecutive blocks, each predicted from the rows before it.
    inner_max_pairs, inner_rfe_runs, inner_repeats: savings inside each fold. Studies and the
        ensemble have their own defaults.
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
    names, seeds = resamples.names, draw_seeds(stream, len(resamples))
    keeps_fits = not limits.repeats and len(resamples) <= _MOST_FITS_KEPT

    def redo(fold: int, own: Runner) -> _Fold:
        name, training = names[fold], data.take(resamples.training_rows(fold))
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
