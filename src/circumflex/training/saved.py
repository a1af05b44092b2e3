"""A model that was read from a file."""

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
from circumflex.training.model_format import FORMAT, HoldsCodeError, Reviver, model_from
from circumflex.training.provenance import Provenance
from circumflex.types import Option, PathLike


@dataclass(frozen=True, repr=False, eq=False)
class SavedModel(Fitted):
    """A final model with the table that it was chosen from, but without the resampled fits.

    `load` returns one.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(pathlib.Path(folder, "model.cfx"))
    ...     cx.load(pathlib.Path(folder, "model.cfx")).event
    'Impaired'
    """

    model: FittedModel
    start: StreamState
    results: pd.DataFrame
    """A row per candidate, with its resampled metrics."""
    best_tune: dict[str, Option]
    """The chosen value of each tuning parameter."""
    stored_provenance: Provenance | None
    description: tuple[str, ...] = ()
    """The title and the facts that the original result printed."""
    ranges: Ranges = field(default_factory=dict)
    """The smallest and largest training value of each number that the model reads."""
    is_prespecified: bool = False
    """The outcome chose neither the model's rows nor its columns."""

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, self.best_tune

    def provenance(self, with_data: bool) -> Provenance | None:
        kept = self.stored_provenance
        if with_data and not (kept and kept.rows):
            raise InputError("This model was saved without its data, so it has none to save.")
        return kept if with_data or kept is None else replace(kept, rows=None)

    def display(self) -> Display:
        return Display(f"Saved model: {self.description[0]}", self.description[1:], self.results)


def load(path: PathLike) -> SavedModel:
    """Read a model that `.save` wrote, in this or any earlier release.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    SavedModel
        The final model, ready to predict. No code in the file is run, so a model that
        `rbridge.method` fitted is refused: `rbridge.load` opens those.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(pathlib.Path(folder, "model.cfx"))
    ...     model = cx.load(pathlib.Path(folder, "model.cfx"))
    >>> model.predict(x).equals(fit.predict(x))
    True
    """
    return read_model(path, revive=None)


def read_model(path: PathLike, revive: Reviver | None) -> SavedModel:
    try:
        return read_archive(path, FORMAT, lambda contents: _saved_model(contents, revive))
    except HoldsCodeError:
        raise InputError(
            f"{path} holds a model that R fitted, and R can run any code while it reads one. If "
            "you trust whoever made the file, open it with rbridge.load(path, trust=True), or add "
            "--trust to the command."
        ) from None


def _saved_model(contents: dict[str, Any], revive: Reviver | None) -> SavedModel:
    return SavedModel(
        model=model_from(contents["model"], revive),
        start=StreamState(**contents["start"]),
        results=pd.DataFrame(contents["results"]),
        best_tune=contents["best_tune"],
        stored_provenance=contents["provenance"] and Provenance(**contents["provenance"]),
        description=contents["description"],
        ranges={name: (low, high) for name, low, high in contents["ranges"]},
        is_prespecified=contents["is_prespecified"],
    )
