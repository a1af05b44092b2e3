"""From held-out predictions to caret's tables of metrics."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.outcome import Outcome
from circumflex.inference.metrics import Summary, find_metric
from circumflex.models.contract import Failure, Predictions
from circumflex.rcompat.summaries import exact_mean, standard_deviation
from circumflex.resampling.resamples import Resamples


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What each candidate predicted for the held-out rows of each resample."""

    outcome: Outcome
    resamples: Resamples
    predictions: Predictions
    metric: str
    pooled: bool

    @property
    def summary(self) -> Summary:
        return find_metric(self.metric)[1]

    @cached_property
    def scores(self) -> Floats:
        """[metric, candidate, resample]; pooled predictions count as one resample."""
        held_out = self.resamples.held_out
        starts = held_out.starts[[0, -1]] if self.pooled else held_out.starts
        observed = self.outcome.codes[held_out.rows].astype(np.float64)
        return self.summary.compute(observed, starts, self.predictions)

    def table(self) -> pd.DataFrame:
        """A row per candidate: each metric's mean over resamples, then their deviations."""
        by_name = dict(zip(self.summary.names, self.scores, strict=True))
        columns = {name: [exact_mean(row) for row in rows] for name, rows in by_name.items()}
        if not self.pooled:
            columns |= {
                f"{name}SD": [standard_deviation(row) for row in rows]
                for name, rows in by_name.items()
            }
        return pd.DataFrame(columns)

    def merit(self, candidate: int) -> float:
        """A candidate's mean metric, signed so that higher is better."""
        mean = exact_mean(self.scores[self.summary.names.index(self.metric), candidate])
        return mean if find_metric(self.metric)[0].maximize else -mean

    def by_resample(self, candidate: int) -> pd.DataFrame:
        """One candidate's metrics in each resample. Pooled predictions have none."""
        if self.pooled or not len(self.resamples):
            return pd.DataFrame(columns=[*self.summary.names, "Resample"])
        metrics = dict(zip(self.summary.names, self.scores[:, candidate], strict=True))
        return pd.DataFrame(metrics).assign(Resample=self.resamples.names)

    def held_out(self, candidate: int) -> pd.DataFrame:
        """One candidate's predictions: `row`, `obs`, `pred`, `prob` of the event, `Resample`."""
        held_out = self.resamples.held_out
        return pd.DataFrame(
            {
                "row": held_out.rows,
                "obs": self.outcome.labels(self.outcome.codes[held_out.rows]),
                "pred": self.outcome.labels(self.predictions.predicted[candidate]),
                "prob": self.predictions.probabilities[candidate, :, 0],
                "Resample": np.repeat(self.resamples.names, held_out.sizes),
            }
        )

    def pair_scores(self, candidate: int) -> Floats:
        """[event's or non-event's, event, non-event] under leave-pair-out; NaN if not sampled."""
        is_event = self.outcome.is_event
        place = np.where(is_event, np.cumsum(is_event), np.cumsum(~is_event)) - 1
        events, others = place[self.resamples.held_out.rows].reshape(-1, 2).T
        scores = np.full((2, is_event.sum(), (~is_event).sum()), np.nan)
        scores[:, events, others] = self.predictions.probabilities[candidate, :, 0].reshape(-1, 2).T
        return scores

    def failure_causes(self) -> str:
        failures = self.predictions.failures
        counts = Counter(failures[failures > 0].tolist()).most_common()
        return "; ".join(f"{Failure(code).message} ({count:,})" for code, count in counts)

    def notes(self) -> list[str]:
        """What is in doubt, or was left out of the means."""
        failures, notes = self.predictions.failures, []
        for code, count in Counter(failures[failures < 0].tolist()).items():
            notes.append(f"{count:,} of {failures.size:,} fits {Failure(code).message}.")
        if (failures > 0).any():
            notes.append(
                f"{np.count_nonzero(failures > 0):,} of {failures.size:,} fits failed and are left "
                f"out of the means: {self.failure_causes()}."
            )
        held_out = self.resamples.held_out
        events_before = np.append(0, np.cumsum(self.outcome.is_event[held_out.rows]))
        n_events = np.diff(events_before[held_out.starts])
        n_lacking = np.count_nonzero((n_events == 0) | (n_events == held_out.sizes))
        if n_lacking and not self.pooled:
            notes.append(
                f"{n_lacking:,} of {len(held_out):,} held-out folds lack a class, and metrics that "
                "need it skip them. Use fewer folds, or leave-pair-out: method='lpocv'."
            )
        return notes


def mean_by_row(resamples: Resamples, held_out_values: Floats) -> Floats:
    """Each row's mean over the resamples that held it out, or NaN if none did."""
    means = pd.Series(held_out_values).groupby(resamples.held_out.rows).mean()
    return np.asarray(means.reindex(range(resamples.n_rows)), np.float64)
