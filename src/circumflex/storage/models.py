"""Saved models: a zip file of JSON and numpy arrays, so that loading runs no code."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import circumflex
from circumflex.data.dataset import Schema
from circumflex.data.formula import Formula
from circumflex.data.outcome import Outcome
from circumflex.data.ranges import Ranges
from circumflex.data.table import Column
from circumflex.display import Display
from circumflex.errors import InputError
from circumflex.inference.recalibration import Recalibration
from circumflex.models.contract import Settings
from circumflex.models.registry import stored_method
from circumflex.preprocess.features import Features
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat.stream import StreamState
from circumflex.storage.files import array_bytes, replacing
from circumflex.storage.formulas import upgrade_formula
from circumflex.storage.provenance import Provenance, provenance_of
from circumflex.training.fitted import Fitted
from circumflex.training.learner import FittedModel, Learner

FORMAT, VERSION = "circumflex model", 3
_MANIFEST = "manifest.json"


@dataclass(frozen=True, repr=False, eq=False)
class SavedModel(Fitted):
    """A final model with the table that it was chosen from, but without the resampled fits."""

    model: FittedModel
    start: StreamState
    results: pd.DataFrame
    best_tune: dict[str, Any]
    description: tuple[str, ...]
    provenance: Provenance | None
    ranges: Ranges = field(default_factory=dict)
    is_prespecified: bool = False

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, self.best_tune

    def display(self) -> Display:
        return Display(f"Saved model: {self.description[0]}", self.description[1:], self.results)


def save(result: Fitted, path: str | os.PathLike[str], with_data: bool) -> None:
    if "estimator" in result.model.state:
        raise InputError(
            "A scikit-learn estimator can be stored only as code, which a saved model never "
            "holds. Store fit.final_model with joblib or skops."
        )
    arrays: list[Any] = []

    def stow(array: Any) -> dict[str, str]:
        arrays.append(np.asarray(array))
        return {"$array": f"{len(arrays) - 1}.npy"}

    results, best_tune = result.tuning()
    shown, provenance = result.display(), _provenance(result, with_data)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": circumflex.__version__,
        "description": result.description
        if isinstance(result, SavedModel)
        else [shown.title, *shown.facts],
        "start": asdict(result.start),
        "results": results.to_dict("list"),
        "best_tune": best_tune,
        "model": _describe(result.model),
        "provenance": provenance and asdict(provenance),
        "ranges": [(name, *limits) for name, limits in result.ranges.items()],
        "is_prespecified": result.is_prespecified,
    }
    text = json.dumps(manifest, default=stow, indent=1)
    with (
        replacing(Path(path).expanduser()) as scratch,
        zipfile.ZipFile(scratch, "w") as archive,
    ):
        _add(archive, _MANIFEST, text.encode())
        for number, array in enumerate(arrays):
            _add(archive, f"{number}.npy", array_bytes([array]))


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    """Without the time of day, so that one model always gives the same bytes."""
    archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _provenance(result: Fitted, with_data: bool) -> Provenance | None:
    if not isinstance(result, SavedModel):
        return provenance_of(result, with_data)
    kept = result.provenance
    if with_data and not (kept and kept.rows):
        raise InputError("This model was saved without its data, so it has none to save.")
    return kept if with_data or kept is None else replace(kept, rows=None)


def _describe(model: FittedModel) -> dict[str, Any]:
    learner, outcome = model.learner, model.outcome
    return {
        "method": learner.method.name,
        "pre_process": learner.steps,
        "step_options": asdict(learner.step_options),
        "settings": asdict(learner.settings),
        "as_in": learner.as_in,
        "schema": asdict(model.schema),
        "features": model.features and asdict(model.features),
        "typical": model.typical,
        "recalibration": model.recalibration and asdict(model.recalibration),
        "predictors": model.predictors,
        "outcome": {
            "name": outcome.name,
            "levels": outcome.levels,
            "categorical": outcome.categorical,
        },
        "learned": model.learned,
        "state": model.state,
        "stream": asdict(model.stream),
    }


def load(path: str | os.PathLike[str]) -> SavedModel:
    """Read a model that `.save` wrote, in this or any earlier release."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            manifest = json.loads(
                archive.read(_MANIFEST), object_hook=lambda node: _unstow(node, archive)
            )
        if manifest["format"] == FORMAT and manifest["version"] <= VERSION:
            if manifest["version"] == 1:
                _upgrade_from_version_1(manifest["model"])
            if manifest["version"] <= 2:
                _upgrade_from_version_2(manifest)
                upgrade_formula(manifest["model"]["schema"])
            return SavedModel(
                _rebuild(manifest["model"]),
                StreamState(**manifest["start"]),
                pd.DataFrame(manifest["results"]),
                manifest["best_tune"],
                manifest["description"],
                Provenance(**manifest["provenance"]) if manifest.get("provenance") else None,
                {name: (low, high) for name, low, high in manifest["ranges"]},
                manifest["is_prespecified"],
            )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a circumflex model, or it is damaged ({error}).") from None
    raise InputError(
        f"{path} has format version {manifest['version']}, which needs a newer circumflex."
    )


def _upgrade_from_version_1(stored: dict[str, Any]) -> None:
    """Version 1 knew only two classes, no case weights and no options of steps."""
    stored["step_options"], state = {}, stored["state"]
    if "kernel" in state:
        state |= {name: state[name][None] for name in ("weights", "sigmoid") if name in state}
    if stored["method"] == "rpart":
        state["sizes"] = state["counts"].sum(axis=1)
        state["risk"] = state["counts"].min(axis=1)


def _upgrade_from_version_2(manifest: dict[str, Any]) -> None:
    """Version 2 gave the method's own probabilities, and kept no ranges or covariances."""
    manifest |= {"ranges": (), "is_prespecified": False}
    manifest["model"]["recalibration"] = None


def _unstow(node: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    if "$array" in node:
        return np.load(io.BytesIO(archive.read(node["$array"])), allow_pickle=False)
    return {name: _frozen(value) for name, value in node.items()}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _rebuild(stored: dict[str, Any]) -> FittedModel:
    schema, features = stored["schema"], stored["features"]
    columns = tuple(Column(**column) for column in schema["columns"])
    outcome = Outcome(codes=np.empty(0, np.int64), **stored["outcome"])
    return FittedModel(
        learner=Learner(
            stored_method(stored["method"], outcome.task),
            stored["pre_process"],
            Settings(**stored["settings"]),
            stored["as_in"],
            StepOptions(**stored["step_options"]),
        ),
        schema=Schema(columns, schema["formula"] and Formula(**schema["formula"])),
        typical=stored["typical"],
        recalibration=stored["recalibration"] and Recalibration(**stored["recalibration"]),
        predictors=stored["predictors"],
        outcome=outcome,
        learned=stored["learned"],
        state=stored["state"],
        stream=StreamState(**stored["stream"]),
        features=features and replace(Features(**features), columns=columns),
    )
