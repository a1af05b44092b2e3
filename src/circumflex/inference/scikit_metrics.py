"""Calling the functions of `sklearn.metrics` as each of them expects to be called.

They take probabilities in the sorted order of the labels, or one column for two classes, and count
the label 1 as positive. Given our event-first frame, several would silently give a wrong number.
"""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.labels import Label
from circumflex.data.outcome import Outcome
from circumflex.errors import InputError, listing

Reads = Literal["numbers", "classes", "probabilities"]

_OF_CLASSES = {
    "accuracy_score",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "balanced_accuracy_score",
    "cohen_kappa_score",
    "completeness_score",
    "f1_score",
    "fbeta_score",
    "fowlkes_mallows_score",
    "hamming_loss",
    "homogeneity_score",
    "jaccard_score",
    "matthews_corrcoef",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "precision_score",
    "rand_score",
    "recall_score",
    "v_measure_score",
    "zero_one_loss",
}
_OF_RANKED_CLASSES = {
    "coverage_error",
    "dcg_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "ndcg_score",
}
_NEEDING_EVERY_CLASS = {"average_precision_score", "roc_auc_score"}
_NEEDING_TWO_CLASSES = {"d2_brier_score", "d2_log_loss_score"}
_OF_PROBABILITIES = {
    "brier_score_loss",
    "log_loss",
    "top_k_accuracy_score",
    *_NEEDING_EVERY_CLASS,
    *_NEEDING_TWO_CLASSES,
    *_OF_RANKED_CLASSES,
}


@dataclass(frozen=True)
class ScikitMetric:
    """One of scikit-learn's metrics, with the options that `functools.partial` gave it."""

    function: Callable[..., float]
    options: dict[str, Any]
    reads: Reads

    @property
    def name(self) -> str:
        return self.function.__name__

    @functools.cached_property
    def parameters(self) -> set[str]:
        return set(inspect.signature(self.function).parameters)

    def value(self, outcome: Outcome, rows: Ints, guesses: Floats, **weights: Any) -> float:
        """For these held-out rows. `guesses` are predictions, or probabilities [row, class]."""
        observed = outcome.codes[rows]
        if self.reads == "numbers":
            return self._call(*_as_numbers(self.name, outcome, observed, guesses), **weights)
        order = self._class_order(outcome)
        truth = np.argsort(order)[observed]
        options = self._coded_options(outcome, order) | weights
        if self.reads == "classes":
            return self._call(truth, np.argsort(order)[guesses.astype(np.int64)], **options)
        if np.isnan(guesses).any() or len(np.unique(truth)) < self._fewest_classes(len(order)):
            return math.nan
        shares = guesses[:, order]
        if self.name in _OF_RANKED_CLASSES:
            return self._call(np.eye(len(order))[truth], shares, **options)
        return self._call(truth, shares[:, 1] if len(order) == 2 else shares, **options)

    def _call(self, observed: Any, guesses: Any, **options: Any) -> float:
        try:
            return self.function(observed, guesses, **(self.options | options))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"scikit-learn's {self.name} cannot score this outcome: {error} Set its options "
                "with functools.partial, or choose another metric."
            ) from None

    def _fewest_classes(self, n_classes: int) -> int:
        """How many classes a resample must hold out for the metric to be defined."""
        if self.name in _NEEDING_EVERY_CLASS:
            return n_classes
        return 2 if self.name in _NEEDING_TWO_CLASSES else 1

    def _class_order(self, outcome: Outcome) -> list[int]:
        """The class codes that scikit-learn will know as 0, 1 and so on."""
        levels = outcome.levels
        if len(levels) == 2 and self.name != "top_k_accuracy_score":  # That breaks ties by label.
            named = self.options.get("pos_label")
            positive = 0 if named is None else _code_of(named, levels, "pos_label")
            return [1 - positive, positive]
        return sorted(range(len(levels)), key=lambda k: (isinstance(levels[k], str), levels[k]))

    def _coded_options(self, outcome: Outcome, order: list[int]) -> dict[str, Any]:
        """The options that name classes, under the numbers that stand for those classes."""
        levels = outcome.levels
        named = self.options.get("labels")
        coded: dict[str, Any] = {}
        if "pos_label" in self.parameters and len(levels) == 2:
            coded["pos_label"] = 1
        if named is not None:
            coded["labels"] = [order.index(_code_of(each, levels, "labels")) for each in named]
        is_weighted_kappa = named is None and self.options.get("weights") is not None
        if is_weighted_kappa and len(levels) > 2 and _has_text(levels):
            raise InputError(
                "A weighted kappa depends on the order of the classes. List them in order: "
                "functools.partial(cohen_kappa_score, weights=..., labels=[...])."
            )
        if "labels" in self.parameters and (self.reads == "probabilities" or is_weighted_kappa):
            coded["labels"] = list(range(len(levels)))
        return coded


def _has_text(levels: tuple[Label, ...]) -> bool:
    return any(isinstance(level, str) for level in levels)


def _code_of(label: Any, levels: tuple[Label, ...], option: str) -> int:
    if label not in levels:
        raise InputError(f"{option} names {label!r}, but the classes are {listing(levels)}.")
    return levels.index(label)


def _as_numbers(name: str, outcome: Outcome, *values: Any) -> list[Floats]:
    """Measurements as they are, and classes as the numbers that label them."""
    if not outcome.levels:
        return list(values)
    if _has_text(outcome.levels):
        raise InputError(f"{name} compares numbers, and the classes are {listing(outcome.levels)}.")
    return [np.array(outcome.levels, np.float64)[codes.astype(np.int64)] for codes in values]


def recognise(function: Any) -> ScikitMetric | None:
    """What `function` is if it comes from `sklearn.metrics`, and None if it is the user's own."""
    options: dict[str, Any] = {}
    has_positional = False
    while isinstance(function, functools.partial):
        options = function.keywords | options
        has_positional = has_positional or bool(function.args)
        function = function.func
    module = getattr(function, "__module__", None) or ""
    if not module.startswith("sklearn.metrics"):
        return None
    if not inspect.isfunction(function) or has_positional:
        raise InputError(
            "A Metric takes a function of (observed, predicted), and no scorer or class. Pass the "
            "metric itself, such as sklearn.metrics.f1_score, and set its options by name with "
            "functools.partial."
        )
    if function.__name__ in _OF_CLASSES:
        return ScikitMetric(function, options, "classes")
    if function.__name__ in _OF_PROBABILITIES:
        return ScikitMetric(function, options, "probabilities")
    if module.endswith("._regression"):
        return ScikitMetric(function, options, "numbers")
    raise InputError(
        f"scikit-learn's {function.__name__} does not give one number from observed values and "
        "predicted values, classes or probabilities. Choose another metric, or call it from a "
        "function of your own."
    )
