"""Tournament leave-pair-out (Montoya Perez et al. 2019): one score per subject."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.assessment.time_order import require_no_time_order
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, UndefinedError
from circumflex.inference.pairs import pair_outcomes
from circumflex.inference.roc import Roc
from circumflex.inference.scoring import read_scoring
from circumflex.rcompat.stream import RStream, Seed, open_stream
from circumflex.running.runner import Runner, running
from circumflex.training.call import TrainControl
from circumflex.training.evaluation import Evaluation
from circumflex.training.tuning import TrainResult, run_train

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Tournament(Displayed):
    """What `tournament` returns: the ranking of Montoya Perez et al. 2019.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad, control = cx.ad_data().head(40), cx.TrainControl("lpocv")
    >>> fit = cx.train("Class ~ tau", ad, "glm", control=control, event="Impaired", seed=1)
    >>> cx.tournament(fit, seed=1).scores[:3].tolist()
    [31.0, 36.0, 29.0]
    """

    scores: Floats
    """How many of its pairs each subject wins, a tie counting one half."""
    curve: Roc
    """The ROC curve of those scores."""
    fit: TrainResult
    """The winner, refitted without each pair."""
    cautions: tuple[str, ...]
    """Why the AUC is optimistic, if it is."""

    @property
    def auc(self) -> float:
        """The area under the curve."""
        return self.curve.auc

    def plot(self) -> "Figure":
        """The ROC curve."""
        return self.curve.plot()

    def display(self) -> Display:
        facts = [
            self.fit.data.describe(),
            f"{len(self.fit.plan.resamples):,} pairs; {self.fit.start}",
        ]
        return Display(f"Tournament leave-pair-out AUC {self.auc:.4f}", facts, notes=self.cautions)


def tournament(
    fit: TrainResult, *, seed: Seed = None, n_jobs: int | None = None, progress: bool = False
) -> Tournament:
    """Refit a fit's winner without every pair of subjects, of any classes, and rank by wins.

    Parameters
    ----------
    fit : TrainResult
        A result with two classes.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.
    progress : bool, default False
        Show a progress bar.

    Returns
    -------
    Tournament
        A score for each subject, and their ROC curve.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad, control = cx.ad_data().head(40), cx.TrainControl("lpocv")
    >>> fit = cx.train("Class ~ tau", ad, "glm", control=control, event="Impaired", seed=1)
    >>> round(cx.tournament(fit, seed=1).auc, 3)
    0.608
    """
    if not isinstance(fit, TrainResult):
        raise InputError(f"A tournament needs a result of train, not a {type(fit).__name__}.")
    with running(n_jobs, progress) as runner:
        return run_tournament(fit, open_stream(seed, fit.call.learner.settings.rounding), runner)


def run_tournament(fit: TrainResult, stream: RStream, runner: Runner) -> Tournament:
    fit.outcome.require_two_classes("A tournament")
    require_no_time_order(fit, "A tournament")
    learner = fit.call.learner
    call = replace(
        fit.call,
        learner=replace(learner, settings=replace(learner.settings, class_probs=True)),
        scoring=read_scoring("Accuracy", "two-class"),
        control=TrainControl("tlpocv", class_probs=True),
        tune_grid=pd.DataFrame(
            fit.plan.grid[[fit.winner]], columns=[each.name for each in learner.method.parameters]
        ),
    )
    refit = run_train(call, fit.data, stream, runner)
    scores = count_wins(refit.evaluation)
    if np.isnan(scores).any():
        raise UndefinedError(f"A tournament needs every pair: {refit.evaluation.failure_causes()}.")
    return Tournament(
        scores, Roc.of(fit.data.outcome.is_event, scores, fit.event), refit, fit.cautions
    )


def count_wins(evaluation: Evaluation) -> Floats:
    won = pair_outcomes(*evaluation.predictions.probabilities[0, :, 0].reshape(-1, 2).T)
    shares = np.column_stack([won, 1 - won]).ravel()
    return np.asarray(np.bincount(evaluation.resamples.held_out.rows, shares), float)
