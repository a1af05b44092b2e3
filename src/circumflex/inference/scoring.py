"""Which metrics a call reports, and which of them it tunes by."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.outcome import TASKS, Task
from circumflex.errors import InputError, listing, one_of
from circumflex.inference import metrics
from circumflex.models.contract import Predictions

_MINIMISED = ("RMSE", "MAE", "logLoss")
_RANKING = ("logLoss", "AUC", "prAUC")


@dataclass(frozen=True)
class Metric:
    """A metric of your own: `function(observed, predicted)` gives one number for a resample.

    maximize: whether higher is better. It has no default.
    probabilities: pass a frame of class probabilities in place of the predicted classes.
    weighted: also pass the rows' case weights, as `sample_weight=`.
    """

    name: str
    function: Callable[..., float]
    _: KW_ONLY
    maximize: bool | None = None
    probabilities: bool = False
    weighted: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not callable(self.function):
            raise InputError("A Metric takes a name and a function of (observed, predicted).")
        if not isinstance(self.maximize, bool):
            raise InputError(
                f"Say which way {self.name!r} is better: maximize=True or maximize=False."
            )

    def compute(self, data: Dataset, rows: Ints, starts: Ints, predictions: Predictions) -> Floats:
        outcome, out = data.outcome, np.full((len(predictions.predicted), len(starts) - 1), np.nan)
        for resample, span in enumerate(map(slice, starts, starts[1:])):
            observed = outcome.labels(outcome.codes[rows[span]], rows[span])
            weights = None if data.weights is None else data.weights[rows[span]]
            more = {"sample_weight": weights} if self.weighted else {}
            for candidate, predicted in enumerate(predictions.predicted[:, span]):
                if len(predicted) and not np.isnan(predicted).any():
                    shares = predictions.probabilities[candidate, span]
                    guesses = (
                        pd.DataFrame(shares, observed.index, list(outcome.levels))
                        if self.probabilities
                        else outcome.labels(predicted, observed.index)
                    )
                    out[candidate, resample] = self._number(observed, guesses, **more)
        return out[None]

    def _number(self, *arguments: Any, **named: Any) -> float:
        value = self.function(*arguments, **named)
        if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
            raise InputError(f"The metric {self.name!r} must return one number, not {value!r}.")
        return value


class Summary(NamedTuple):
    name: str
    """caret's name of the function."""
    metrics: tuple[str, ...]
    compute: Callable[[Floats, Ints, Predictions], Floats]
    """(observed, where each resample starts, predictions) -> [metric, candidate, resample]"""
    needs_probabilities: bool = False


def summaries_for(task: Task, with_probabilities: bool) -> list[Summary]:
    """A metric belongs to the first of these that holds it."""
    if task == "regression":
        return [Summary("defaultSummary", ("RMSE", "Rsquared", "MAE"), metrics.errors)]
    prefix = "Mean_" * (task == "multi-class")
    by_class = [prefix + name.replace(" ", "_") for name in metrics.BY_CLASS]
    names = (*_RANKING * with_probabilities, "Accuracy", "Kappa", *by_class)
    compute = metrics.multi_class if with_probabilities else metrics.multi_class_counts
    two_class = [
        Summary("twoClassSummary", ("ROC", "Sens", "Spec"), metrics.two_class, True),
        Summary("prSummary", ("AUC", "Precision", "Recall", "F"), metrics.precision_recall, True),
    ]
    return [
        Summary("defaultSummary", ("Accuracy", "Kappa"), metrics.agreement),
        *(two_class if task == "two-class" else ()),
        Summary("mnLogLoss", ("logLoss",), metrics.log_loss, True),
        Summary("multiClassSummary", names, compute, with_probabilities),
    ]


@dataclass(frozen=True)
class Scoring:
    metric: str
    summaries: tuple[Summary, ...]
    own: tuple[Metric, ...] = ()

    @property
    def caret_names(self) -> list[str]:
        return [name for summary in self.summaries for name in summary.metrics]

    @property
    def names(self) -> list[str]:
        return [*self.caret_names, *(metric.name for metric in self.own)]

    @property
    def maximize(self) -> bool:
        declared = {metric.name: bool(metric.maximize) for metric in self.own}
        return declared.get(self.metric, self.metric not in _MINIMISED)

    @property
    def sign(self) -> int:
        return 1 if self.maximize else -1

    @property
    def needs_probabilities(self) -> bool:
        wanted = [summary.needs_probabilities for summary in self.summaries]
        return any(wanted) or any(metric.probabilities for metric in self.own)

    def compute(self, data: Dataset, rows: Ints, starts: Ints, predictions: Predictions) -> Floats:
        """[metric, candidate, resample], for held-out `rows` cut into resamples at `starts`."""
        observed = data.outcome.numbers[rows]
        parts = [summary.compute(observed, starts, predictions) for summary in self.summaries]
        parts += [metric.compute(data, rows, starts, predictions) for metric in self.own]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def read_scoring(
    metric: object, task: Task, summary_function: object = None, class_probs: bool = False
) -> Scoring:
    """A metric is looked for where it is asked for, and never swapped for another."""
    if callable(metric) or callable(summary_function):
        raise InputError(
            "Wrap your function, to say which way is better: "
            "Metric('name', function, maximize=True)."
        )
    known = summaries_for(task, class_probs or metric in _RANKING)
    is_list = isinstance(summary_function, Sequence) and not isinstance(summary_function, str)
    asked: Any = summary_function if is_list else [summary_function]
    asked = [each for each in asked if each is not None]
    own = tuple(dict.fromkeys(each for each in [*asked, metric] if isinstance(each, Metric)))
    by_name = {summary.name: summary for summary in known}
    named = [each for each in asked if not isinstance(each, Metric)]
    summaries = [by_name[one_of(name, by_name, f"{task} summary_function")] for name in named]
    wanted = metric.name if isinstance(metric, Metric) else metric
    if not summaries:
        holders = {name: each for each in reversed(known) for name in each.metrics}
        others = {
            name for kind in TASKS for each in summaries_for(kind, True) for name in each.metrics
        }
        if wanted in others - {*holders, *(each.name for each in own)}:
            raise InputError(
                f"Unknown metric {wanted!r} for a {task} outcome. Choose from "
                f"{listing(holders, 30)}."
            )
        if wanted is None or wanted in [each.name for each in own]:
            summaries = known[:1]
        else:
            everything = [name for each in summaries_for(task, True) for name in each.metrics]
            summaries = [holders[one_of(wanted, dict.fromkeys(everything), "metric")]]
    names = Scoring("", tuple(summaries), own).names
    _require_sound(names, own, task)
    if wanted is None:
        usual = known[0].metrics[0]
        wanted = own[0].name if own and not named else usual if usual in names else names[0]
    return Scoring(one_of(wanted, names, "metric of this summary:"), tuple(summaries), own)


def _require_sound(names: list[str], own: Sequence[Metric], task: Task) -> None:
    repeated = [name for name in names if names.count(name) > 1 or f"{name}SD" in names]
    if repeated:
        raise InputError(f"Two metrics would fill the column {repeated[0]!r}. Drop or rename one.")
    if task == "regression" and any(metric.probabilities for metric in own):
        raise InputError("A regression has no probabilities to give to a Metric.")


def out_of_bag_scoring(metric: object, task: Task) -> Scoring:
    """What randomForest reports of its own out-of-bag predictions."""
    summary = (
        Summary("oob", ("RMSE", "Rsquared"), metrics.out_of_bag_errors)
        if task == "regression"
        else Summary("oob", ("Accuracy", "Kappa"), metrics.out_of_bag_agreement)
    )
    wanted = summary.metrics[0] if metric is None else metric
    return Scoring(one_of(wanted, summary.metrics, "metric under 'oob':"), (summary,))


AREA_UNDER_ROC = read_scoring("ROC", "two-class")
