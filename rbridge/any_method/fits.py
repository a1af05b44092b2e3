"""The method record whose grid, fits and predictions are R's."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.table import Column
from circumflex.errors import FitError
from circumflex.models.contract import (
    Described,
    Failure,
    Grid,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    held_out_spans,
)
from circumflex.models.external import ExternalMethod, column_of_term, fold_columns
from circumflex.models.final import FinalModel
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.stream import RStream
from rbridge.any_method.description import Tuned
from rbridge.any_method.jobs import ask, ask_for_model, ask_of_model
from rbridge.methods import IN_R
from rbridge.replay.data import is_plain_name
from rbridge.replay.findings import Answer, positions

REMARK = "R fits this method, so it is as slow as caret, and it needs R to predict."
_FIT_TIME = 5e6  # Less than R takes, so that a block is worth the trip to the worker.


@dataclass(frozen=True)
class Specification:
    """One of caret's methods as one call uses it, in the plain values that a saved model keeps."""

    name: str
    label: str
    parameters: tuple[str, ...]
    tuned: tuple[Tuned, ...]
    """The same parameters, in the order of the columns of R's grid."""
    option_names: tuple[str, ...]
    classes: tuple[str, ...]
    takes_weights: bool
    has_probabilities: bool
    has_importance: bool
    is_weighted: bool
    from_formula: bool
    """caret then hands its methods a matrix, and otherwise a frame."""
    is_sampled: bool


def record(specification: Specification, columns: tuple[Column, ...] = ()) -> ExternalMethod:
    fits, tuned = _Fits(specification, columns), {each.name: each for each in specification.tuned}
    return ExternalMethod(
        name=specification.name + IN_R,
        label=specification.label,
        score=fits.score,
        fit=fits.fit,
        predict=fits.predict,
        fit_time=lambda *sizes: _FIT_TIME,
        parameters=tuple(tuned[name].parameter for name in specification.parameters),
        grid=fits.grid,
        fit_numbers=lambda grid: fits.planned(grid, "fit_numbers"),
        tie_order=lambda grid: fits.planned(grid, "tie_order"),
        options=tuple(Parameter(name, read=_as_it_is) for name in specification.option_names),
        takes_weights=specification.takes_weights,
        coding="levels",
        gives_probabilities=specification.has_probabilities,
        named_importance=fits.importance if specification.has_importance else None,
        final_model=fits.final_model,
        for_columns=functools.partial(record, specification),
        remark=REMARK,
        specification=asdict(specification),
        origin=(record, (specification, columns)),
    )


def record_from(stored: Mapping[str, Any]) -> ExternalMethod:
    """The record again, from its `specification`."""
    tuned = tuple(Tuned(*each) for each in stored["tuned"])
    return record(Specification(**{**stored, "tuned": tuned}))


def _as_it_is(option: Parameter, given: Any, data: object) -> Any:
    return given


def safe_names(names: Sequence[str], prefix: str) -> list[str]:
    """The names, if R can paste all of them into a formula. Else plain ones that sort alike."""
    if all(map(is_plain_name, names)):
        return list(names)
    ranks = {name: rank for rank, name in enumerate(sorted(names, key=collation_key), 1)}
    hints = (re.sub("[^a-z0-9]+", ".", name.lower())[:30] for name in names)
    width = len(str(len(names)))
    return [f"{prefix}{ranks[n]:0{width}}_{hint}" for n, hint in zip(names, hints, strict=True)]


@dataclass(frozen=True)
class _Fits:
    method: Specification
    columns: tuple[Column, ...] = field(repr=False)

    @functools.cached_property
    def classes(self) -> list[str]:
        return safe_names(self.method.classes, "class")

    def grid(self, folds: Folds, length: int, is_random: bool, stream: RStream) -> Grid:
        job = self._job() | self._training(folds)
        job |= {"length": float(length), "search": "random" if is_random else "grid"}
        drawn = ask(self.method.name, "grid", job, stream)["grid"]
        return {name: np.array(drawn[name]) for name in self.method.parameters}

    def planned(self, grid: Floats, part: str) -> Ints:
        if len(grid) == 1:
            return np.zeros(1, np.int64)
        return positions(_plan(self.method, np.asarray(grid, np.float64).tobytes())[part])

    def score(
        self, folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        usable = np.flatnonzero(folds.n_columns).tolist()
        job = self._job(settings) | {"grid": _grid_for_r(self.method, grid)}
        job["folds"] = [self._resample(folds.only(fold), seeds[fold]) for fold in usable]
        spans = held_out_spans(folds)
        out.failures[:] = Failure.RAISED
        for fold, fits in zip(usable, ask(self.method.name, "score", job)["folds"], strict=True):
            for fit in fits:
                for entry, row in enumerate(fit["rows"][: len(fit.get("predicted", ()))]):
                    if not np.isnan(row):
                        _put(fit, entry, out.part(int(row) - 1, fold, spans[fold]))

    def fit(self, folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        job = self._job(settings) | self._training(folds)
        job["grid"] = _grid_for_r(self.method, candidate[None])
        answer, model = ask_for_model(self.method.name, job, stream)
        if "error" in answer:
            raise UnfitError(Failure.RAISED, f"R says: {answer['error'][0].strip().rstrip('.')}")
        names = [column.name for column in fold_columns(folds, self.columns)]
        return {"rds": np.frombuffer(model, np.uint8), "columns": np.array(names)}

    def predict(
        self, state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
    ) -> None:
        if not folds.n_held[0]:
            return
        job = self._job(settings) | {"held_out": self._rows(folds, folds.held_out())}
        _put(ask_of_model(self.method.name, "predict", state["rds"].tobytes(), job, stream), 0, out)
        if out.failures.any():
            raise FitError(f"R's {self.method.name} did not give one prediction for each row.")

    def importance(self, state: State) -> pd.DataFrame:
        """The columns in their own order, and then any other terms, such as dummies."""
        answer = ask_of_model(self.method.name, "importance", state["rds"].tobytes(), {})
        names = state["columns"].tolist()
        in_r = safe_names(names, "v")
        terms = []
        for term in answer["terms"]:
            column = column_of_term(term, in_r)
            terms.append(term if column < 0 else names[column] + term.removeprefix(in_r[column]))
        table = pd.DataFrame(answer["values"], terms, answer["measures"])
        places = {name: place for place, name in enumerate(names)}
        table = table.iloc[np.argsort([places.get(t, len(names)) for t in terms], kind="stable")]
        if self.classes and set(self.classes) <= set(table.columns):
            return table[self.classes]
        overall = table["Overall"] if "Overall" in table else table.iloc[:, 0]
        return overall.to_frame("Overall")

    def final_model(self, model: Described) -> FinalModel:
        rds = model.state["rds"].tobytes()
        answer = ask_of_model(self.method.name, "print", rds, {})
        text, summary = ("\n".join(answer[part] or ()) for part in ("printed", "summary"))
        return FinalModel(text or model.label, {"rds": rds}, summary or None)

    def _job(self, settings: Settings | None = None) -> dict[str, Any]:
        job = {
            "classes": np.array(self.classes) if self.classes else None,
            "from_formula": self.method.from_formula,
            "is_sampled": self.method.is_sampled,
        }
        if settings is None:
            return job
        return job | {
            "class_probs": settings.class_probs,
            "sample_kind": settings.sample_kind,
            "options": _for_r(settings.options) if settings.options else None,
        }

    def _rows(self, fold: Folds, values: Floats) -> dict[str, Any]:
        columns = fold_columns(fold, self.columns)
        return {
            "values": values.ravel(),
            "names": np.array(safe_names([column.name for column in columns], "v")),
            "kinds": np.array(list(map(_kind, columns))),
            "levels": [np.array(column.levels) if column.is_factor else None for column in columns],
        }

    def _training(self, fold: Folds) -> dict[str, Any]:
        x, y = fold.training()
        weights = fold.weights[0, : len(y)] if self.method.is_weighted else None
        return {"training": self._rows(fold, x), "y": y, "weights": weights}

    def _resample(self, fold: Folds, starts: Ints) -> dict[str, Any]:
        spent, seeds = np.divmod(starts, 2**32)
        return self._training(fold) | {
            "held_out": self._rows(fold, fold.held_out()),
            "seeds": seeds.astype(np.float64),
            "spent": spent.astype(np.float64),
        }


@functools.lru_cache(maxsize=64)
def _plan(method: Specification, grid: bytes) -> Answer:
    candidates = np.frombuffer(grid).reshape(-1, len(method.parameters))
    return ask(method.name, "plan", {"grid": _grid_for_r(method, candidates)})


def _grid_for_r(method: Specification, grid: Floats) -> dict[str, Any] | None:
    columns = {}
    for name, r_type, _, words in method.tuned:
        numbers, levels = grid[:, method.parameters.index(name)], np.array(words or [""])
        values = levels[numbers.astype(np.int64)] if words else numbers.copy()
        columns[name] = {"type": r_type, "values": values, "words": levels}
    return columns or None


def _for_r(value: Any) -> Any:
    """An option as R reads it when it is typed: there a whole number is a double."""
    if isinstance(value, Mapping):
        return {name: _for_r(each) for name, each in value.items()}
    values = np.atleast_1d(value)
    return values.astype(np.float64) if values.dtype.kind == "i" else values


def _kind(column: Column) -> str:
    if column.is_factor:
        return "ordered" if column.ordered else "factor"
    return "logical" if column.logical else "number"


def _put(answer: Answer, entry: int, out: Predictions) -> None:
    """Copy the predictions of one candidate, if R gave one for each row."""
    predicted, probabilities = answer["predicted"][entry], answer["probabilities"]
    if predicted.size != out.predicted.size:
        out.failures[:] = Failure.RAISED
        return
    out.predicted[0], out.failures[:] = predicted, Failure.NONE
    if probabilities is not None:
        out.probabilities[0] = probabilities[entry]
