"""caret's summaries of held-out predictions.

Candidates whose means are equal on paper are told apart by rounding in R, so each formula
rounds as its R counterpart does. Each summary takes the observed values, where each resample starts
and the predictions, and returns [metric, candidate, resample].
"""

from collections.abc import Sequence

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.extended import extend, narrow
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.inference.class_statistics import class_statistics
from circumflex.models.contract import Predictions
from circumflex.rcompat.sorting import STACK_SIZE, quicksort
from circumflex.rcompat.summaries import mean

BY_CLASS = ["F1", "Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value", "Precision"]
BY_CLASS += ["Recall", "Detection Rate", "Balanced Accuracy"]
LEAST_PROBABILITY = 1e-15


@inline
def _tabulate(observed: Floats, predicted: Floats, table: Ints | Floats) -> bool:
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


def agreement(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    n_candidates, _, n_classes = predictions.probabilities.shape
    out = np.full((2, n_candidates, len(starts) - 1), np.nan)
    _fill_agreement(observed, starts, predictions.predicted, np.zeros((n_classes,) * 2, int), out)
    return out


def two_class(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    out = np.full((3, len(predictions.predicted), len(starts) - 1), np.nan)
    order = np.empty(len(observed), np.uint32)
    stack = np.empty(STACK_SIZE, np.int64)
    scratch = np.zeros((2, 2), int), np.empty(len(observed)), order, stack
    _fill_two_class(observed, starts, predictions, scratch, out)
    return out


@kernel
def _fill_counts(observed: Floats, starts: Ints, predicted: Floats, counts: Floats) -> None:
    for resample in range(len(starts) - 1):
        first, stop = starts[resample], starts[resample + 1]
        if not _tabulate(observed[first:stop], predicted[first:stop], counts[resample]):
            for level in range(counts.shape[1]):
                counts[resample, level, level] = np.nan


def count_classes(observed: Floats, starts: Ints, predicted: Floats, n_classes: int) -> Floats:
    """[resample, observed, predicted]. A NaN marks a resample whose fit failed."""
    counts = np.empty((len(starts) - 1, n_classes, n_classes))
    _fill_counts(observed, starts, predicted, counts)
    return counts


def _by_class(
    names: Sequence[str], observed: Floats, starts: Ints, predictions: Predictions
) -> Floats:
    """The first class's statistics if there are two classes, and otherwise their means."""
    n_candidates, _, n_classes = predictions.probabilities.shape
    out = np.empty((len(names), n_candidates, len(starts) - 1))
    for candidate, predicted in enumerate(predictions.predicted):
        found = class_statistics(count_classes(observed, starts, predicted, n_classes))
        values = np.array([found[name] for name in names])[:, :, : 1 if n_classes == 2 else None]
        out[:, candidate] = values.mean(axis=2, dtype=np.longdouble)
    return out


@helper
def _precision_trapezoids(observed: Floats, scores: Floats, order: Ints) -> float:
    """As MLmetrics measures it: from the first threshold on, not from a recall of 0."""
    n_events = hits = 0
    for value in observed:
        n_events += value == 0
    area, recall, precision = extend(0.0), 0.0, np.nan
    for rank in range(len(scores) - 1, -1, -1):
        hits += observed[order[rank]] == 0
        if rank == 0 or scores[rank - 1] != scores[rank]:
            next_recall, next_precision = hits / n_events, hits / (len(scores) - rank)
            if not np.isnan(precision):
                area = area + (next_recall - recall) * (precision + next_precision)
            recall, precision = next_recall, next_precision
    return narrow(area) / 2 if 0 < n_events < len(scores) else np.nan


@kernel
def _fill_areas(
    observed: Floats, starts: Ints, scores: Floats, order: Ints, stack: Ints, out: Floats
) -> None:
    """The ROC and precision-recall areas of class 0 against the rest. Sorts `scores`."""
    for resample in range(len(starts) - 1):
        first, stop, n_events = starts[resample], starts[resample + 1], 0
        if first == stop or np.isnan(scores[first]):
            continue
        for row in range(first, stop):
            n_events += observed[row] == 0
        quicksort(scores[first:stop], order, stack)
        area = _trapezoids(observed[first:stop], scores[first:stop], order, n_events)
        n_halves = 2 * n_events * (stop - first - n_events)
        out[0, resample] = np.rint(area * n_halves) / n_halves  # Here R counts ranks, exactly.
        out[1, resample] = _precision_trapezoids(observed[first:stop], scores[first:stop], order)


def _areas(observed: Floats, starts: Ints, predictions: Predictions, level: int) -> Floats:
    out = np.full((len(predictions.predicted), 2, len(starts) - 1), np.nan)
    scratch = np.empty(len(observed), np.uint32), np.empty(STACK_SIZE, np.int64)
    for shares, areas in zip(predictions.probabilities, out, strict=True):
        _fill_areas(observed - level, starts, shares[:, level].copy(), *scratch, areas)
    return out.swapaxes(0, 1)


@kernel
def _fill_means(values: Floats, starts: Ints, out: Floats) -> None:
    for candidate in range(len(values)):
        for resample in range(len(starts) - 1):
            out[candidate, resample] = mean(
                values[candidate, starts[resample] : starts[resample + 1]]
            )


def _means(values: Floats, starts: Ints) -> Floats:
    """From [candidate, row] to [candidate, resample]."""
    out = np.empty((len(values), len(starts) - 1))
    _fill_means(np.ascontiguousarray(values), starts, out)
    return out


def log_loss(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    of_truth = predictions.probabilities[:, np.arange(len(observed)), observed.astype(int)]
    return _means(-np.log(of_truth.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)), starts)[None]


def precision_recall(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    counted = _by_class(("Precision", "Recall", "F1"), observed, starts, predictions)
    return np.concatenate([_areas(observed, starts, predictions, 0)[1:], counted])


def multi_class_counts(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    by_class = _by_class(BY_CLASS, observed, starts, predictions)
    return np.concatenate([agreement(observed, starts, predictions), by_class])


def multi_class(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    levels = range(predictions.probabilities.shape[2])
    areas = np.array([_areas(observed, starts, predictions, level) for level in levels])
    with np.errstate(invalid="ignore"):
        means = np.nansum(areas, 0, np.longdouble) / np.count_nonzero(~np.isnan(areas), axis=0)
    counted = multi_class_counts(observed, starts, predictions)
    return np.concatenate(
        [log_loss(observed, starts, predictions), means.astype(np.float64), counted]
    )


@helper
def _squared_correlation(one: Floats, other: Floats) -> float:
    """A constant has none. Values that differ only by rounding have the one that R finds."""
    centre = other_centre = products = squares = other_squares = extend(0.0)
    varies = other_varies = False
    for row in range(len(one)):
        centre, other_centre = centre + one[row], other_centre + other[row]
        varies, other_varies = varies or one[row] != one[0], other_varies or other[row] != other[0]
    for row in range(len(one)):
        gap, other_gap = one[row] - centre / len(one), other[row] - other_centre / len(one)
        products = products + gap * other_gap
        squares, other_squares = squares + gap * gap, other_squares + other_gap * other_gap
    explained = narrow(products * products / (squares * other_squares))
    return min(explained, 1.0) if varies and other_varies and not np.isnan(explained) else np.nan


@kernel
def _fill_explained(observed: Floats, starts: Ints, predicted: Floats, out: Floats) -> None:
    for candidate in range(len(predicted)):
        for resample in range(len(starts) - 1):
            rows = slice(starts[resample], starts[resample + 1])
            out[candidate, resample] = _squared_correlation(
                observed[rows], predicted[candidate, rows]
            )


def errors(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    """RMSE, the squared correlation and MAE."""
    gaps = predictions.predicted - observed
    explained = np.empty((len(gaps), len(starts) - 1))
    _fill_explained(observed, starts, predictions.predicted, explained)
    return np.array([np.sqrt(_means(gaps**2, starts)), explained, _means(abs(gaps), starts)])


def out_of_bag_errors(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    """Here Rsquared is the share of variance explained."""
    squares = _means((predictions.predicted - observed) ** 2, starts)
    return np.array([np.sqrt(squares), 1 - squares / observed.var()])


def errors_where_predicted(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    """`errors` of one resample, without the rows that were in every tree's sample."""
    out = np.full((3, len(predictions.predicted), 1), np.nan)
    for candidate, predicted in enumerate(predictions.predicted):
        known = ~np.isnan(predicted)
        if known.any():
            some = predictions._replace(predicted=predicted[None, known].copy())
            out[:, candidate] = errors(observed[known], np.array([0, known.sum()]), some)[:, 0]
    return out


def out_of_bag_agreement(observed: Floats, starts: Ints, predictions: Predictions) -> Floats:
    """Rows that were in every tree's sample are left out."""
    out = np.full((2, len(predictions.predicted), 1), np.nan)
    table = np.zeros((predictions.probabilities.shape[2],) * 2, int)
    for candidate, predicted in enumerate(predictions.predicted):
        voted, found = ~np.isnan(predicted), np.full((2, 1, 1), np.nan)
        ends = np.array([0, voted.sum()])
        _fill_agreement(observed[voted], ends, predicted[None, voted], table, found)
        out[:, candidate] = found[:, 0]
    return out
