"""xgbTree: boosted trees (Chen and Guestrin 2016), fitted by the xgboost library as R's are.

R seeds the library with one draw from its own stream. One run of rounds serves every `nrounds`.
"""

from typing import Any

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.errors import InputError
from circumflex.models.contract import (
    Failure,
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    count,
    crossed,
    held_out_spans,
)
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps

LARGEST_SEED = 2**31 - 1
LARGEST_VALUE = float(np.finfo(np.float32).max)
PARAMETERS = (
    Parameter("nrounds", int, high=1_000_000),
    Parameter("max_depth", int, low_allowed=True),
    Parameter("eta", low_allowed=True),
    Parameter("gamma", low_allowed=True),
    Parameter("colsample_bytree", high=1),
    Parameter("min_child_weight", low_allowed=True),
    Parameter("subsample", high=1),
)


def _library() -> Any:
    try:
        import xgboost
    except ImportError:
        raise InputError(
            "xgbTree needs the xgboost library: pip install 'circumflex[xgboost]'."
        ) from None
    return xgboost


def _matrix(x: Floats, **outcome: Floats) -> Any:
    """The library's form of [column, row]. It works in single precision."""
    if any((abs(values) > LARGEST_VALUE).any() for values in (x, *outcome.values())):
        raise UnfitError(Failure.NOT_FINITE)
    return _library().DMatrix(np.ascontiguousarray(x.T, np.float32), nthread=1, **outcome)


def _training_matrix(folds: Folds) -> Any:
    """With two classes, caret has the library predict the first."""
    x, y = folds.training()
    if not len(x):
        raise UnfitError(Failure.NO_COLUMNS)
    label = 1 - y if folds.n_classes == 2 else y
    weights = folds.weights[0, : len(y)]
    if (weights == 1).all():
        return _matrix(x, label=label)
    return _matrix(x, label=label, weight=weights)


def _objective(n_classes: int) -> dict[str, Any]:
    if n_classes > 2:
        return {"objective": "multi:softprob", "num_class": n_classes}
    return {"objective": "binary:logistic" if n_classes else "reg:squarederror"}


def _boost(
    training: Any, n_classes: int, candidate: Floats, settings: Settings, stream: RStream
) -> Any:
    values = {
        parameter.name: parameter.kind(value)
        for parameter, value in zip(PARAMETERS, candidate, strict=True)
    }
    n_rounds = values.pop("nrounds")
    values |= _objective(n_classes)
    if settings.options["scale_pos_weight"] != 1:
        values["scale_pos_weight"] = settings.options["scale_pos_weight"]
    values["seed"] = int(stream.sample(LARGEST_SEED, 1, replace=True)[0]) + 1
    booster = _library().Booster(values | {"nthread": 1, "verbosity": 0}, [training])
    for number in range(n_rounds):
        booster.update(training, number)
    return booster


def _predict_after(n_rounds: int, booster: Any, held_out: Any, out: Predictions) -> None:
    values = booster.predict(held_out, iteration_range=(0, n_rounds), validate_features=False)
    values = values.astype(np.float64)
    n_classes = out.probabilities.shape[2]
    if n_classes > 2:
        out.predicted[0] = values.argmax(axis=1)
        out.probabilities[0] = values
    elif n_classes:
        out.predicted[0] = values < 0.5
        out.probabilities[0] = np.column_stack([values, 1 - values])
    else:
        out.predicted[0] = values


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    """The trees are kept as the bytes of the library's own format, Universal Binary JSON."""
    booster = _boost(_training_matrix(folds), folds.n_classes, candidate, settings, stream)
    state: State = {"booster": np.frombuffer(booster.save_raw("ubj"), np.uint8)}
    for parameter, value in zip(PARAMETERS, candidate, strict=True):
        state[parameter.name] = np.array([value], parameter.kind)
    for name, measure in (("gains", "total_gain"), ("covers", "total_cover"), ("uses", "weight")):
        scores = booster.get_score(importance_type=measure)
        state[name] = np.array([scores.get(f"f{i}", 0.0) for i in range(folds.n_columns[0])])
    return state


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    booster = _library().Booster({"nthread": 1}, model_file=bytearray(state["booster"].tobytes()))
    if folds.n_held[0]:
        held_out = np.clip(folds.held_out(), -LARGEST_VALUE, LARGEST_VALUE)
        _predict_after(booster.num_boosted_rounds(), booster, _matrix(held_out), out)


def _fit_numbers(grid: Floats) -> Ints:
    return np.unique(grid[:, [2, 1, 3, 4, 5, 6]], axis=0, return_inverse=True)[1]


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    """The fits of a fold share its matrices, and so the bins that the library sorts values into."""
    stream = RStream(1, settings.sample_kind)
    numbers = _fit_numbers(grid)
    for fold, rows in enumerate(held_out_spans(folds)):
        one = folds.only(fold)
        try:
            training = _training_matrix(one)
            held_out = _matrix(one.held_out())
        except UnfitError as error:
            out.failures[:, fold] = error.failure
            continue
        for number in range(numbers.max() + 1):
            served = np.flatnonzero(numbers == number)
            served = served[np.argsort(grid[served, 0])].tolist()
            twister.restart(stream.state, seeds[fold, served[0]])
            booster = _boost(training, folds.n_classes, grid[served[-1]], settings, stream)
            for i in served:
                _predict_after(int(grid[i, 0]), booster, held_out, out.part(i, fold, rows))


def _importance(state: State) -> Importance:
    return Importance(state["gains"][:, None] / (state["gains"].sum() or 1.0))


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        return {
            "nrounds": stream.sample(1000, length, replace=True) + 1,
            "max_depth": stream.sample(10, length, replace=True) + 1,
            "eta": stream.runif(length, 0.001, 0.6),
            "gamma": stream.runif(length, 0, 10),
            "colsample_bytree": stream.runif(length, 0.3, 0.7),
            "min_child_weight": stream.sample(21, length, replace=True),
            "subsample": stream.runif(length, 0.25, 1),
        }
    steps = np.arange(length) + 1
    return crossed(
        {
            "max_depth": steps,
            "nrounds": 50 * steps,
            "eta": np.array([0.3, 0.4]),
            "gamma": np.zeros(1),
            "colsample_bytree": np.array([0.6, 0.8]),
            "min_child_weight": np.ones(1),
            "subsample": even_steps(0.5, 1, length),
        }
    )


XGB_TREE = Method(
    name="xgbTree",
    label="Extreme gradient boosting",
    parameters=PARAMETERS,
    grid=_grid,
    simplest_first=tuple((parameter.name, True) for parameter in PARAMETERS),
    score=_score,
    fit=_fit,
    predict=_predict,
    fit_time=lambda n_train, n_held, n_columns, settings: 3e6 + 500.0 * n_train * n_columns,
    fit_numbers=_fit_numbers,
    options=(
        Parameter("scale_pos_weight", default=1.0),
        # Scripts pass these three. Here a fit prints nothing, and has one thread.
        Parameter("verbose", int, high=2, low_allowed=True, default=1),
        Parameter("verbosity", int, high=3, low_allowed=True, default=1),
        count("nthread", 1),
    ),
    takes_weights=True,
    takes_gaps=True,
    importance=_importance,
    final_model=shown("boosting.xgb_tree"),
)
