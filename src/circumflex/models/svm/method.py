"""svmLinear, svmPoly, svmRadial and its variants: kernlab's ksvm as methods of train."""

import math
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats
from circumflex.errors import UndefinedError
from circumflex.models import coupling, kernels
from circumflex.models.contract import (
    Equation,
    Failure,
    Grid,
    Method,
    Parameter,
    Settings,
    State,
    UnfitError,
    against_first_class,
    crossed,
    fold_by_fold,
)
from circumflex.models.kernel_regression import as_regression
from circumflex.models.shown import shown
from circumflex.models.svm import classifier
from circumflex.models.svm.regression import epsilon_fitter
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps, powers

MOST_SIGMAS = 6


def _costs(length: int, random: bool, stream: RStream) -> Floats:
    return powers(
        2, stream.runif(length, -5, 10) if random else np.arange(-2, length - 2, dtype=float)
    )


def _radial_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    sigmas = kernels.sigma_candidates(folds, length, random, stream)
    return {"sigma": np.resize(sigmas, length), "C": _costs(length, random, stream)}


def _sigma_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        return _radial_grid(folds, length, random, stream)
    sigmas = even_steps(*kernels.sigest(folds, stream), min(length, MOST_SIGMAS))
    return crossed({"sigma": sigmas, "C": _costs(length, random, stream)})


def _polynomial_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        degrees = stream.sample(3, length, replace=True) + 1
        scales = powers(10, stream.runif(length, -5, math.log10(2)))
        return {"degree": degrees, "scale": scales, "C": _costs(length, random, stream)}
    degrees = np.arange(1, min(length, 3) + 1)
    scales = powers(10, np.arange(-3, length - 3, dtype=float))
    return crossed({"degree": degrees, "scale": scales, "C": _costs(length, random, stream)})


def _linear_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"C": _costs(length, random, stream) if random else np.ones(1)}


def _equation(state: State, n_classes: int) -> Equation:
    """With two classes, the decision value is turned into log odds by Platt's sigmoid."""
    if n_classes > 2:
        raise UndefinedError(
            "With more than two classes svmLinear has a machine for each pair, and so no one set "
            "of coefficients. Use 'multinom' or 'glmnet'."
        )
    weights = state["weights"][0]
    slopes = state["rows"][:, : len(weights)] @ weights / state["scales"]
    terms = np.append(state["offset"][0] - slopes @ state["centres"], slopes)
    if not n_classes:
        return Equation(terms[None])
    slope, shift = state["sigmoid"][0]
    log_odds = -slope * terms
    log_odds[0] -= shift
    return Equation(against_first_class(log_odds))


_RADIAL = Method(
    name="svmRadial",
    label="Support vector machine with a radial kernel",
    parameters=(Parameter("sigma"), Parameter("C")),
    grid=_radial_grid,
    simplest_first=(("C", True), ("sigma", False)),
    score=classifier.score,
    fit=classifier.fit,
    predict=classifier.predict,
    refuses=("missing",),
    fit_time=lambda n_train, n_held, n_columns, settings: 5.0 * n_train * (n_train + n_held),
    departures_in=coupling.departures,
    scales_columns=True,
    final_model=shown("kernlab.svm"),
    from_version_1=kernels.from_version_1,
)
_POLY = replace(
    _RADIAL,
    name="svmPoly",
    label="Support vector machine with a polynomial kernel",
    parameters=(Parameter("degree", int), Parameter("scale"), Parameter("C")),
    grid=_polynomial_grid,
    simplest_first=(("degree", True), ("C", True), ("scale", True)),
)
_LINEAR = replace(
    _RADIAL,
    name="svmLinear",
    label="Support vector machine with a linear kernel",
    parameters=(Parameter("C"),),
    grid=_linear_grid,
    equation=_equation,
    simplest_first=(("C", True),),
)


def _keeping_cost(method: Method) -> Method:
    def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        return method.fit(folds, candidate, settings, stream) | {"cost": candidate[-1:]}

    return replace(method, fit=fit)


def _estimating_sigma(radial: Method) -> Method:
    """svmRadialCost, in which each fit draws its own estimate of sigma."""

    def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        try:
            sigma = kernels.sigma_candidates(folds, 1, False, stream)
        except UndefinedError:
            raise UnfitError(Failure.NO_VARIATION) from None
        # The fit scales its rows in place, and a regression's outcome too.
        own = folds._replace(x=folds.x.copy(), y=folds.y.copy())
        return radial.fit(own, np.append(sigma, candidate), settings, stream)

    return replace(
        radial,
        name="svmRadialCost",
        parameters=(Parameter("C"),),
        grid=lambda folds, length, random, stream: {"C": _costs(length, random, stream)},
        simplest_first=(("C", True),),
        score=fold_by_fold(fit, radial.predict, draws=True),
        fit=fit,
        regression=radial.regression and _estimating_sigma(radial.regression),
    )


def _with_regression(method: Method, n_kernel_parameters: int) -> Method:
    regression = as_regression(method, n_kernel_parameters, epsilon_fitter)
    epsilon = Parameter("epsilon", low_allowed=True, default=0.1)
    regression = _keeping_cost(replace(regression, options=(epsilon,)))
    return replace(_keeping_cost(method), regression=regression)


LINEAR = _with_regression(_LINEAR, 0)
RADIAL = _with_regression(_RADIAL, 1)
POLY = _with_regression(_POLY, 2)
RADIAL_SIGMA = _with_regression(replace(_RADIAL, name="svmRadialSigma", grid=_sigma_grid), 1)
RADIAL_COST = _estimating_sigma(RADIAL)
