"""caret's varImp."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Outcome
from circumflex.data.table import Table
from circumflex.display import Display, Displayed
from circumflex.errors import InputError
from circumflex.inference.filters import filter_importance
from circumflex.models.encoding import coded_columns, encode
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.versions import Rules
from circumflex.training.learner import FittedModel
from circumflex.training.result import TrainResult

_ROWS_SHOWN = 20


class Measured(NamedTuple):
    values: Floats
    """[column, measure]"""
    names: list[str]
    origins: Ints
    """For each column, the predictor that it codes, or -1 for a principal component."""
    by_class: bool
    departures: tuple[Departure, ...] = ()


def measure(model: FittedModel, data: Dataset, use_model: bool = True) -> Measured:
    """The model's own measure if it has one, and otherwise each predictor's on its own."""
    method, table = model.learner.method, data.predictors.select(model.predictors)
    own = method.importance(model.state) if method.importance and use_model else None
    if own is None and data.formula is not None and table.names == data.predictors.names:
        table = data.variables
    coded = table
    origins: Ints = np.arange(len(table.columns))
    takes_dummies = ("dummies",) if own is None else ("dummies", "own dummies", "all dummies")
    if method.factors in takes_dummies and data.formula is None:
        coded, origins = coded_columns(table, method)
    if own is None:
        return measure_alone(coded, origins, data.outcome, model.learner.rules)
    sources = model.surviving_columns(encode(table, method))
    names = [coded.names[source] if source >= 0 else f"PC{-source}" for source in sources]
    origins = np.where(sources < 0, -1, origins[np.maximum(sources, 0)])
    return Measured(own.values, names, origins, own.by_class)


def measure_alone(table: Table, origins: Ints, outcome: Outcome, rules: Rules) -> Measured:
    """caret's `filterVarImp`: each column on its own, without a model."""
    values = filter_importance(table.values, outcome, rules.class_pairs_are_mixed_up)
    departures: tuple[Departure, ...] = ()
    if len(outcome.levels) > 3:
        of_caret = filter_importance(table.values, outcome, mixes_up_pairs=True)
        if not np.array_equal(values, of_caret, equal_nan=True):
            departures = (Departure.CLASS_PAIRS,)
    return Measured(values, table.names, origins, bool(outcome.levels), departures)


@dataclass(frozen=True, repr=False, eq=False)
class VarImp(Displayed):
    importance: pd.DataFrame
    """A row per column of the model, and the column `Overall` or one for each class."""
    scaled: bool
    use_model: bool
    departures: tuple[Departure, ...]
    source: Any

    @property
    def ranked(self) -> pd.DataFrame:
        """The most important first."""
        order = np.argsort(-self.importance.max(axis=1).to_numpy(), kind="stable")
        return self.importance.iloc[order]

    def plot(self, top: int = _ROWS_SHOWN) -> Any:
        """The `top` columns, as a matplotlib figure."""
        from circumflex.report import charts

        return charts.shown(charts.importance, self.ranked.head(top))

    def display(self) -> Display:
        n_columns = len(self.importance)
        facts = []
        if n_columns > _ROWS_SHOWN:
            facts.append(f"The first {_ROWS_SHOWN} of {n_columns:,} columns:")
        title = "Variable importance, from 0 to 100" if self.scaled else "Variable importance"
        table = self.ranked.head(_ROWS_SHOWN).rename_axis("").reset_index()
        return Display(title, facts, table, self.departures)


def var_imp(fit: Any, scale: bool | None = None, use_model: bool = True) -> VarImp:
    """The importance of a train result's columns, or of the variables that an rfe kept.

    scale: shift and stretch a train result's values to run from 0 to 100, which is the default.
    use_model: False scores each predictor on its own, as for methods without a measure.
    """
    departures: tuple[Departure, ...] = ()
    if isinstance(fit, TrainResult):
        found = measure(fit.model, fit.data, use_model)
        columns = list(fit.outcome.levels) if found.by_class else ["Overall"]
        table, departures = pd.DataFrame(found.values, found.names, columns), found.departures
    elif hasattr(fit, "importance_at_best_size"):
        table = fit.importance_at_best_size()
    else:
        raise InputError(f"var_imp needs a result of train or rfe, not a {type(fit).__name__}.")
    scaled = isinstance(fit, TrainResult) if scale is None else scale
    if scaled:
        values = table.to_numpy() - np.nanmin(table.to_numpy())
        with np.errstate(invalid="ignore"):
            table = pd.DataFrame(values / np.nanmax(values) * 100, table.index, table.columns)
    return VarImp(table, scaled, use_model, departures, fit)
