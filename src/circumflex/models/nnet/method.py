"""nnet, and multinom, which is a network without hidden units that starts from 0."""

import math
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.outcome import TASKS
from circumflex.models.classes import report_shares
from circumflex.models.contract import (
    CLASSES,
    Equation,
    Failure,
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    against_first_class,
    count,
    crossed,
    flag,
    fold_by_fold,
    verbosity_flag,
)
from circumflex.models.nnet.network import Loss, Network, count_weights, network_for, run_forward
from circumflex.models.nnet.search import minimise, search_from
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps, powers

MAX_WEIGHTS = 20_000


def _network(x: Floats, n_hidden: int, classes: Ints, settings: Settings) -> Network:
    if len(classes) > 2:
        return network_for(x, n_hidden, len(classes), int(not n_hidden), Loss.SOFTMAX)
    if len(classes):
        return network_for(x, n_hidden, 1, 0, Loss.ENTROPY)
    loss = Loss.LINEAR_SQUARES if settings.options["linout"] else Loss.LOGISTIC_SQUARES
    return network_for(x, n_hidden, 1, 0, loss)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (x, y), options = folds.training(), settings.options
    n_hidden = int(candidate[0]) if len(candidate) == 2 else 0
    classes = np.unique(y).astype(np.int64) if folds.n_classes else np.empty(0, np.int64)
    if len(classes) == 1:
        raise UnfitError(Failure.ONE_CLASS)
    n_outputs = len(classes) if len(classes) > 2 else 1
    n_in_r = n_hidden * (len(x) + 1) + n_outputs * ((n_hidden or len(x) + 1) + 1)
    if n_in_r > options["MaxNWts"]:
        raise UnfitError(Failure.TOO_MANY_WEIGHTS)
    targets = np.searchsorted(classes, folds.y[0]) if len(classes) else folds.y[0]
    net = _network(x, n_hidden, classes, settings)._replace(
        targets=targets.astype(np.float64), case_weights=folds.weights[0], decay=candidate[-1]
    )
    reach = options["rang"] if n_hidden else 0.0
    search = search_from(stream.runif(count_weights(net), -reach, reach))
    value = minimise(net, search, options["maxit"])
    if not math.isfinite(value):
        raise UnfitError(Failure.NOT_FINITE)
    return {
        "weights": search.weights[: search.size],
        "shape": np.array([n_hidden, len(x)]),
        "classes": classes,
        "value": np.array([value]),
        "decay": candidate[-1:],
    }


def _fit_multinom(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    """With the number of free coefficients, for its AIC."""
    state = _fit(folds, candidate, settings, stream)
    x = folds.training()[0]
    rank = np.linalg.matrix_rank(np.vstack([np.ones(x.shape[1]), x]))
    return state | {"edf": np.array([rank * (len(state["classes"]) - 1)])}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    classes = state["classes"]
    net = _network(folds.held_out(), int(state["shape"][0]), classes, settings)
    run_forward(net, state["weights"])
    outputs = net.output.values[:, : net.n_rows]
    if len(classes) > 2:
        report_shares(outputs.T, classes, stream.state, out)
    elif len(classes):
        out.predicted[0], out.probabilities[0] = classes[(outputs[0] > 0.5).astype(int)], 0.0
        out.probabilities[0][:, classes] = np.column_stack([1 - outputs[0], outputs[0]])
    else:
        out.predicted[0] = outputs[0]


def _importance(state: State) -> Importance:
    """Garson's shares of the hidden units' weights or, without any, the sum of |coefficients|."""
    n_hidden, n_columns = state["shape"]
    sizes = abs(state["weights"][: n_hidden * (n_columns + 1) or None])
    sizes = sizes.reshape(-1, n_columns + 1)[:, 1:]
    if n_hidden:
        sizes = 100 * sizes / sizes.sum(axis=1, keepdims=True) / n_hidden
    return Importance(sizes.sum(axis=0)[:, None])


def _equation(state: State, n_classes: int) -> Equation:
    return Equation(against_first_class(state["weights"].reshape(n_classes - 1, -1)))


def _decays(length: int, random: bool, stream: RStream) -> Floats:
    if random:
        return powers(10, stream.runif(length, -5, 1))
    return np.append(0.0, powers(10, even_steps(-1, -4, length - 1)) if length > 1 else [])


def _network_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    sizes = stream.sample(20, length, replace=True) + 1 if random else 2 * np.arange(length) + 1
    grid: Grid = {"size": sizes, "decay": _decays(length, random, stream)}
    return grid if random else crossed(grid)


def _notes(y: Floats, settings: Settings) -> list[str]:
    is_out_of_reach = not settings.options["linout"] and (y.min() < 0 or y.max() > 1)
    note = "nnet predicts only from 0 to 1, as in caret. For this outcome, pass linout=True."
    return [note] if is_out_of_reach else []


MULTINOM = Method(
    name="multinom",
    label="Penalised multinomial regression",
    parameters=(Parameter("decay", low_allowed=True),),
    grid=lambda folds, length, random, stream: {"decay": _decays(length, random, stream)},
    simplest_first=(("decay", False),),
    score=fold_by_fold(_fit, _predict, draws=True),
    fit=_fit_multinom,
    predict=_predict,
    refuses=("infinite",),
    fit_time=lambda n_train, n_held, n_columns, settings: 300.0 * n_train * (n_columns + 10),
    options=(
        count("maxit", 100),
        Parameter("MaxNWts", int, high=MAX_WEIGHTS, default=1000),
        verbosity_flag("trace"),
    ),
    outcomes=CLASSES,
    takes_weights=True,
    importance=_importance,
    equation=_equation,
    final_model=shown("networks.multinom"),
    coding="terms",
)
_NETWORK = replace(
    MULTINOM,
    name="nnet",
    label="Neural network",
    parameters=(Parameter("size", int), *MULTINOM.parameters),
    grid=_network_grid,
    fit=_fit,
    equation=None,
    final_model=shown("networks.nnet"),
    outcomes=TASKS,
    simplest_first=(("size", True), ("decay", False)),
    options=(*MULTINOM.options, Parameter("rang", low_allowed=True, default=0.7)),
)
NNET = replace(
    _NETWORK,
    regression=replace(_NETWORK, options=(*_NETWORK.options, flag("linout", False)), notes=_notes),
)
