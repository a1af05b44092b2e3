"""svmLinear, svmPoly and svmRadial: kernlab's ksvm as methods of train."""

import math
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats
from circumflex.models import coupling, kernels
from circumflex.models.contract import Grid, Method, Parameter, crossed
from circumflex.models.kernel_regression import as_regression
from circumflex.models.svm import classifier
from circumflex.models.svm.regression import epsilon_fitter
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import powers


def _costs(length: int, random: bool, stream: RStream) -> Floats:
    return powers(
        2, stream.runif(length, -5, 10) if random else np.arange(-2, length - 2, dtype=float)
    )


def _radial_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    sigmas = kernels.sigma_candidates(folds, length, random, stream)
    return {"sigma": np.resize(sigmas, length), "C": _costs(length, random, stream)}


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


_RADIAL = Method(
    name="svmRadial",
    label="Support vector machine with a radial kernel",
    parameters=(Parameter("sigma"), Parameter("C")),
    grid=_radial_grid,
    simplest_first=(("C", True), ("sigma", False)),
    score=classifier.score,
    fit=classifier.fit,
    predict=classifier.predict,
    fit_time=lambda n_train, n_held, n_columns, settings: 5.0 * n_train * (n_train + n_held),
    departures_in=coupling.departures,
    scales_columns=True,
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
    simplest_first=(("C", True),),
)


def _with_regression(method: Method, n_kernel_parameters: int) -> Method:
    regression = as_regression(method, n_kernel_parameters, epsilon_fitter)
    epsilon = Parameter("epsilon", low_allowed=True, default=0.1)
    return replace(method, regression=replace(regression, options=(epsilon,)))


LINEAR = _with_regression(_LINEAR, 0)
RADIAL = _with_regression(_RADIAL, 1)
POLY = _with_regression(_POLY, 2)
