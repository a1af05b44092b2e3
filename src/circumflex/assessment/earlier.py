"""Models saved in format 2, some of whose numbers a fix has moved since.

Such a model is run twice: by the rules that it was trained under, to confirm what its file holds,
and by today's, for R to check.
"""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.assessment.rerun import stored_call
from circumflex.data.dataset import Dataset
from circumflex.data.formula import parse_formula
from circumflex.data.table import logical_columns, read_predictors
from circumflex.models.parameters import candidate_table, in_ascending_order
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples, RowLists
from circumflex.running.runner import Runner
from circumflex.training.request import Train
from circumflex.training.resampled import ResampledFit
from circumflex.training.saved import SavedModel
from circumflex.training.tuning import TrainResult, run_train

_CORRECTED_METRICS = {
    Departure.PRECISION_RECALL: "the area under the precision-recall curve starts at recall 0",
    Departure.UNDEFINED_RSQUARED: "Rsquared is undefined for two rows or constant values",
}


def read_anew(data: Dataset, table: pd.DataFrame | None) -> Dataset:
    """The training data as train reads them today. Only their table tells logicals from numbers."""
    if data.given is None:
        return data
    frame = data.given.frame
    if table is not None:
        logicals = [
            name for name in logical_columns(table) if name in frame.select_dtypes("number")
        ]
        frame = frame.astype(dict.fromkeys(logicals, "boolean"))
    given = replace(data.given, frame=frame)
    if data.formula is None:
        return replace(data, variables=read_predictors(frame, logicals=True), given=given)
    formula = parse_formula(data.formula.text, frame.columns.tolist())
    variables = formula.read_variables(frame)
    return replace(data, variables=variables, formula=formula.trained_on(frame), given=given)


def fixes_that_apply(data: Dataset, today: ResampledFit) -> list[str]:
    """In words. `data` are read as they were at the time."""
    fixes = [words for each, words in _CORRECTED_METRICS.items() if each in today.departures]
    if any(column.logical for column in today.data.variables.columns):
        fixes.append("logical columns are coded as in R")
    elif not np.array_equal(data.predictors.values, today.data.predictors.values, equal_nan=True):
        fixes.append("a formula's terms are ordered, coded and rounded as in R")
    if _samples_pairs(today.call):
        fixes.append("max_pairs draws an even sample of the pairs")
    if today.model.method.name == "rpart":
        fixes.append("rpart's grid and tied probabilities are R's")
    return fixes


def run_as_trained(
    saved: SavedModel, data: Dataset, today: ResampledFit, runner: Runner
) -> ResampledFit:
    call = _with_simple_samples(stored_call(saved))
    stream = saved.start.resume()
    as_in = saved.model.as_in
    if not isinstance(call, Train):
        if as_in is None and _CORRECTED_METRICS.keys() & set(today.departures):
            as_in = "caret-7.0"
        selected: ResampledFit = call.run(data, stream, as_in, runner)
        return selected
    is_tree = call.method == "rpart" and len(saved.results) > 0
    if is_tree and call.tune_grid is None and np.isnan(data.predictors.values).any():
        call = replace(call, tune_grid=saved.results[["cp"]])  # It came from imputed rows.
    checked = call.call_for(data, stream.rounding, as_in)
    scoring = replace(checked.scoring, rules=rules_for("caret-7.0"))
    fit = run_train(replace(checked, scoring=scoring), data, stream, runner)
    return _with_exact_ties(fit) if is_tree else fit


def _with_exact_ties(fit: TrainResult) -> TrainResult:
    """Leaves with equal shares of the classes tied, where R's differ in the last bit."""
    predictions = fit.evaluation.predictions
    method = fit.model.method
    rounded = predictions._replace(probabilities=predictions.probabilities.round(13))
    metrics = replace(fit.evaluation, predictions=rounded).table()
    table = pd.concat([candidate_table(method, fit.plan.grid), metrics], axis=1)
    return replace(fit, results=in_ascending_order(table, method).reset_index(drop=True))


def _parts(call: Any) -> dict[str, Any]:
    """What a call holds that can be, or can hold, a control."""
    if isinstance(call, dict):
        return call
    return (
        {each.name: getattr(call, each.name) for each in fields(call)} if is_dataclass(call) else {}
    )


def _samples_pairs(call: Any) -> bool:
    if isinstance(call, Resampling):
        return call.max_pairs is not None
    return any(map(_samples_pairs, _parts(call).values()))


def _with_simple_samples(call: Any) -> Any:
    """The call, with each control drawing its pairs as a simple random sample."""
    if not _samples_pairs(call):
        return call
    parts = {name: _with_simple_samples(part) for name, part in _parts(call).items()}
    if isinstance(call, Resampling):
        return type(type(call).__name__, (_SimpleSample, type(call)), {})(**parts)
    return parts if isinstance(call, dict) else replace(call, **parts)


class _SimpleSample(Resampling):
    def split(self, data: Dataset, stream: RStream) -> Resamples:
        is_event = data.outcome.is_event
        events, others = np.flatnonzero(is_event), np.flatnonzero(~is_event)
        if self.max_pairs is None or self.max_pairs >= len(events) * len(others):
            return super().split(data, stream)
        chosen = np.sort(stream.sample(len(events) * len(others), self.max_pairs))
        pairs = np.column_stack([events[chosen // len(others)], others[chosen % len(others)]])
        training = None
        if data.groups is not None:
            groups = data.groups
            training = RowLists.pack([np.flatnonzero(~np.isin(groups, groups[p])) for p in pairs])
        return Resamples(data.n_rows, RowLists.of_matrix(pairs), training, prefix="Pair")
