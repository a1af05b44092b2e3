"""Risks for the cohort's own prevalence, which SMOTE hides from the final model."""

from dataclasses import replace

import numpy as np

from circumflex.inference.recalibration import Recalibration, fit_recalibration
from circumflex.running.runner import Runner
from circumflex.selection.ensemble.folds import ENSEMBLE, EnsembleFolds
from circumflex.selection.rankers.registry import read_rankers

_ALWAYS = 0.5
_NEVER = 1.0


def recalibration_of(
    folds: EnsembleFolds, classifier: str, size: int, runner: Runner
) -> Recalibration:
    """Cross-validate the chosen classifier and size, from imputation and ranking on.

    The folds are new, since luck in the old ones helped to make the choice. Each uses SMOTE just
    if the final model does, even where its own classes fall on the other side of the limit.
    """
    smote_above = _ALWAYS if folds.is_skewed(folds.data) else _NEVER
    settings = replace(folds.settings, sizes=(size,), smote_above=smote_above)
    fresh = EnsembleFolds.draw(settings, folds.data, folds.stream.reseeded(folds.seeds[-1, 1]))
    for_ranks, for_fits = runner.split([3, 1])
    places = fresh.rank(read_rankers(settings.rankers), for_ranks)[ENSEMBLE]
    held_out = fresh.evaluate(classifier, places, for_fits).predictions.probabilities[0, :, 0]
    rows = fresh.resamples.held_out.rows.reshape(settings.repeats, -1)
    by_subject = np.take_along_axis(held_out.reshape(rows.shape), rows.argsort(), axis=1)
    return fit_recalibration(by_subject, folds.data.outcome.is_event)
