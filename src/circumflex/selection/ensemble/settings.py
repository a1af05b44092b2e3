"""The settings of the ensemble. The defaults are the paper's and, where it is silent, ours."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from circumflex.arrays import Floats
from circumflex.errors import InputError, listing, one_of, whole_number
from circumflex.models.parameters import read_grid
from circumflex.models.registry import find_method
from circumflex.selection.rankers.registry import PAPERS_SIX, Ranker, ranker_name, read_rankers
from circumflex.types import Option

PER_FEATURE = "1/k"
UNTUNED: dict[str, dict[str, Any]] = {
    "naive_bayes": {"laplace": 0, "usekernel": False, "adjust": 1},
    "rpart": {"cp": 0.01},
    "svmRadial": {"sigma": PER_FEATURE, "C": 1},
    "svmPoly": {"degree": 3, "scale": PER_FEATURE, "C": 1},
    "glm": {},
}
AGGREGATORS: dict[str, Callable[[Floats, Floats], Any]] = {
    "mean": lambda positions, weights: positions.mean(axis=0),
    "median": lambda positions, weights: np.median(positions, axis=0),
    "max": lambda positions, weights: positions.max(axis=0),
    "weighted": lambda positions, weights: np.average(positions, axis=0, weights=weights),
}
COMBINERS: dict[str, Callable[[Any, Any], Any]] = {
    "min": np.minimum,
    "mean": lambda sensitivity, specificity: (sensitivity + specificity) / 2,
    "sensitivity": lambda sensitivity, specificity: sensitivity,
    "specificity": lambda sensitivity, specificity: specificity,
}


@dataclass(frozen=True)
class Ensemble:
    """The settings of `ensemble_select`. The defaults are those of Pereira et al. 2018.

    Parameters
    ----------
    rankers : list or dict, optional
        The rankers' names, your own functions, or a dict of either. By default the paper's six.
    raw : bool, default False
        Rank the values as they are, as the paper did, so that units matter.
    aggregate : {"mean", "median", "max", "weighted"}, default "mean"
        How a feature's positions are combined over the rankers. "max" takes its worst.
    weights : dict, optional
        Each ranker's weight under "weighted". Those not named count 1.
    classifiers : list of str, optional
        The classifiers to compare, by default all the paper's.
    parameters : dict, optional
        By classifier, values that replace the defaults. "1/k" is one over the subset's size.
    sizes : list of int, optional
        The numbers of features to try, by default every number below that of all the features.
    folds : int, default 5
        The number of folds.
    repeats : int, default 10
        The number of rounds of cross-validation.
    alpha : float, default 0.5
        The weight of the AUC in performance, which is alpha AUC + gamma f(sensitivity,
        specificity).
    gamma : float, default 0.5
        The weight of the second term.
    f : {"min", "mean", "sensitivity", "specificity"}, default "min"
        How that term combines sensitivity and specificity.
    beta : float, default 10
        The weight of performance against stability in the robustness-performance trade-off (RPT).
    betas : list of float, default (0.1, 1, 10)
        Other values of `beta` to report.
    choose : {"rpt", "mean_size"}, default "rpt"
        "rpt" takes the best classifier and size; "mean_size" the mean of the classifiers' sizes.
    max_missing : float, default 0.2
        A feature with a larger share missing is dropped.
    smote_above : float, default 0.7
        The share of the larger class above which SMOTE is used; 1 turns it off.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.Ensemble(classifiers=["glm"], repeats=2).folds
    5
    """

    rankers: Ranker | Sequence[Ranker] | Mapping[str, Ranker] = PAPERS_SIX
    raw: bool = False
    aggregate: Literal["mean", "median", "max", "weighted"] = "mean"
    weights: Mapping[str, float] = field(default_factory=dict)
    classifiers: Sequence[str] = tuple(UNTUNED)
    parameters: Mapping[str, Mapping[str, Option]] = field(default_factory=dict)
    sizes: Sequence[int] = ()
    folds: int = 5
    repeats: int = 10
    alpha: float = 0.5
    gamma: float = 0.5
    f: Literal["min", "mean", "sensitivity", "specificity"] = "min"
    beta: float = 10
    betas: Sequence[float] = (0.1, 1, 10)
    choose: Literal["rpt", "mean_size"] = "rpt"
    max_missing: float = 0.2
    smote_above: float = 0.7

    def __post_init__(self) -> None:
        given = (self.classifiers,) if isinstance(self.classifiers, str) else self.classifiers
        object.__setattr__(self, "classifiers", tuple(dict.fromkeys(given)))
        object.__setattr__(
            self, "sizes", tuple(sorted({whole_number(size, "A size") for size in self.sizes}))
        )
        object.__setattr__(self, "betas", tuple(sorted({*self.betas, self.beta})))
        for name, valid in (
            ("aggregate", AGGREGATORS),
            ("f", COMBINERS),
            ("choose", ("rpt", "mean_size")),
        ):
            one_of(getattr(self, name), valid, name)
        whole_number(self.folds, "folds", 2, 100)
        whole_number(self.repeats, "repeats", 1, 1000)
        if not (min(self.alpha, self.gamma) >= 0 and 0 < self.alpha + self.gamma <= 1 + 1e-12):
            raise InputError("alpha and gamma must not be negative, and must add up to at most 1.")
        if not all(0 < beta < math.inf for beta in self.betas):
            raise InputError(f"Every beta must be above 0, not {self.betas}.")
        if not (0 <= self.max_missing <= 1 and 0.5 <= self.smote_above <= 1):
            raise InputError(
                "max_missing is a share from 0 to 1, and smote_above one from 0.5 to 1."
            )
        if bool(self.weights) != (self.aggregate == "weighted"):
            raise InputError("aggregate='weighted' and weights go together: give both or neither.")
        if self.ranker_weights.min() < 0 or not self.ranker_weights.sum() > 0:
            raise InputError("weights must not be negative, and one at least must be positive.")
        if not self.classifiers:
            raise InputError(
                f"classifiers must name one method at least, such as {listing(UNTUNED)}."
            )
        for name in self.parameters:
            one_of(name, self.classifiers, "classifier in parameters:")
        for name in self.classifiers:
            self.candidate(name, 1)

    @property
    def ranker_weights(self) -> Floats:
        weights = dict.fromkeys(read_rankers(self.rankers), 1.0)
        for name, weight in self.weights.items():
            weights[
                one_of(
                    name if name in weights else ranker_name(name), weights, "ranker in weights:"
                )
            ] = weight
        return np.array(list(weights.values()), float)

    def parameters_of(self, classifier: str) -> dict[str, Any]:
        return {**UNTUNED.get(classifier, {}), **self.parameters.get(classifier, {})}

    def candidate(self, classifier: str, size: int) -> Floats:
        method = find_method(classifier)
        values = {
            name: 1 / size if value == PER_FEATURE else value
            for name, value in self.parameters_of(classifier).items()
        }
        if method.parameters and not values:
            raise InputError(
                f"Classifiers are not tuned here, so give {classifier}'s values in parameters."
            )
        return np.array(read_grid(values, method).iloc[0], np.float64)

    def performance(self, auc: Any, sensitivity: Any, specificity: Any) -> Any:
        return self.alpha * auc + self.gamma * COMBINERS[self.f](sensitivity, specificity)
