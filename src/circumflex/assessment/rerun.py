"""Run the call of a saved model again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.models.external import ExternalMethod
from circumflex.running.runner import Runner
from circumflex.selection.rfe import Rfe, RfeControl
from circumflex.selection.sbf import Sbf, SbfControl
from circumflex.training.call import TrainControl
from circumflex.training.provenance import Provenance
from circumflex.training.request import Train
from circumflex.training.resampled import ResampledFit
from circumflex.training.saved import SavedModel

_CALLS = {kind.__name__: kind for kind in (Train, TrainControl, Rfe, RfeControl, Sbf, SbfControl)}


def stored_provenance(saved: SavedModel) -> Provenance:
    if saved.stored_provenance is None:
        raise InputError(
            "This file does not hold its call: it is a study's model, or in format version 1. "
            "Check the study's folder, or train and save the model again."
        )
    return saved.stored_provenance


def training_data(saved: SavedModel, table: pd.DataFrame | None) -> Dataset:
    """From its training table, or else the data that were saved with it."""
    return stored_provenance(saved).data(saved.model, table)


def stored_call(saved: SavedModel) -> Any:
    """The request of train, rfe or sbf that made the model."""
    provenance = stored_provenance(saved)
    if provenance.call is None:
        raise InputError(
            "This model's call has a metric or an estimator of your own, which a file cannot "
            "hold. Pass the result to rbridge.check in Python."
        )
    call, method = _rebuilt(provenance.call), saved.model.method
    return replace(call, method=method.source) if isinstance(method, ExternalMethod) else call


def run_again(saved: SavedModel, data: Dataset, runner: Runner) -> ResampledFit:
    call = stored_call(saved)
    result: ResampledFit = call.run(data, saved.start.resume(), saved.model.as_in, runner)
    return result


def _rebuilt(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    given = {key: _rebuilt(item) for key, item in value.items() if key != "$call"}
    return _CALLS[value["$call"]](**given) if "$call" in value else given
