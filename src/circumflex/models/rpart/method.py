"""A single tree as a method of train: caret's rpart, rpart2 and rpart1SE."""

from dataclasses import replace
from typing import Any

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.errors import FitError
from circumflex.models.contract import (
    MAX_SPLIT_LEVELS,
    Described,
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    held_out_spans,
    only_one_fit,
)
from circumflex.models.final import FinalModel
from circumflex.models.rpart.controls import (
    CONTROLS,
    MAX_DEPTH,
    PARMS,
    controls_except,
    controls_for,
    given_controls,
    rpart_control,
)
from circumflex.models.rpart.final import final_tree
from circumflex.models.rpart.grower import Grower, draw_groups, predict_held_out
from circumflex.models.rpart.pruning import complexity_table, pruned
from circumflex.models.rpart.stored import first_surrogate, from_version_1, state_of, tree_of
from circumflex.preprocess.folds import Folds, one_fold
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps


def _control(settings: Settings, **fixed: Any) -> dict[str, Any]:
    return rpart_control(given_controls(settings.options)) | fixed


def _grower(folds: Folds, settings: Settings, only_predicts: bool = False, **fixed: Any) -> Grower:
    controls = controls_for(_control(settings, **fixed), settings, folds.n_classes)
    return Grower.of(folds, controls, only_predicts)


def _fit_tree(grower: Grower, grown_at: float, pruned_at: float = 0.0) -> tuple[State, Ints]:
    """The state, and the rows that were used."""
    tree, rows = grower.grow_whole(0, grown_at)
    work, n_columns = grower.work, int(grower.folds.n_columns[0])
    state = state_of(tree, work.details, pruned_at, work.controls, n_columns)
    return state | {"n_dropped": grower.folds.n_train - len(rows)}, rows


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    controls = controls_for(_control(settings), settings, folds.n_classes)
    controls = controls._replace(first_surrogate=first_surrogate(state))
    if "fitted" not in state:  # Formats 1 and 2 compared a rank with its cut as any number.
        folds = folds._replace(numeric=np.ones_like(folds.numeric))
    # Older saved models hold the whole tree, so it is pruned here.
    predict_held_out(tree_of(state), state["cp"][0], controls, folds, out)


def _table_of_all_rows(folds: Folds, stream: RStream) -> Floats:
    """caret's grids come from a tree without options or weights, and before any imputation."""
    plain = one_fold(*folds.training(), folds.n_classes)
    plain.n_levels[0] = folds.n_levels[0, : folds.n_columns[0]]
    tree, rows = _grower(plain, Settings(False, False, {}), True).grow_whole(0, 0.0)
    stream.sample(len(rows))  # caret's call also draws rpart's own cross-validation.
    return complexity_table(pruned(tree, 0.0), 0.0)


# rpart: a fold is grown once, at the smallest cp, and pruned for the rest.


def _grid_of_cp(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    cps = _table_of_all_rows(folds, stream)[:, 0]
    if random:
        return {"cp": cps[stream.sample(len(cps), length, replace=True)]}
    return {"cp": cps[:length] if len(cps) >= length else even_steps(cps[-1], cps[0], length)}


def _score_by_cp(
    folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
) -> None:
    cps = grid[:, 0]
    _grower(folds, settings, True).score(cps.min(), np.where(cps > cps.min(), cps, 0.0), out)


def _fit_by_cp(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    return _fit_tree(_grower(folds, settings), 0.0, candidate[0])[0]


# rpart2: a fold is grown once, to the greatest depth, and pruned for the rest.


def _grid_of_depth(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    """caret takes the subtrees' numbers of splits for depths."""
    n_splits = _table_of_all_rows(folds, stream)[:, 1]
    depths = n_splits[(n_splits > 0) & (n_splits <= MAX_DEPTH)]
    if not len(depths):
        raise FitError(
            "A tree of all rows has no split to take depths from. Give them in tune_grid."
        )
    if random:
        if len(depths) == 1:  # R's sample takes a single number for the range up to it.
            depths = np.arange(1.0, depths[0] + 1)
        return {"maxdepth": depths[stream.sample(len(depths), length, replace=True)]}
    return {"maxdepth": depths[:length]}


def _score_by_depth(
    folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
) -> None:
    depths, cp = grid[:, 0], _control(settings)["cp"]
    grower = _grower(folds, settings, True, maxdepth=int(depths.max()))
    for fold, rows in enumerate(held_out_spans(folds)):
        try:
            tree = pruned(grower.grow_whole(fold, cp)[0], 0.0)
        except UnfitError as error:
            out.failures[:, fold] = error.failure
            continue
        table, one = complexity_table(tree, cp), folds.only(fold)
        cps = np.interp(depths, table[:, 1], table[:, 0], right=0.0)
        for candidate, cut_at in enumerate(np.where(depths < depths.max(), cps, 0.0)):
            part = out.part(candidate, fold, rows)
            predict_held_out(tree, cut_at, grower.work.controls, one, part)


def _fit_by_depth(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    grower = _grower(folds, settings, maxdepth=int(candidate[0]))
    return _fit_tree(grower, _control(settings)["cp"])[0] | {"maxdepth": candidate}


# rpart1SE: despite its name, caret leaves the tree as rpart grew it.


def _score_as_grown(
    folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
) -> None:
    _grower(folds, settings, True).score(_control(settings)["cp"], np.zeros(len(grid)), out)


def _fit_as_grown(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    control = _control(settings)
    state, rows = _fit_tree(_grower(folds, settings), control["cp"])
    if not control["xval"]:
        return state
    groups, tree = draw_groups(len(rows), control["xval"], stream), tree_of(state)
    if control["xval"] == 1 or not tree.left[0]:
        return state
    cps, grower = complexity_table(tree, control["cp"])[:, 0], _grower(folds, settings, True)
    errors = grower.cross_validate(grower.load(0), groups, cps, tree.risk[0])
    return state | {"cross_validated": errors}


def _final_by_cp(model: Described) -> FinalModel:
    return final_tree(model, _control(model.settings, cp=0.0, xval=0))


def _final_by_depth(model: Described) -> FinalModel:
    depth = int(model.state["maxdepth"][0])
    return final_tree(model, _control(model.settings, maxdepth=depth, xval=0))


def _departures(folds: Folds, grid: Floats, settings: Settings) -> list[Departure]:
    if not settings.class_probs or settings.small_class_weighs_one:
        return []
    is_training = folds.in_training()
    if folds.weights[is_training].min(initial=1) >= 1:
        return []
    for level in range(folds.n_classes):
        totals = folds.weights.sum(axis=1, where=is_training & (folds.y == level))
        if ((totals > 0) & (totals < 1)).any():
            return [Departure.SMALL_WEIGHTS]
    return []


RPART = Method(
    name="rpart",
    label="Decision tree",
    parameters=(Parameter("cp", low_allowed=True),),
    options=(PARMS, *controls_except("cp", "xval")),
    grid=_grid_of_cp,
    simplest_first=(("cp", False),),
    score=_score_by_cp,
    fit=_fit_by_cp,
    predict=_predict,
    fit_time=lambda n_train, n_held, n_columns, settings: 30.0 * n_train * n_columns,
    takes_weights=True,
    takes_gaps=True,
    departures_in=_departures,
    importance=lambda state: Importance(state["importance"][:, None]),
    final_model=_final_by_cp,
    coding="splits",
    max_levels=MAX_SPLIT_LEVELS,
    revision=3,
    from_version_1=from_version_1,
    fit_numbers=only_one_fit,
)
RPART2 = replace(
    RPART,
    name="rpart2",
    label="Decision tree of a given depth",
    parameters=(Parameter("maxdepth", int, high=MAX_DEPTH),),
    options=(PARMS, *controls_except("maxdepth", "xval")),
    grid=_grid_of_depth,
    simplest_first=(("maxdepth", True),),
    score=_score_by_depth,
    fit=_fit_by_depth,
    final_model=_final_by_depth,
)
RPART_1SE = replace(
    RPART,
    name="rpart1SE",
    label="Decision tree with rpart's own settings",
    parameters=(),
    options=(PARMS, *CONTROLS),
    grid=lambda *call: {},
    simplest_first=(),
    score=_score_as_grown,
    fit=_fit_as_grown,
    takes_weights=False,
    final_model=lambda model: final_tree(model, _control(model.settings)),
)
