"""The stages that train and rfe share: resamples, held-out predictions and the final model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.inference.pairs import pair_outcomes
from circumflex.inference.scoring import Scoring
from circumflex.models.contract import Failure, Predictions
from circumflex.rcompat.departures import Departure
from circumflex.resampling.resamples import Resamples
from circumflex.selection.rfe import RfeResult
from circumflex.selection.sbf import SbfResult
from circumflex.training.evaluation import Evaluation
from circumflex.training.model import FittedModel
from circumflex.training.tuning import TrainResult
from rbridge.replay.arguments import r_state
from rbridge.replay.findings import Answer, Findings, positions, put_in
from rbridge.tolerances import limit

_LATER_STAGES_USE_RS = (
    "This method's predictions may differ by more than the metrics' tolerance, so the metrics are "
    "compared with R's predictions put in."
)


def compare_resamples(resamples: Resamples, answer: Answer, findings: Findings) -> bool:
    training = [resamples.training_rows(i) for i in range(len(resamples))]
    ours = [resamples.held_out.sizes, resamples.held_out.rows, resamples.training_sizes, *training]
    theirs = [
        part
        for side in (answer["held_out"], answer["training"])
        for part in (side["sizes"], positions(side["rows"]))
    ]
    what = f"rows of {len(resamples):,} resamples"
    return findings.compare("resamples", what, np.concatenate(ours), np.concatenate(theirs))


def _places(resamples: Resamples, resample: Floats, row: Ints) -> tuple[Ints, Ints]:
    """For each of R's predictions, its resample and its place among all our held-out rows."""
    held_out = resamples.held_out
    owners = np.repeat(np.arange(len(held_out)), held_out.sizes)
    if np.isnan(resample).all():  # Leave-one-out does not name its resamples.
        keys = held_out.rows
        wanted = row
    else:
        keys = owners * resamples.n_rows + held_out.rows
        wanted = positions(resample) * resamples.n_rows + row
    order = np.argsort(keys, kind="stable")
    places = order[np.searchsorted(keys, wanted, sorter=order)]
    return owners[places], places


def compare_predictions(
    evaluation: Evaluation,
    theirs: Answer,
    tolerance: float,
    findings: Findings,
    departures: Sequence[Departure] = (),
) -> Evaluation:
    """Return the evaluation with R's scores put in wherever a near tie fell the other way."""
    ours = evaluation.predictions
    candidates = positions(theirs["candidate"])
    owners, places = _places(evaluation.resamples, theirs["resample"], positions(theirs["row"]))
    fits = candidates * len(evaluation.resamples) + owners
    findings.fits_replayed += len(np.unique(fits))
    if (ours.failures[candidates, owners] == Failure.DIVERGED).any():
        findings.notes.append(
            "Some glm fits diverged. Those agree only if R's BLAS is OpenBLAS, as the managed R's "
            "is."
        )
    adjusted = Predictions._make(part.copy() for part in ours)
    where = (candidates, places)
    # Near their floor, R's kernel densities keep five digits, which a logarithm brings out.
    is_loose = tolerance > limit("numeric") or Departure.DENSITY_FLOOR in departures
    if not evaluation.outcome.levels:
        findings.compare(
            "predictions", "held-out values", ours.predicted[where], theirs["predicted"], tolerance
        )
        if is_loose:
            adjusted.predicted[where] = theirs["predicted"]
            findings.notes.append(_LATER_STAGES_USE_RS)
        return replace(evaluation, predictions=adjusted)
    if theirs["probabilities"] is not None:
        shares = theirs["probabilities"]
        groups = candidates if evaluation.pooled else fits
        findings.compare(
            "predictions", "held-out probabilities", ours.probabilities[where], shares, tolerance
        )
        for level in _ranked_levels(evaluation):
            yielding = _compare_order(
                evaluation, level, where, groups, shares[:, level], tolerance, findings
            )
            adjusted.probabilities[candidates[yielding], places[yielding]] = shares[yielding]
        if is_loose and "logLoss" in evaluation.scoring.names:
            adjusted.probabilities[where] = shares
            findings.notes.append(_LATER_STAGES_USE_RS)
    is_even = _is_even(ours.probabilities[where], tolerance)
    classes = theirs["predicted"]
    fell_otherwise = is_even & (ours.predicted[where] != classes)
    if fell_otherwise.any():
        adjusted.predicted[candidates[is_even], places[is_even]] = classes[is_even]
        findings.notes.append(
            f"{fell_otherwise.sum():,} rows whose likeliest classes tie within the tolerance fell "
            "in the other one; later stages use R's."
        )
    findings.compare("predictions", "held-out classes", adjusted.predicted[where], classes)
    return replace(evaluation, predictions=adjusted)


def _ranked_levels(evaluation: Evaluation) -> range:
    """The classes by whose probability a result orders rows."""
    if "prAUC" in evaluation.scoring.names:
        return range(len(evaluation.outcome.levels))
    return range(evaluation.outcome.task == "two-class")


def _is_even(probabilities: Floats, tolerance: float) -> Bools:
    """Rows whose two likeliest classes nearly tie. They may fall either way, as pairs do."""
    second, first = np.sort(probabilities)[:, -2:].T
    return np.asarray(first - second < 2 * tolerance)


def _compare_order(
    evaluation: Evaluation,
    level: int,
    where: tuple[Ints, Ints],
    groups: Ints,
    theirs: Floats,
    tolerance: float,
    findings: Findings,
) -> Ints:
    """Compare how one fit orders each row of a class against each other row. Return the fits' rows
    to take from R, because a near tie among them fell the other way."""
    (candidates, places) = where
    held_out = evaluation.resamples.held_out
    ours = evaluation.predictions.probabilities[candidates, places, level]
    rows = held_out.rows[places]
    is_event = evaluation.outcome.codes[rows] == level
    order = np.argsort(groups, kind="stable")
    n_pairs = 0
    n_reordered = 0
    yielding = [np.empty(0, np.int64)]
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        events, others = members[is_event[members], None], members[None, ~is_event[members]]
        gaps = abs(theirs[events] - theirs[others])
        moved = (
            abs(
                pair_outcomes(ours[events], ours[others])
                - pair_outcomes(theirs[events], theirs[others])
            )
            > 0
        )
        is_near = moved & (gaps > 0) & (gaps < 2 * tolerance)
        n_pairs = n_pairs + moved.size
        n_reordered = n_reordered + int((moved & ~is_near).sum())
        for i, j in np.argwhere(is_near):
            event, other = events[i, 0], others[0, j]
            tie = {
                "candidate": candidates[event],
                "event_row": rows[event],
                "other_row": rows[other],
            }
            findings.near_ties.append(
                {"of": findings.subject.label} | tie | {"gap_in_R": gaps[i, j]}
            )
        if is_near.any():
            yielding.append(members)
    findings.compare(
        "predictions", f"pairs ordered otherwise, of {n_pairs:,}", n_reordered, 0, show=True
    )
    return np.concatenate(yielding)


def compare_final(
    model: FittedModel, data: Dataset, theirs: Answer, tolerance: float, findings: Findings
) -> None:
    ours = model.predict_table(data.predictors)
    predicted = theirs["predicted"]
    if theirs["probabilities"] is not None:
        findings.compare(
            "final model", "probabilities", ours.probabilities, theirs["probabilities"], tolerance
        )
    if model.outcome.levels:
        decided = ~_is_even(ours.probabilities[0], tolerance)
        findings.compare("final model", "classes", ours.predicted[0, decided], predicted[decided])
    else:
        findings.compare("final model", "values", ours.predicted[0], predicted, tolerance)
    findings.compare(
        "final model", "random stream afterwards", r_state(model.stream), theirs["stream"]
    )


def compare_by_resample(
    result: TrainResult | RfeResult | SbfResult,
    adjusted: Evaluation,
    answer: Answer,
    findings: Findings,
) -> None:
    """Compare `result.resample`, if R has kept its own."""
    if answer.get("by_resample") is None or adjusted.pooled:
        return
    names = adjusted.scoring.caret_names
    scores = (each.scores[: len(names), result.winner].T for each in (result.evaluation, adjusted))
    stated, n_resamples = result.resample, len(adjusted.resamples)
    if result.call.control.return_resamp == "all":
        stated = stated.iloc[result.winner * n_resamples :].head(n_resamples)
    ours = put_in(stated[names], *scores)
    findings.compare("metrics", "the winner's, by resample", ours, answer["by_resample"], "numeric")


def columns_in_r(table: pd.DataFrame, scoring: Scoring, findings: Findings) -> list[str]:
    """The columns of a table of results that R computes too."""
    own = {metric.name + ending for metric in scoring.own for ending in ("", "SD", "Apparent")}
    if own:
        findings.taken_from_us.append("your own metrics, which are Python functions")
    return [name for name in table.columns if name not in own]
