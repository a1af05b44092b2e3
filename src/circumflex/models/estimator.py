"""Any scikit-learn estimator as a method of train."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from circumflex.arrays import Floats
from circumflex.data.outcome import Outcome
from circumflex.errors import InputError, one_of
from circumflex.models.classes import softmax
from circumflex.models.contract import (
    Failure,
    Importance,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    fold_by_fold,
)
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import LARGEST_INTEGER, RStream


def _candidates(grid: Any) -> list[dict[str, Any]]:
    """A dict of lists is crossed, as in scikit-learn. A frame or a list of dicts lists rows."""
    if grid is None:
        return [{}]
    if isinstance(grid, Mapping):
        is_list = (list, tuple, range, np.ndarray, pd.Series)
        lists = {name: list(v) if isinstance(v, is_list) else [v] for name, v in grid.items()}
        return list(ParameterGrid(lists))
    rows: list[Any] = grid.to_dict("records") if isinstance(grid, pd.DataFrame) else list(grid)
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise InputError("tune_grid must be a dict of lists, a frame, or a list of dicts.")
    return [dict(row) for row in rows]


def _parameters_and_grid(estimator: Any, grid: Any) -> tuple[tuple[Parameter, ...], Any]:
    """Values can be any objects, so a candidate holds their positions."""
    rows, defaults = _candidates(grid), estimator.get_params()
    parameters, positions = [], {}
    for name in dict.fromkeys(name for row in rows for name in row):
        one_of(name, defaults, f"parameter of {type(estimator).__name__}")
        values = [row.get(name, defaults[name]) for row in rows]
        keys = [repr(value) for value in values]
        distinct = dict(zip(keys, values, strict=True))
        parameters.append(Parameter(name, choices=tuple(distinct.values())))
        positions[name] = [list(distinct).index(key) for key in keys]
    return tuple(parameters), pd.DataFrame(positions) if positions else None


def _predict(
    levels: "pd.Index[Any]",
    state: State,
    folds: Folds,
    settings: Settings,
    stream: RStream,
    out: Predictions,
) -> None:
    fitted, x = state["estimator"][0], folds.held_out().T
    if not len(x):
        return
    predicted = np.ravel(fitted.predict(x))
    out.predicted[0] = levels.get_indexer(pd.Index(predicted)) if folds.n_classes else predicted
    if folds.n_classes and hasattr(fitted, "predict_proba"):
        shares = fitted.predict_proba(x)
    elif folds.n_classes and hasattr(fitted, "decision_function"):
        scores = fitted.decision_function(x)
        shares = softmax(scores if scores.ndim > 1 else np.column_stack([0 * scores, scores]))
    else:
        return
    out.probabilities[0] = 0.0
    out.probabilities[0][:, levels.get_indexer(fitted.classes_)] = shares


def _importance(state: State) -> Importance | None:
    fitted = state["estimator"][0]
    values = getattr(fitted, "feature_importances_", getattr(fitted, "coef_", None))
    return None if values is None else Importance(abs(np.atleast_2d(values)).sum(axis=0)[:, None])


def _refuse_to_store(state: State) -> State:
    raise InputError(
        "A scikit-learn estimator can be stored only as code, which a saved model never holds. "
        "Store fit.final_model with joblib or skops."
    )


def method_of(estimator: Any, grid: Any, outcome: Outcome) -> tuple[Method, Any]:
    """The method and its grid. An unset `random_state` is drawn from each fit's own seed.

    The estimator sees the user's own labels, since options such as `class_weight` name them.
    """
    name, task, levels = type(estimator).__name__, outcome.task, pd.Index(outcome.levels)
    labels, predict = np.array(outcome.levels), functools.partial(_predict, levels)
    if isinstance(estimator, type):
        raise InputError(f"Pass an estimator, not its class: {estimator.__name__}().")
    if not (is_regressor if task == "regression" else is_classifier)(estimator):
        raise InputError(f"{name} cannot fit a {task} outcome. Check the estimator, or set task=.")
    (parameters, positions), template = _parameters_and_grid(estimator, grid), clone(estimator)

    def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        (x, y), weights = folds.training(), folds.weights[0, : folds.n_train[0]]
        chosen = {p.name: p.choices[int(i)] for p, i in zip(parameters, candidate, strict=True)}
        fitted = clone(template).set_params(**clone(chosen, safe=False))
        for key, value in fitted.get_params().items():
            if key.endswith("random_state") and value is None:
                fitted.set_params(**{key: int(stream.sample(LARGEST_INTEGER, 1)[0])})
        more = {"sample_weight": weights} if (weights != 1).any() else {}
        try:
            fitted.fit(x.T.copy(), labels[y.astype(np.int64)] if folds.n_classes else y, **more)
        except Exception as error:  # An estimator may raise anything.
            raise UnfitError(Failure.RAISED, f"{type(error).__name__}: {error}") from error
        holder = np.empty(1, object)
        holder[0] = fitted
        return {"estimator": holder}

    method = Method(
        name=name,
        label="scikit-learn estimator",
        parameters=parameters,
        score=fold_by_fold(fit, predict, draws=True),
        fit=fit,
        predict=predict,
        fit_time=lambda n_train, n_held, n_columns, settings: 5e7,
        takes_weights=has_fit_parameter(estimator, "sample_weight"),
        importance=_importance,
        gives_probabilities=hasattr(estimator, "predict_proba"),
        final_model=lambda model: model.state["estimator"][0],
        stored=_refuse_to_store,
        origin=(_method_alone, (template, grid, outcome.take(np.empty(0, np.int64)))),
    )
    return method, positions


def _method_alone(estimator: Any, grid: Any, outcome: Outcome) -> Method:
    return method_of(estimator, grid, outcome)[0]
