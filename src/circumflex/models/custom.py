"""A method that its user writes in Python, as a few functions of pandas frames."""

import functools
import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.outcome import Outcome
from circumflex.data.table import Column
from circumflex.errors import InputError, listing, one_of
from circumflex.models.contract import (
    Failure,
    Grid,
    Method,
    Options,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    fold_by_fold,
)
from circumflex.models.external import ExternalMethod, MethodRequest, as_frame, fold_columns
from circumflex.models.parameters import grid_as_frame
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream
from circumflex.types import ColumnLike, GridLike, TableLike

_OFFERED = ("weights", "stream")


@dataclass(frozen=True, eq=False)
class CustomMethod:
    """A method of your own, for `method=` in `train`: what a list of functions is to caret.

    In each function `x` is a frame of preprocessed predictors, and `y` a series with your own
    labels or numbers. Factors are categoricals, unless a formula has made dummies of them. A
    function that names an argument `stream` gets the `RStream` of that fit, which draws what R
    would draw there. Fits may run in several threads at once; `n_jobs=1` prevents that.

    Parameters
    ----------
    fit : callable
        ``fit(x, y, **candidate)`` returns a model, which can be any object. It also gets the
        options that you give to `train` and, if it names them, the case `weights`. If it raises
        an error in a resample, that fit counts as failed and the search goes on.
    predict : callable
        ``predict(model, x)`` returns a class or a number for each row.
    predict_proba : callable, optional
        ``predict_proba(model, x)`` returns a frame with a column for each class, under its label.
        Metrics such as "ROC", and leave-pair-out, need it.
    parameters : dict, optional
        Each tuning parameter, with `int`, `float`, `bool` or the list of words that it may be.
    grid : callable, optional
        ``grid(x, y, tune_length)`` returns a table of candidates. For a random search it must
        name `search` too, which is "grid" or "random". Without it, give `train` a `tune_grid`.
    larger_is_simpler : list of str, optional
        A tie goes to the smallest value of each parameter in turn, or for these to the largest.
        Words count in the order of their list.
    importance : callable, optional
        ``importance(model)`` returns a number for each column, as a series or a dict by name.
        Without it, `var_imp` scores each predictor on its own.
    label : str, default "A method of your own"
        What results call it.

    Examples
    --------
    >>> import circumflex as cx
    >>> def fit(x, y, trim):
    ...     return x.clip(x.quantile(trim), x.quantile(1 - trim), axis=1).groupby(y).mean()
    >>> def predict(centres, x):
    ...     distances = centres.apply(lambda centre: ((x - centre) ** 2).sum(axis=1), axis=1)
    ...     return distances.idxmin()
    >>> centroids = cx.CustomMethod(fit, predict, parameters={"trim": float})
    >>> result = cx.train(
    ...     "Class ~ tau + Ab_42", cx.ad_data(), centroids, tune_grid={"trim": [0, 0.1]},
    ...     control=cx.TrainControl("cv", 3), seed=1,
    ... )
    >>> result.final_model.index.tolist()
    ['Control', 'Impaired']
    """

    fit: Callable[..., object]
    predict: Callable[..., ColumnLike]
    predict_proba: Callable[..., TableLike] | None = None
    _: KW_ONLY
    parameters: Mapping[str, type | Sequence[str]] = field(default_factory=dict)
    grid: Callable[..., GridLike] | None = None
    larger_is_simpler: Collection[str] = ()
    importance: Callable[..., "pd.Series[float] | Mapping[str, float]"] | None = None
    label: str = "A method of your own"

    def __post_init__(self) -> None:
        require_functions(self, ("fit", "predict"), ("predict_proba", "grid", "importance"))
        if not isinstance(self.parameters, Mapping):
            raise InputError("parameters must be a dict of kinds, such as {'k': int}.")
        for name, kind in self.parameters.items():
            _parameter(name, kind)
        for name in self.larger_is_simpler:
            one_of(name, self.parameters, "parameter in larger_is_simpler")

    def method_for(self, request: MethodRequest) -> tuple[Method, Options]:
        if self.parameters and request.tune_grid is None:
            if self.grid is None:
                raise InputError(
                    f"This method has no grid function, so list the values of "
                    f"{listing(self.parameters)} in tune_grid."
                )
            if request.search == "random" and "search" not in _named_by(self.grid):
                raise InputError("For a random search, the grid function must take `search`.")
        self._require_arguments(request.options)
        outcome = request.data.outcome.take(np.empty(0, np.int64))
        is_weighted = request.data.weights is not None
        return _record(self, outcome, tuple(request.options), is_weighted), request.options

    def _require_arguments(self, options: Options) -> None:
        """A mistake in a name would otherwise fail every fit."""
        for name in options:
            if name in self.parameters:
                raise InputError(f"{name} is a tuning parameter. Give its values in tune_grid.")
        offered = [name for name in _OFFERED if name in _named_by(self.fit)]
        keywords = dict.fromkeys([*self.parameters, *options, *offered])
        try:
            inspect.signature(self.fit).bind("x", "y", **keywords)
        except TypeError as error:
            call = ", ".join(["x", "y", *(f"{name}=..." for name in keywords)])
            raise InputError(f"Your fit cannot be called as fit({call}): {error}.") from None


def require_functions(record: object, needed: Sequence[str], optional: Sequence[str]) -> None:
    for name in [*needed, *optional]:
        value = getattr(record, name)
        if not callable(value) and (name in needed or value is not None):
            raise InputError(f"{name} must be a function, not {value!r}.")


def _parameter(name: str, kind: type | Sequence[str]) -> Parameter:
    if isinstance(kind, type) and kind in (int, float, bool):
        return Parameter(name, kind, low=-math.inf)
    if isinstance(kind, list | tuple) and kind and all(isinstance(each, str) for each in kind):
        return Parameter(name, str, choices=tuple(kind))
    raise InputError(f"Parameter {name!r} must be int, float, bool or a list of words: {kind!r}.")


def _named_by(function: Callable[..., object]) -> Collection[str]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # A built-in function may not say.
        return ()


def called(function: Callable[..., Any], *arguments: object, **offered: object) -> Any:
    """The function's answer. Of the `offered` arguments it gets those that it names."""
    named = _named_by(function)
    return function(*arguments, **{name: offered[name] for name in offered if name in named})


def _record(
    own: CustomMethod,
    outcome: Outcome,
    option_names: tuple[str, ...],
    is_weighted: bool,
    columns: tuple[Column, ...] = (),
) -> ExternalMethod:
    fits = _Fits(own, outcome, is_weighted, columns)
    return ExternalMethod(
        name="custom",
        label=own.label,
        score=fold_by_fold(fits.fit, fits.predict, draws=True),
        fit=fits.fit,
        predict=fits.predict,
        fit_time=lambda *sizes: 5e7,
        parameters=fits.parameters,
        grid=fits.grid,
        tie_order=fits.tie_order,
        options=tuple(Parameter(name, read=lambda _, given, data: given) for name in option_names),
        takes_weights="weights" in _named_by(own.fit),
        coding="levels",
        gives_probabilities=own.predict_proba is not None,
        named_importance=fits.importance if own.importance else None,
        final_model=lambda model: model.state["model"][0],
        stored=_refuse_to_store,
        for_columns=functools.partial(_record, own, outcome, option_names, is_weighted),
        origin=(_record, (own, outcome, option_names, is_weighted, columns)),
    )


def _refuse_to_store(state: State) -> State:
    raise InputError(
        "A method of your own can be stored only as code, which a saved model never holds. Store "
        "fit.final_model with joblib or skops."
    )


@dataclass(frozen=True, eq=False)
class _Fits:
    own: CustomMethod
    outcome: Outcome
    is_weighted: bool
    columns: tuple[Column, ...]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(_parameter(name, kind) for name, kind in self.own.parameters.items())

    def grid(self, folds: Folds, length: int, is_random: bool, stream: RStream) -> Grid:
        if self.own.grid is None or not self.own.parameters:
            return {}
        search = "random" if is_random else "grid"
        table = called(self.own.grid, *self._training(folds), length, search=search, stream=stream)
        return {str(name): cells.to_numpy() for name, cells in grid_as_frame(table).items()}

    def tie_order(self, grid: Floats) -> Ints:
        signs = [-1 if name in self.own.larger_is_simpler else 1 for name in self.own.parameters]
        return np.lexsort([np.arange(len(grid)), *(grid * signs).T[::-1]])

    def fit(self, folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        x, y = self._training(folds)
        chosen = {
            each.name: each.choices[int(value)] if each.choices else each.kind(value)
            for each, value in zip(self.parameters, candidate, strict=True)
        }
        weights = pd.Series(folds.weights[0, : len(y)].copy()) if self.is_weighted else None
        fit = functools.partial(self.own.fit, **chosen, **settings.options)
        holder = np.empty(1, object)
        try:
            holder[0] = called(fit, x, y, weights=weights, stream=stream)
        except Exception as error:  # A user's function may raise anything.
            raise UnfitError(Failure.RAISED, f"{type(error).__name__}: {error}") from error
        return {"model": holder, "columns": np.array(x.columns, object)}

    def predict(
        self, state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
    ) -> None:
        if not folds.n_held[0]:
            return
        model, columns = state["model"][0], fold_columns(folds, self.columns)
        x = as_frame(columns, folds.held_out())
        out.predicted[0] = self._codes(called(self.own.predict, model, x, stream=stream), len(x))
        if self.outcome.levels and self.own.predict_proba is not None:
            x = as_frame(columns, folds.held_out())
            shares = called(self.own.predict_proba, model, x, stream=stream)
            out.probabilities[0] = self._by_class(shares, len(x))

    def importance(self, state: State) -> pd.DataFrame:
        assert self.own.importance is not None
        scores = by_column(self.own.importance(state["model"][0]), state["columns"], "importance")
        return scores.to_frame("Overall")

    def _training(self, folds: Folds) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
        x, y = folds.training()
        return as_frame(fold_columns(folds, self.columns), x), self.outcome.labels(y.copy())

    def _codes(self, predicted: object, n_rows: int) -> Floats:
        values, levels = np.ravel(np.asarray(predicted, object)), self.outcome.levels
        if len(values) != n_rows:
            raise InputError(f"Your predict gave {len(values):,} values for {n_rows:,} rows.")
        if levels:
            known = {level: float(code) for code, level in enumerate(levels)}
            codes = np.array([known.get(value, np.nan) for value in values])
        else:
            codes = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(np.float64)
        for wrong in values[np.isnan(codes) & ~pd.isna(values)][:1]:
            wanted = f"one of the classes {listing(levels)}" if levels else "a number"
            raise InputError(f"Your predict gave {wrong!r}, which is not {wanted}.")
        return codes

    def _by_class(self, shares: Any, n_rows: int) -> Floats:
        """Only labels say which column is which: the event comes first here, and not elsewhere."""
        levels = self.outcome.levels
        table = pd.DataFrame(shares) if isinstance(shares, pd.DataFrame | Mapping) else None
        if table is None or len(table) != n_rows or not set(table.columns) <= set(levels):
            raise InputError(
                f"Your predict_proba must give a frame with a row for each of the {n_rows:,} rows, "
                f"and the columns {listing(levels)}."
            )
        found = dict(table.items())
        columns = [found.get(level, np.zeros(n_rows)) for level in levels]
        values = np.column_stack(columns).astype(np.float64)
        if (abs(values.sum(axis=1) - 1) > 1e-4).any():
            raise InputError(
                f"Your predict_proba gave a row that does not add up to 1. It needs a column for "
                f"each of {listing(levels)}."
            )
        return values


def by_column(scores: Any, names: Collection[str], function: str) -> "pd.Series[float]":
    """A user's score for each of these columns, with NaN for those that it leaves out."""
    if not isinstance(scores, pd.Series | Mapping):
        raise InputError(
            f"Your {function} must give a series or a dict by the columns' names, not a "
            f"{type(scores).__name__}."
        )
    found = pd.Series(scores, dtype=np.float64)
    for name in found.index:
        one_of(name, names, f"column from your {function}:")
    return found.reindex(list(names))
