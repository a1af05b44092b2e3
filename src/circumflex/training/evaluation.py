"""From held-out predictions to caret's tables of metrics."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Outcome
from circumflex.inference.scoring import Scoring
from circumflex.models.contract import Failure, Predictions
from circumflex.rcompat.departures import Departure, in_order
from circumflex.rcompat.summaries import exact_mean, standard_deviation
from circumflex.resampling.resamples import Resamples

_HELD_OUT_SHARE = 1 - math.exp(-1)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What each candidate predicted for the held-out rows of each resample."""

    data: Dataset
    resamples: Resamples
    predictions: Predictions
    evaluated: Bools
    """[candidate, resample]: the cells that were fitted. A candidate that lacks any has no mean."""
    scoring: Scoring
    pooled: bool
    departures_of_fits: frozenset[Departure] = frozenset()
    importance: Floats | None = None
    """A selection's scores of the predictors, by resample."""
    apparent: "Evaluation | None" = None
    """Of the fits to all rows, on those rows. The .632 rule mixes it into the means."""

    @property
    def outcome(self) -> Outcome:
        return self.data.outcome

    @property
    def metric(self) -> str:
        return self.scoring.metric

    @property
    def starts(self) -> Ints:
        """Where each resample's rows start. Pooled predictions count as one resample."""
        starts = self.resamples.held_out.starts
        return starts[[0, -1]] if self.pooled else starts

    @cached_property
    def _scored(self) -> tuple[Floats, set[Departure]]:
        rows = self.resamples.held_out.rows
        return self.scoring.compute(self.data, rows, self.starts, self.predictions)

    @property
    def scores(self) -> Floats:
        """[metric, candidate, resample]"""
        return self._scored[0]

    @property
    def departures(self) -> tuple[Departure, ...]:
        """The corrections that changed one of caret's fits or metrics."""
        of_apparent = () if self.apparent is None else self.apparent.departures
        return in_order([*self.departures_of_fits, *self._scored[1], *of_apparent])

    def table(self) -> pd.DataFrame:
        """A row per candidate: each metric's mean over resamples, then their deviations."""
        scores = np.where(self.evaluated.all(axis=1, keepdims=True), self.scores, np.nan)
        by_name = dict(zip(self.scoring.names, scores, strict=True))
        columns = {name: [exact_mean(row) for row in rows] for name, rows in by_name.items()}
        if not self.pooled:
            columns |= {
                f"{name}SD": [standard_deviation(row) for row in rows]
                for name, rows in by_name.items()
            }
        if self.apparent is not None:
            for name, own in zip(by_name, self.apparent.scores[:, :, 0], strict=True):
                mixed = _HELD_OUT_SHARE * np.array(columns[name]) + (1 - _HELD_OUT_SHARE) * own
                columns |= {name: mixed.tolist(), f"{name}Apparent": own.tolist()}
        return pd.DataFrame(columns)

    def signed_mean(self, candidate: int) -> float:
        """A candidate's mean metric, signed so that higher is better."""
        if self.apparent is not None:
            return float(self.scoring.sign * self.table()[self.metric][candidate])
        place = self.scoring.names.index(self.metric)
        return self.scoring.sign * exact_mean(self.scores[place, candidate])

    def by_resample(self, candidate: int) -> pd.DataFrame:
        """One candidate's metrics in each resample. Pooled predictions have none."""
        if self.pooled or not len(self.resamples):
            return pd.DataFrame(columns=[*self.scoring.names, "Resample"])
        metrics = dict(zip(self.scoring.names, self.scores[:, candidate], strict=True))
        return pd.DataFrame({**metrics, "Resample": self.resamples.names})

    def held_out(self, candidate: int) -> pd.DataFrame:
        """One candidate's predictions: `row`, `obs`, `pred`, probabilities and `Resample`.

        `prob` is the event's. With more classes there is a `prob_<class>` for each.
        """
        held_out = self.resamples.held_out
        texts = self.outcome.level_texts
        names = ["prob"] if len(texts) == 2 else [f"prob_{text}" for text in texts]
        return pd.DataFrame(
            {
                "row": held_out.rows,
                "obs": self.outcome.labels(self.outcome.codes[held_out.rows]),
                "pred": self.outcome.labels(self.predictions.predicted[candidate]),
                **dict(zip(names, self.predictions.probabilities[candidate].T, strict=False)),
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
        failures = self.predictions.failures
        notes = self.data.notes
        for code, count in Counter(failures[failures < 0].tolist()).items():
            notes.append(f"{count:,} of {failures.size:,} fits {Failure(code).message}.")
        if (failures > 0).any():
            notes.append(
                f"{np.count_nonzero(failures > 0):,} of {failures.size:,} fits failed and are left "
                f"out of the means: {self.failure_causes()}."
            )
        held_out = self.resamples.held_out
        owners = np.repeat(np.arange(len(held_out)), held_out.sizes)
        is_lacking = np.zeros(len(held_out), np.bool_)
        for level in range(0 if self.pooled else len(self.outcome.levels)):
            is_member = self.outcome.codes[held_out.rows] == level
            is_lacking |= np.bincount(owners[is_member], minlength=len(held_out)) == 0
        if is_lacking.any():
            pairs = (
                ", or leave-pair-out: method='lpocv'" if self.outcome.task == "two-class" else ""
            )
            notes.append(
                f"{is_lacking.sum():,} of {len(held_out):,} held-out folds lack a class, and "
                f"metrics that need it skip them. Use fewer folds{pairs}."
            )
        return notes + self._rsquared_notes()

    def _rsquared_notes(self) -> list[str]:
        if "Rsquared" not in self.scoring.caret_names:
            return []
        by_name = dict(zip(self.scoring.names, self.scores, strict=True))
        is_scored = ~np.isnan(by_name["RMSE"])
        n_undefined = np.count_nonzero(is_scored & np.isnan(by_name["Rsquared"]))
        if not n_undefined:
            return []
        return [
            f"Rsquared is undefined for {n_undefined:,} of {is_scored.sum():,} sets of held-out "
            "predictions, and its means skip them. It needs three rows or more, and predictions "
            "and outcomes that vary."
        ]


def for_each_candidate(
    table_of: Callable[[int], pd.DataFrame], candidates: pd.DataFrame
) -> pd.DataFrame:
    """The candidates' tables one below another, with their values before the column `Resample`."""
    tables = [table_of(candidate) for candidate in candidates.index]
    values = candidates.loc[candidates.index.repeat([len(table) for table in tables])]
    stacked = pd.concat(tables, ignore_index=True)
    names = stacked.pop("Resample")
    return pd.concat([stacked, values.reset_index(drop=True), names], axis=1)


def mean_by_row(resamples: Resamples, held_out_values: Floats) -> Floats:
    """Each row's mean over the resamples that held it out, or NaN if none did."""
    means = pd.Series(held_out_values).groupby(resamples.held_out.rows).mean()
    return np.asarray(means.reindex(range(resamples.n_rows)), np.float64)
