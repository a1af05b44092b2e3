"""The stages that train and rfe share: resamples, held-out predictions and the final model."""

from dataclasses import replace

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.inference.pairs import pair_outcomes
from circumflex.models.contract import Failure, Predictions
from circumflex.resampling.resamples import Resamples
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import FittedModel
from rbridge.replay.arguments import r_state
from rbridge.replay.findings import Answer, Findings, positions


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
        keys, wanted = held_out.rows, row
    else:
        keys = owners * resamples.n_rows + held_out.rows
        wanted = positions(resample) * resamples.n_rows + row
    order = np.argsort(keys, kind="stable")
    places = order[np.searchsorted(keys, wanted, sorter=order)]
    return owners[places], places


def compare_predictions(
    evaluation: Evaluation, theirs: Answer, tolerance: float, findings: Findings
) -> Evaluation:
    """Return the evaluation with R's scores put in wherever a near tie fell the other way."""
    ours, candidates = evaluation.predictions, positions(theirs["candidate"])
    owners, places = _places(evaluation.resamples, theirs["resample"], positions(theirs["row"]))
    fits = candidates * len(evaluation.resamples) + owners
    findings.fits_replayed += len(np.unique(fits))
    if (ours.failures[candidates, owners] == Failure.DIVERGED).any():
        findings.notes.append(
            "Some glm fits diverged. Those agree only if R's BLAS is OpenBLAS, as the managed R's "
            "is."
        )
    adjusted, classes = Predictions._make(part.copy() for part in ours), theirs["class"] - 1
    if theirs["probabilities"] is not None:
        shares = theirs["probabilities"]
        findings.compare(
            "predictions",
            "held-out probabilities",
            ours.probabilities[candidates, places],
            shares,
            tolerance,
        )
        groups = candidates if evaluation.pooled else fits
        yielding = _compare_order(
            evaluation, (candidates, places), groups, shares[:, 0], tolerance, findings
        )
        adjusted.probabilities[candidates[yielding], places[yielding]] = shares[yielding]
    is_even = _is_even(ours.probabilities[candidates, places], tolerance)
    fell_otherwise = is_even & (ours.predicted[candidates, places] != classes)
    if fell_otherwise.any():
        adjusted.predicted[candidates[is_even], places[is_even]] = classes[is_even]
        findings.notes.append(
            f"{fell_otherwise.sum():,} rows within the tolerance of probability 0.5 fell in the "
            "other class; later stages use R's."
        )
    findings.compare(
        "predictions", "held-out classes", adjusted.predicted[candidates, places], classes
    )
    return replace(evaluation, predictions=adjusted)


def _is_even(probabilities: Floats, tolerance: float) -> Bools:
    """Rows whose two classes nearly tie, which may fall either way as near-tied pairs do."""
    return np.less(abs(probabilities[:, 0] - 0.5), tolerance)


def _compare_order(
    evaluation: Evaluation,
    where: tuple[Ints, Ints],
    groups: Ints,
    theirs: Floats,
    tolerance: float,
    findings: Findings,
) -> Ints:
    """Compare how each event and non-event of one fit are ordered. Return the fits' rows to take
    from R, because a near tie among them fell the other way."""
    (candidates, places), held_out = where, evaluation.resamples.held_out
    ours, rows = evaluation.predictions.probabilities[candidates, places, 0], held_out.rows[places]
    is_event, order = evaluation.outcome.is_event[rows], np.argsort(groups, kind="stable")
    n_pairs, n_reordered, yielding = 0, 0, [np.empty(0, np.int64)]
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
    ours, classes = model.predict_table(data.predictors), theirs["class"] - 1
    decided = ~_is_even(ours.probabilities[0], tolerance)
    if theirs["probabilities"] is not None:
        findings.compare(
            "final model", "probabilities", ours.probabilities, theirs["probabilities"], tolerance
        )
    findings.compare("final model", "classes", ours.predicted[0, decided], classes[decided])
    findings.compare(
        "final model", "random stream afterwards", r_state(model.stream), theirs["stream"]
    )
