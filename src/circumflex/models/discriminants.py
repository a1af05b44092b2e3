"""lda, lda2 and qda, with the rules by which MASS drops directions and refuses data."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.models.classes import report_shares, softmax
from circumflex.models.contract import (
    CLASSES,
    Equation,
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    fold_by_fold,
    only_one_fit,
)
from circumflex.models.options import by_class
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

COLLINEAR = 1e-7


def _triangle(x: Floats) -> Floats:
    """R of the QR decomposition of the rows in [column, row]."""
    reduced: Floats = lapack.dgeqrf(x.T, overwrite_a=True)[0]
    return np.triu(reduced[: len(x)])


def _inverse(triangle: Floats) -> Floats:
    return np.asarray(lapack.dtrtri(triangle)[0])


def _sphering(within: Floats, tolerance: float) -> Floats:
    """[column, direction]: makes rows uncorrelated, without the directions that hardly vary."""
    triangle = _triangle(within)
    if len(triangle) == len(within) and triangle.diagonal().all():
        inverse = _inverse(triangle)
        if np.linalg.norm(inverse) * tolerance < 1:  # Then no singular value can be that small.
            return inverse
    _, sizes, axes = np.linalg.svd(triangle, full_matrices=False)
    return np.asarray(axes[sizes > tolerance].T / sizes[sizes > tolerance])


def _class_means(x: Floats, y: Floats) -> tuple[Ints, Floats, Floats]:
    """The classes that occur, their members as [class, row], and their means as [column, class]."""
    classes = np.flatnonzero(np.bincount(y.astype(np.int64)))
    if len(classes) < 2:
        raise UnfitError(Failure.ONE_CLASS)
    members = (y == classes[:, None]).astype(np.float64)
    return classes, members, x @ members.T / members.sum(axis=1)


def _read_prior(option: Parameter, given: Any, data: Dataset) -> tuple[float, ...]:
    prior = by_class(option, given, data)
    if round(sum(prior), 5) != 1:
        raise InputError(f"prior must sum to 1, and {list(prior)} sums to {sum(prior):g}.")
    return prior


def _priors(classes: Ints, members: Floats, settings: Settings) -> Floats:
    """Those that were given, or else the classes' shares of the rows."""
    given = settings.options.get("prior")
    return np.asarray(members.mean(axis=1) if given is None else np.array(given)[classes])


def _fit_linear(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (x, y), tolerance = folds.training(), settings.options["tol"]
    classes, members, means = _class_means(x, y)
    within, priors = x - means @ members, _priors(classes, members, settings)
    spreads = np.sqrt(np.einsum("ij,ij->i", within, within) / (len(y) - 1))[:, None]
    if not spreads.min() >= tolerance:
        raise UnfitError(Failure.CONSTANT_IN_CLASSES, column=int(spreads.argmin()))
    within /= spreads * math.sqrt(len(y) - len(classes))
    scaling, centre = _sphering(within, tolerance) / spreads, means @ priors
    places = (means.T - centre) @ scaling
    _, sizes, axes = np.linalg.svd(np.sqrt(priors)[:, None] * places, full_matrices=False)
    axes = axes[sizes > tolerance * sizes[0]].T
    if not axes.size:
        raise UnfitError(Failure.NO_VARIATION)
    used = axes[:, : int(candidate[0])] if len(candidate) else axes
    places = places @ used
    return {
        "classes": classes,
        "centre": centre,
        "slopes": scaling @ used @ places.T,
        "intercepts": np.log(priors) - 0.5 * (places**2).sum(axis=1),
        "prior": priors,
        "counts": members.sum(axis=1).astype(np.int64),
        "means": means.T,
        "scaling": scaling @ axes,
        "svd": sizes[: axes.shape[1]] * math.sqrt(len(y) / (len(classes) - 1)),
    }


def _predict_linear(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    scores = (folds.held_out().T - state["centre"]) @ state["slopes"] + state["intercepts"]
    report_shares(softmax(scores), state["classes"], stream.state, out)


def _equation(state: State, n_classes: int) -> Equation:
    intercepts = state["intercepts"] - state["centre"] @ state["slopes"]
    return Equation(np.column_stack([intercepts, state["slopes"].T]))


def _fit_quadratic(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    x, y = folds.training()
    classes, members, means = _class_means(x, y)
    if len(classes) < folds.n_classes:
        raise UnfitError(Failure.ONE_CLASS)
    scalings = []
    for level in classes:
        within = x[:, y == level] - means[:, level, None]
        if within.shape[1] <= len(x):
            raise UnfitError(Failure.SINGULAR_CLASS)
        lengths = np.sqrt(np.einsum("ij,ij->i", within, within))
        is_constant = np.ptp(within, axis=1) == 0
        triangle = _triangle(within)
        is_redundant = is_constant | ~(abs(triangle.diagonal()) >= COLLINEAR * lengths)
        if is_redundant.any():
            raise UnfitError(Failure.SINGULAR_CLASS, column=int(is_redundant.argmax()))
        scalings.append(_inverse(triangle) * math.sqrt(within.shape[1] - 1))
    volumes = np.log(abs(np.diagonal(scalings, axis1=1, axis2=2))).sum(axis=1)
    priors = _priors(classes, members, settings)
    return {
        "means": means.T,
        "scalings": np.array(scalings),
        "intercepts": np.log(priors) + volumes,
        "prior": priors,
        "counts": members.sum(axis=1).astype(np.int64),
    }


def _predict_quadratic(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    gaps = (folds.held_out().T - state["means"][:, None]) @ state["scalings"]
    scores = state["intercepts"] - 0.5 * (gaps**2).sum(axis=2).T
    report_shares(softmax(scores), np.arange(folds.n_classes), stream.state, out)


def _fit_time(n_train: int, n_held: int, n_columns: int, settings: Settings) -> float:
    return 1e5 + n_train * n_columns**2 / 4


def _dimensions(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"dimen": np.arange(min(folds.n_columns[0], folds.n_classes - 1)) + 1}


_PRIOR = Parameter("prior", high=1, read=_read_prior)
LDA = Method(
    name="lda",
    label="Linear discriminant analysis",
    score=fold_by_fold(_fit_linear, _predict_linear, draws=True),
    fit=_fit_linear,
    predict=_predict_linear,
    fit_time=_fit_time,
    outcomes=CLASSES,
    draws_in_any_prediction=True,
    equation=_equation,
    final_model=shown("classifiers.lda"),
    options=(Parameter("tol", default=1e-4), _PRIOR),
)
LDA2 = replace(
    LDA,
    name="lda2",
    parameters=(Parameter("dimen", int),),
    grid=_dimensions,
    simplest_first=(("dimen", True),),
    fit_numbers=only_one_fit,
)
QDA = Method(
    name="qda",
    label="Quadratic discriminant analysis",
    score=fold_by_fold(_fit_quadratic, _predict_quadratic, draws=True),
    fit=_fit_quadratic,
    predict=_predict_quadratic,
    fit_time=_fit_time,
    outcomes=CLASSES,
    draws_in_any_prediction=True,
    final_model=shown("classifiers.qda"),
    options=(_PRIOR,),
)
