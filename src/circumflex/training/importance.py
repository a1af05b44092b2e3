"""How much each column of a fitted model matters, as caret measures it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.design import expand
from circumflex.data.outcome import Outcome
from circumflex.data.table import Table
from circumflex.inference.filters import filter_importance
from circumflex.models.external import ExternalMethod, column_of_term
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.versions import Rules, rules_for
from circumflex.training.model import FittedModel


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
    method = model.method
    if use_model and isinstance(method, ExternalMethod) and method.named_importance:
        return _of_terms(method.named_importance(model.state), model)
    own = method.importance(model.state) if method.importance and use_model else None
    if own is not None:
        design = model.pipeline.columns_after()
        return Measured(own.values, design.names, design.origins, own.by_class)
    table = data.predictors.select(model.predictors)
    origins: Ints = np.arange(len(table.columns))
    if data.formula is not None and table.names == data.predictors.names:
        table = data.variables
        origins = np.arange(len(data.variables.columns))
    elif data.formula is None and method.coding == "dummies":
        table, origins = expand(table)
    return measure_alone(table, origins, data.outcome, rules_for(model.as_in))


def _of_terms(table: pd.DataFrame, model: FittedModel) -> Measured:
    design, terms = model.pipeline.columns_after(), table.index.tolist()
    columns = [column_of_term(term, design.names) for term in terms]
    origins = np.append(design.origins, -1)[columns]
    return Measured(table.to_numpy(np.float64), terms, origins, "Overall" not in table)


def measure_alone(table: Table, origins: Ints, outcome: Outcome, rules: Rules) -> Measured:
    """caret's `filterVarImp`: each column on its own, without a model."""
    values = filter_importance(table.values, outcome, rules.class_pairs_are_mixed_up)
    departures: tuple[Departure, ...] = ()
    if len(outcome.levels) > 3:
        of_caret = filter_importance(table.values, outcome, mixes_up_pairs=True)
        if not np.array_equal(values, of_caret, equal_nan=True):
            departures = (Departure.CLASS_PAIRS,)
    return Measured(values, table.names, origins, bool(outcome.levels), departures)
