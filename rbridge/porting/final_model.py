"""Compare our final model with R's: its predictions for the training rows, and its parameters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.files.r_values import Node
from circumflex.models.contract import Predictions
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream
from circumflex.training.learner import Learner
from circumflex.training.model import FittedModel
from rbridge.porting.stored_models import PREDICTIONS, glmnet_coefficients, stored_order
from rbridge.replay.findings import Findings

STAGE = "final model"


class FinalFit(NamedTuple):
    ours: FittedModel
    learner: Learner
    data: Dataset
    theirs: Node
    stream: RStream | None
    """Where the fit's draws began, if that is known. It tells which rows were sampled."""


def compare_final_model(fit: FinalFit, tolerance: float, findings: Findings) -> None:
    reason = _compare_predictions(fit, tolerance, findings)
    _compare_parameters(fit, tolerance, findings)
    if reason:
        findings.notes.append(
            f"The final model's predictions are not compared, since {reason}. "
            "rbridge.check(result) compares them in R."
        )


def _compare_predictions(fit: FinalFit, tolerance: float, findings: Findings) -> str | None:
    """Returns what stood in the way, if anything did."""
    learner = fit.learner
    n_classes = len(fit.data.outcome.levels)
    stored = PREDICTIONS.get(learner.method.name)
    if stored is None:
        return "R's model holds none"
    if learner.sampling and fit.stream is None:
        return "the object does not tell which rows were sampled"
    if stored.needs_x and "pca" in learner.steps:
        return "the signs of R's components depend on its LAPACK"
    folds = learner.prepare(fit.data, fit.stream or fit.ours.stream.resume())[0].folds
    x = folds.training()[0].T
    if stored.needs_x and len(fit.theirs["xNames"].texts) not in (0, x.shape[1]):
        return "R's model has other columns"
    theirs = stored.read(fit.theirs, x, n_classes)
    if len(theirs) != len(x):
        return "R's model does not hold one for each row"
    what = f"its predictions for {len(x):,} training rows"
    if theirs.ndim == 2:
        ours = _predictions(fit, folds, class_probs=True).probabilities[0]
    else:  # kernlab stores the classes of its votes, not those of its probabilities.
        ours = _predictions(fit, folds, class_probs=False).predicted[0]
    order = stored_order(learner.method.name, folds.training()[1], n_classes)
    findings.compare(STAGE, what, ours[order], theirs, tolerance)
    return None


def _predictions(fit: FinalFit, folds: Folds, class_probs: bool) -> Predictions:
    learner = fit.learner
    settings = replace(learner.settings, class_probs=class_probs)
    if not learner.sampling:
        model = replace(fit.ours, settings=settings)
        return model.predict_table(fit.data.predictors)
    as_new = folds._replace(n_train=np.zeros_like(folds.n_train), n_held=folds.n_train)
    out = Predictions.blank(1, as_new.n_held, as_new.n_classes)
    learner.method.predict(fit.ours.state, as_new, settings, fit.ours.stream.resume(), out)
    return out


def _compare_parameters(fit: FinalFit, tolerance: float, findings: Findings) -> None:
    found = _parameters(fit.ours, fit.theirs)
    if found is None or not found[2].size:
        return
    what, ours, theirs = found
    if "pca" in fit.learner.steps:  # A component's sign depends on R's LAPACK.
        ours, theirs = abs(ours), abs(theirs)
    # knn's rows come from the object itself, so they can show a fault and confirm nothing.
    confirms = fit.learner.method.name != "knn"
    findings.compare(STAGE, f"its {what}", ours, theirs, tolerance, confirms=confirms)


def _parameters(model: FittedModel, theirs: Node) -> tuple[str, Floats, Floats] | None:
    name = model.method.name
    state = model.state
    if name in ("lm", "glm"):
        if theirs["terms"].attribute("intercept").scalar == 0 and theirs["contrasts"]:
            return None  # R then codes a factor by all its levels, which gives the same fit.
        ours = state["coefficients"]
        numbers = theirs["coefficients"].numbers
        if len(numbers) == len(ours):
            return "coefficients", ours, np.nan_to_num(numbers)
        # R leaves out the intercept if it has none, and the dummies of unused levels.
        return "coefficients", ours[ours != 0], numbers[np.nan_to_num(numbers) != 0]
    if name == "glmnet":
        return "coefficients", state["coefficients"], glmnet_coefficients(theirs)
    if name == "nnet":
        return "weights", state["weights"], theirs["wts"].numbers
    if name == "ranger":
        return "out-of-bag error", state["error"], theirs["prediction.error"].numbers
    if name == "rf":
        return "importance", state["gini"], theirs["importance"].numbers[-len(state["gini"]) :]
    if name == "treebag":
        sizes = [each["btree"]["frame"]["n"].numbers for each in theirs["mtrees"].parts]
        return "nodes' sizes", np.sort(state["sizes"]), np.sort(np.concatenate([[], *sizes]))
    if name == "knn":
        return "preprocessed rows", state["x"][:, : len(state["y"])], theirs["learn"]["X"].numbers
    return None
