"""Which metrics a call reports, and which of them it tunes by."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.outcome import TASKS, Outcome, Task
from circumflex.errors import InputError, listing, one_of
from circumflex.inference import corrections, metrics
from circumflex.inference.corrections import Correction
from circumflex.inference.scikit_metrics import recognise
from circumflex.models.contract import Predictions
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.versions import Rules

_MINIMISED = ("RMSE", "MAE", "logLoss")
_RANKING = ("logLoss", "AUC", "prAUC")


@dataclass(frozen=True)
class Metric:
    """A metric of your own or of scikit-learn's, to report or to tune by.

    Parameters
    ----------
    name : str
        Its column in the results.
    function : callable
        `function(observed, predicted)` gives one number for a resample. A function of
        `sklearn.metrics`, or a `functools.partial` of one, is given what it expects, with the
        event as the positive class unless `pos_label` names the other.
    maximize : bool
        Whether higher is better. It has no default.
    probabilities : bool, default False
        Pass a frame of class probabilities, with the event first, in place of the predicted
        classes. scikit-learn's metrics of probabilities imply it.
    weighted : bool, default False
        Also pass the rows' case weights, as `sample_weight=`.

    Examples
    --------
    >>> from sklearn.metrics import log_loss
    >>> Metric("LogLoss", log_loss, maximize=False).probabilities
    True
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
        known = recognise(self.function)
        if known is None:
            return
        if self.probabilities and known.reads != "probabilities":
            raise InputError(
                f"{known.name} compares {known.reads}, not probabilities. Drop probabilities=True."
            )
        if self.weighted and "sample_weight" not in known.parameters:
            raise InputError(f"{known.name} takes no weights. Drop weighted=True.")
        object.__setattr__(self, "probabilities", known.reads == "probabilities")

    def compute(self, data: Dataset, rows: Ints, starts: Ints, predictions: Predictions) -> Floats:
        known = recognise(self.function)
        value = self._own_value if known is None else known.value
        guesses = predictions.probabilities if self.probabilities else predictions.predicted
        out = np.full((len(guesses), len(starts) - 1), np.nan)
        for resample, span in enumerate(map(slice, starts, starts[1:])):
            weights = None if data.weights is None else data.weights[rows[span]]
            more = {"sample_weight": weights} if self.weighted else {}
            for candidate, predicted in enumerate(predictions.predicted[:, span]):
                if len(predicted) and not np.isnan(predicted).any():
                    found = value(data.outcome, rows[span], guesses[candidate, span], **more)
                    out[candidate, resample] = self._one_number(found)
        return out[None]

    def _own_value(self, outcome: Outcome, rows: Ints, guesses: Floats, **weights: Any) -> float:
        observed = outcome.labels(outcome.codes[rows], rows)
        if self.probabilities:
            shares = pd.DataFrame(guesses, observed.index, list(outcome.levels))
            return self.function(observed, shares, **weights)
        return self.function(observed, outcome.labels(guesses, observed.index), **weights)

    def _one_number(self, value: float) -> float:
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
    correction: Correction | None = None


def summaries_for(task: Task, with_probabilities: bool) -> list[Summary]:
    """A metric belongs to the first of these that holds it."""
    if task == "regression":
        errors = "RMSE", "Rsquared", "MAE"
        return [Summary("defaultSummary", errors, metrics.errors, False, corrections.RSQUARED)]
    prefix = "Mean_" if task == "multi-class" else ""
    by_class = [prefix + name.replace(" ", "_") for name in metrics.BY_CLASS]
    counted = "Accuracy", "Kappa", *by_class
    multi_class = Summary("multiClassSummary", counted, metrics.multi_class_counts)
    if with_probabilities:
        multi_class = Summary(
            "multiClassSummary",
            (*_RANKING, *counted),
            metrics.multi_class,
            True,
            corrections.MEAN_PRECISION_RECALL_AREA,
        )
    two_class = [
        Summary("twoClassSummary", ("ROC", "Sens", "Spec"), metrics.two_class, True),
        Summary(
            "prSummary",
            ("AUC", "Precision", "Recall", "F"),
            metrics.precision_recall,
            True,
            corrections.PRECISION_RECALL_AREA,
        ),
    ]
    return [
        Summary("defaultSummary", ("Accuracy", "Kappa"), metrics.agreement),
        *(two_class if task == "two-class" else ()),
        Summary("mnLogLoss", ("logLoss",), metrics.log_loss, True),
        multi_class,
    ]


@dataclass(frozen=True)
class Scoring:
    metric: str
    summaries: tuple[Summary, ...]
    own: tuple[Metric, ...] = ()
    rules: Rules = field(default_factory=Rules, repr=False)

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

    @property
    def corrections(self) -> list[Correction]:
        """Those of the summaries' corrections that the rules leave switched on."""
        is_off = {
            Departure.PRECISION_RECALL: self.rules.precision_recall_skips_first_step,
            Departure.UNDEFINED_RSQUARED: self.rules.rsquared_is_always_computed,
        }
        possible = [summary.correction for summary in self.summaries if summary.correction]
        return [correction for correction in possible if not is_off[correction.departure]]

    def compute(
        self, data: Dataset, rows: Ints, starts: Ints, predictions: Predictions
    ) -> tuple[Floats, set[Departure]]:
        """[metric, candidate, resample], for held-out `rows` cut into resamples at `starts`.

        With it come the corrections that changed one of caret's values.
        """
        if self.rules.box_cox_leaves_gaps:
            rows, starts, predictions = _without_unpredicted(rows, starts, predictions)
        observed = data.outcome.numbers[rows]
        parts = [summary.compute(observed, starts, predictions) for summary in self.summaries]
        parts += [metric.compute(data, rows, starts, predictions) for metric in self.own]
        scores = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return self.corrected(scores, observed, starts, predictions)

    def corrected(
        self, scores: Floats, observed: Floats, starts: Ints, predictions: Predictions
    ) -> tuple[Floats, set[Departure]]:
        """caret's `scores`, put right in place, and the corrections that changed one."""
        departures = set()
        for correction in self.corrections:
            place = self.names.index(correction.metric)
            corrected = correction.apply(scores[place], observed, starts, predictions)
            if not np.array_equal(corrected, scores[place], equal_nan=True):
                departures.add(correction.departure)
            scores[place] = corrected
        return scores, departures


def _without_unpredicted(
    rows: Ints, starts: Ints, predictions: Predictions
) -> tuple[Ints, Ints, Predictions]:
    """caret's summaries skip a row that has no prediction, where others of its resample have."""
    is_predicted = ~np.isnan(predictions.predicted).all(axis=0)
    counts = np.diff(np.append(0, is_predicted.cumsum())[starts])
    is_kept = is_predicted | np.repeat(counts == 0, np.diff(starts))
    if is_kept.all():
        return rows, starts, predictions
    kept = predictions._replace(
        predicted=predictions.predicted.compress(is_kept, axis=1),
        probabilities=predictions.probabilities.compress(is_kept, axis=1),
    )
    return rows[is_kept], np.append(0, is_kept.cumsum())[starts], kept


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
    for known in filter(None, (recognise(metric.function) for metric in own)):
        if task == "regression" and known.reads == "classes":
            raise InputError(f"{known.name} compares classes, and a regression has none.")


def out_of_bag_scoring(metric: object, task: Task, as_any_values: bool = False) -> Scoring:
    """What randomForest reports of its own out-of-bag predictions.

    With `as_any_values`, a regression has the usual three metrics instead.
    """
    summary = (
        Summary("oob", ("RMSE", "Rsquared"), metrics.out_of_bag_errors)
        if task == "regression"
        else Summary("oob", ("Accuracy", "Kappa"), metrics.out_of_bag_agreement)
    )
    if task == "regression" and as_any_values:
        summary = Summary("oob", ("RMSE", "Rsquared", "MAE"), metrics.errors_where_predicted)
    wanted = summary.metrics[0] if metric is None else metric
    return Scoring(one_of(wanted, summary.metrics, "metric under 'oob':"), (summary,))


AREA_UNDER_ROC = read_scoring("ROC", "two-class")
