"""A model that was read from a file."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from circumflex.data.ranges import Ranges
from circumflex.drawing.display import Display
from circumflex.errors import InputError
from circumflex.rcompat.stream import StreamState
from circumflex.storage.archive import read_archive
from circumflex.training.fitted import Fitted
from circumflex.training.model import FittedModel
from circumflex.training.model_format import FORMAT, model_from
from circumflex.training.provenance import Provenance


@dataclass(frozen=True, repr=False, eq=False)
class SavedModel(Fitted):
    """A final model with the table that it was chosen from, but without the resampled fits."""

    model: FittedModel
    start: StreamState
    results: pd.DataFrame
    best_tune: dict[str, Any]
    stored_provenance: Provenance | None
    description: tuple[str, ...] = ()
    ranges: Ranges = field(default_factory=dict)
    is_prespecified: bool = False

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, self.best_tune

    def provenance(self, with_data: bool) -> Provenance | None:
        kept = self.stored_provenance
        if with_data and not (kept and kept.rows):
            raise InputError("This model was saved without its data, so it has none to save.")
        return kept if with_data or kept is None else replace(kept, rows=None)

    def display(self) -> Display:
        return Display(f"Saved model: {self.description[0]}", self.description[1:], self.results)


def load(path: str | os.PathLike[str]) -> SavedModel:
    """Read a model that `.save` wrote, in this or any earlier release."""
    return read_archive(path, FORMAT, _saved_model)


def _saved_model(contents: dict[str, Any]) -> SavedModel:
    return SavedModel(
        model=model_from(contents["model"]),
        start=StreamState(**contents["start"]),
        results=pd.DataFrame(contents["results"]),
        best_tune=contents["best_tune"],
        stored_provenance=contents["provenance"] and Provenance(**contents["provenance"]),
        description=contents["description"],
        ranges={name: (low, high) for name, low, high in contents["ranges"]},
        is_prespecified=contents["is_prespecified"],
    )
