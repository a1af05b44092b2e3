"""caret's summaries of held-out predictions.

Candidates whose means are equal on paper are told apart by rounding in R, so each formula
rounds as its R counterpart does.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.errors import one_of
from circumflex.models.contract import Predictions
from circumflex.rcompat.sorting import STACK_SIZE, quicksort


@dataclass(frozen=True)
class Metric:
    name: str
    maximize: bool = True


@dataclass(frozen=True)
class Summary:
    metrics: tuple[Metric, ...]
    needs_probabilities: bool
    compute: Callable[[Floats, Ints, Predictions], Floats]
    """(observed, where each resample starts, predictions) -> [metric, candidate, resample]"""

    @property
    def names(self) -> list[str]:
        return [metric.name for metric in self.metrics]


@inline
def _tabulate(observed: Floats, predicted: Floats, table: Ints) -> bool:
    """Count rows by [observed, predicted] class. Return whether all have a prediction."""
    for truth in range(len(table)):
        for guess in range(len(table)):
            table[truth, guess] = 0
    for row in range(len(observed)):
        if np.isnan(predicted[row]):
            return False
        table[int(observed[row]), int(predicted[row])] += 1
    return len(observed) > 0


@inline
def _accuracy_and_kappa(table: Ints, n_rows: int) -> tuple[float, float]:
    right, by_chance = 0, extend(0.0)
    for level in range(len(table)):
        n_observed = n_predicted = 0
        for other in range(len(table)):
            n_observed = n_observed + table[level, other]
            n_predicted = n_predicted + table[other, level]
        right += table[level, level]
        by_chance = by_chance + (n_observed / n_rows) * (n_predicted / n_rows)
    accuracy, chance = right / n_rows, narrow(by_chance)
    return accuracy, (accuracy - chance) / (1 - chance)


@kernel
def _fill_agreement(
    observed: Floats, starts: Ints, predicted: Floats, table: Ints, out: Floats
) -> None:
    for candidate in range(len(predicted)):
        for resample in range(len(starts) - 1):
            first, stop = starts[resample], starts[resample + 1]
            if _tabulate(observed[first:stop], predicted[candidate, first:stop], table):
                accuracy, kappa = _accuracy_and_kappa(table, stop - first)
                out[0, candidate, resample], out[1, candidate, resample] = accuracy, kappa


@helper
def _trapezoids(observed: Floats, scores: Floats, order: Ints, n_events: int) -> float:
    """The area under the ROC curve, from scores in ascending order."""
    n_others = len(observed) - n_events
    events_above = others_above = 0
    area, across, height = extend(0.0), 0.0, 1.0
    for rank in range(len(scores) - 1, -1, -1):
        is_event = observed[order[rank]] == 0
        events_above, others_above = events_above + is_event, others_above + (not is_event)
        if rank == 0 or scores[rank - 1] != scores[rank]:
            next_across, next_height = events_above / n_events, (n_others - others_above) / n_others
            area = area + (height + next_height) / 2 * (next_across - across)
            across, height = next_across, next_height
    return narrow(area)


@kernel
def _fill_two_class(
    observed: Floats,
    starts: Ints,
    predictions: Predictions,
    scratch: tuple[Ints, Floats, Ints, Ints],
    out: Floats,
) -> None:
    table, scores, order, stack = scratch
    for candidate in range(len(predictions.predicted)):
        for resample in range(len(starts) - 1):
            first, stop = starts[resample], starts[resample + 1]
            if not _tabulate(
                observed[first:stop], predictions.predicted[candidate, first:stop], table
            ):
                continue
            n_rows, n_events = stop - first, table[0, 0] + table[0, 1]
            for row in range(n_rows):
                scores[row] = predictions.probabilities[candidate, first + row, 0]
            quicksort(scores[:n_rows], order, stack)
            out[0, candidate, resample] = _trapezoids(
                observed[first:stop], scores[:n_rows], order, n_events
            )
            out[1, candidate, resample] = table[0, 0] / n_events
            out[2, candidate, resample] = table[1, 1] / (n_rows - n_events)


def _agreement(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    n_candidates, _, n_classes = predictions.probabilities.shape
    out = np.full((2, n_candidates, len(starts) - 1), np.nan)
    _fill_agreement(observed, starts, predictions.predicted, np.zeros((n_classes,) * 2, int), out)
    return out


def _two_class(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    out = np.full((3, len(predictions.predicted), len(starts) - 1), np.nan)
    order = np.empty(len(observed), np.uint32)
    stack = np.empty(STACK_SIZE, np.int64)
    scratch = np.zeros((2, 2), int), np.empty(len(observed)), order, stack
    _fill_two_class(observed, starts, predictions, scratch, out)
    return out


AGREEMENT = Summary((Metric("Accuracy"), Metric("Kappa")), False, _agreement)
TWO_CLASS = Summary((Metric("ROC"), Metric("Sens"), Metric("Spec")), True, _two_class)
_BY_METRIC = {m.name: (m, summary) for summary in (AGREEMENT, TWO_CLASS) for m in summary.metrics}


def find_metric(name: object) -> tuple[Metric, Summary]:
    """A metric, and the summary that it is reported in."""
    return _BY_METRIC[one_of(name, _BY_METRIC, "metric")]
