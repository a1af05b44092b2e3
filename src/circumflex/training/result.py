"""What train returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.labels import Label
from circumflex.display import Display, Displayed
from circumflex.errors import InputError
from circumflex.inference.pairs import PairScores, pair_outcomes
from circumflex.inference.roc import Roc
from circumflex.rcompat.stream import StreamState
from circumflex.training.call import Selection, TrainCall
from circumflex.training.departures import Departure
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import FittedModel
from circumflex.training.loop import Plan

_ROWS_SHOWN = 12


class Fitted(Displayed):
    """What the results of train and rfe have in common."""

    model: FittedModel
    start: StreamState

    @property
    def seed(self) -> int | None:
        """The seed that reproduces this result, unless it came from a stream in progress."""
        return self.start.seed

    @property
    def event(self) -> Label:
        return self.model.outcome.event

    def predict(self, new: Any) -> "pd.Series[Any]":
        """The final model's class for each new row. Columns are matched by name."""
        return self.model.predict(new)

    def predict_proba(self, new: Any) -> pd.DataFrame:
        """The final model's probability of each class, with the event first."""
        return self.model.predict_proba(new)


@dataclass(frozen=True, repr=False, eq=False)
class TrainResult(Fitted):
    results: pd.DataFrame
    """A row per candidate, in ascending order of the parameters."""
    best_tune: dict[str, Any]
    resample: pd.DataFrame
    """The winner's metrics in each resample."""
    departures: tuple[Departure, ...]
    notes: tuple[str, ...]
    call: TrainCall
    data: Dataset
    start: StreamState
    plan: Plan
    evaluation: Evaluation
    winner: int
    """The chosen row of `plan.grid`."""
    model: FittedModel
    selection: Selection | None = None
    """The selection on all rows, whose columns the final model uses."""

    @property
    def pred(self) -> pd.DataFrame:
        """The winner's held-out predictions."""
        return self.evaluation.held_out(self.winner)

    @property
    def cautions(self) -> tuple[str, ...]:
        n_candidates = len(self.plan.grid)
        optimism = (
            f"This estimate is optimistic: the best of {n_candidates:,} candidates was chosen on "
            "the same resamples that score it."
        )
        return (optimism,) * (n_candidates > 1)

    @cached_property
    def pairs(self) -> PairScores:
        """The winner's leave-pair-out scores."""
        if self.call.control.method != "lpocv":
            raise InputError(
                "Pair scores need leave-pair-out: control=TrainControl(method='lpocv')."
            )
        is_event = self.data.outcome.is_event
        events, others = self.evaluation.pair_scores(self.winner)
        matrix, rounding = pair_outcomes(events, others), self.call.learner.rules.rounding
        return PairScores(
            matrix, events, others, is_event, self.event, self, self.cautions, rounding
        )

    @property
    def pooled_roc(self) -> Roc:
        """One curve of all the winner's held-out scores. Its area is not the mean of the folds'."""
        scores = self.evaluation.predictions.probabilities[self.winner, :, 0]
        if np.isnan(scores).all():
            raise InputError("A pooled curve needs resampling with probabilities: metric='ROC'.")
        return Roc.of(
            self.data.outcome.is_event[self.plan.resamples.held_out.rows], scores, self.event
        )

    def display(self) -> Display:
        learner, control = self.call.learner, self.call.control
        facts = [self.data.describe()]
        if self.selection is not None:
            chosen = ", ".join(self.selection.opt_variables)
            facts.append(f"Selection: redone inside each resample; on all rows it keeps {chosen}")
        if learner.steps:
            facts.append(f"Preprocessing: {', '.join(learner.steps)}")
        as_in = f", as in {learner.as_in}" if learner.as_in else ""
        facts.append(
            f"Resampling: {control.describe(len(self.plan.resamples))}; {self.start}{as_in}"
        )
        table, notes = self.results, [*self.cautions, *self.notes, *self.departures]
        if len(table) > _ROWS_SHOWN:
            table = table.nlargest(_ROWS_SHOWN, self.call.metric)
            facts.append(f"The best {_ROWS_SHOWN} of {len(self.results):,} candidates:")
        if learner.method.parameters:
            values = ", ".join(f"{name} = {value:.7g}" for name, value in self.best_tune.items())
            rule = f" by {self.call.metric} ({control.selection_function})" * (len(table) > 1)
            notes.insert(0, f"Chosen{rule}: {values}")
        return Display(f"{learner.method.label} ({learner.method.name})", facts, table, notes)
