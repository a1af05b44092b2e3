"""What train returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.labels import label_text
from circumflex.data.outcome import Outcome
from circumflex.display import Display
from circumflex.errors import InputError
from circumflex.inference.pairs import PairScores, pair_outcomes
from circumflex.inference.roc import Roc
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream, StreamState
from circumflex.training.call import Selection, TrainCall
from circumflex.training.evaluation import Evaluation, mean_by_row
from circumflex.training.fitted import Fitted
from circumflex.training.learner import FittedModel
from circumflex.training.loop import Plan
from circumflex.training.repeatable import Effort, require_drawn_resamples
from circumflex.training.runner import Runner

_ROWS_SHOWN = 12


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

    @property
    def is_prespecified(self) -> bool:
        return self.call.select is None and self.call.learner.sampling is None

    @cached_property
    def pairs(self) -> PairScores:
        """The winner's leave-pair-out scores."""
        if self.call.control.method != "lpocv":
            raise InputError(
                "Pair scores need leave-pair-out: control=TrainControl(method='lpocv')."
            )
        is_event = self.data.outcome.is_event
        events, others = self.evaluation.pair_scores(self.winner)
        matrix, rounding = pair_outcomes(events, others), self.call.learner.settings.rounding
        n_scored = int(np.count_nonzero(~np.isnan(matrix)))
        return PairScores(
            matrix,
            events,
            others,
            is_event,
            self.event,
            self,
            self.cautions,
            rounding,
            self.data.groups,
            is_sample=n_scored == len(self.plan.resamples) < matrix.size,
        )

    @property
    def pooled_roc(self) -> Roc:
        """One curve of all the winner's held-out scores. Its area is not the mean of the folds'."""
        self.outcome.require_two_classes("A ROC curve")
        scores = self.evaluation.predictions.probabilities[self.winner, :, 0]
        if np.isnan(scores).all():
            raise InputError("A pooled curve needs resampling with probabilities: metric='ROC'.")
        return Roc.of(
            self.data.outcome.is_event[self.plan.resamples.held_out.rows], scores, self.event
        )

    @property
    def outcome(self) -> Outcome:
        return self.data.outcome

    @property
    def probabilities(self) -> Floats:
        """Each subject's mean held-out probability of the event under the winner."""
        self.outcome.require_two_classes("The probability of an event")
        scores = self.evaluation.predictions.probabilities[self.winner, :, 0]
        return mean_by_row(self.plan.resamples, scores)

    @property
    def steps(self) -> list[str]:
        done = {
            "feature selection": self.call.select is not None,
            "sampling": self.call.learner.sampling is not None,
            "preprocessing": bool(self.call.learner.steps),
            "tuning": len(self.plan.grid) > 1,
            "fitting": True,
        }
        return [step for step, was_done in done.items() if was_done]

    @property
    def estimate(self) -> float:
        if not len(self.plan.resamples):
            raise InputError("A fit without resampling has no estimate of its own.")
        return self.evaluation.merit(self.winner)

    @property
    def choice(self) -> str:
        tuned = self.best_tune.items() if self.call.learner.method.parameters else ()
        return ", ".join(f"{name} = {label_text(value, digits=7)}" for name, value in tuned)

    def effort_for(self, asked: Effort) -> Effort:
        return Effort(asked.max_pairs if self.call.control.method == "lpocv" else None)

    def redo(self, data: Dataset, stream: RStream, effort: Effort, runner: Runner) -> "TrainResult":
        from circumflex.training.train import run_train

        require_drawn_resamples(self.call.control, self.data.n_rows, data)
        return run_train(
            replace(self.call, control=effort.applied_to(self.call.control)), data, stream, runner
        )

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, self.best_tune

    def plot(self) -> Any:
        """The metric against the tuning parameters, as a matplotlib figure."""
        from circumflex.report import charts

        return charts.shown(charts.tuning, self)

    def display(self) -> Display:
        learner, control = self.call.learner, self.call.control
        facts = [self.data.describe()]
        if self.selection is not None:
            chosen = ", ".join(self.selection.opt_variables)
            facts.append(f"Selection: redone inside each resample; on all rows it keeps {chosen}")
        if learner.sampling:
            facts.append(f"Sampling: {learner.sampling}, of each fit's training rows")
        if learner.steps:
            facts.append(f"Preprocessing: {', '.join(learner.steps)}")
        as_in = f", as in {learner.as_in}" if learner.as_in else ""
        facts.append(
            f"Resampling: {control.describe(len(self.plan.resamples))}; {self.start}{as_in}"
        )
        table, notes = self.results, [*self.cautions, *self.notes, *self.departures]
        if len(table) > _ROWS_SHOWN:
            merits = table[self.call.metric] * self.call.scoring.sign
            table = table.loc[merits.nlargest(_ROWS_SHOWN).index]
            facts.append(f"The best {_ROWS_SHOWN} of {len(self.results):,} candidates:")
        if learner.method.parameters:
            rule = f" by {self.call.metric} ({control.selection_function})" * (len(table) > 1)
            notes.insert(0, f"Chosen{rule}: {self.choice}")
        return Display(f"{learner.method.label} ({learner.method.name})", facts, table, notes)
