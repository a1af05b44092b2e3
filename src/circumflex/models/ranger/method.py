"""ranger: the forests of Wright and Ziegler (2017), as a method of train.

With `class_probs` caret grows a probability forest (Malley et al. 2012), and otherwise the trees
vote. A fit takes one draw from R's stream, as the seed of its own, and so does each prediction.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.models.contract import (
    MAX_SPLIT_LEVELS,
    Failure,
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Score,
    Settings,
    State,
    UnfitError,
    count,
    crossed,
    flag,
    held_out_spans,
    word,
)
from circumflex.models.forest.layout import Trees, tally_for
from circumflex.models.forest.method import mtry_steps
from circumflex.models.options import by_class
from circumflex.models.parameters import read_values
from circumflex.models.ranger.final_model import CLASS_RULES, REGRESSION_RULES, final_model
from circumflex.models.ranger.forest import SortedFold
from circumflex.models.ranger.layout import Plan, Rule
from circumflex.models.ranger.votes import Votes, ask_trees, majority, votes_for
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream

_LARGEST_INTEGER = 2**31 - 1
_MOST_RANDOM_NODE_SIZE = 20


def _draw_seed(stream: RStream) -> int:
    return int(stream.runif(1)[0] * _LARGEST_INTEGER)


def _plan(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> Plan:
    (mtry, rule, min_node_size), options = map(int, candidate), settings.options
    if rule == Rule.RANDOM_CUT and folds.n_levels[0].max() > MAX_SPLIT_LEVELS:
        raise InputError(
            f"extratrees splits factors of at most {MAX_SPLIT_LEVELS} levels. Merge levels, use a "
            "formula to get dummies, or leave that splitrule out of tune_grid."
        )
    if mtry > folds.n_columns[0]:
        raise UnfitError(Failure.RAISED, f"mtry is above the {folds.n_columns[0]} columns")
    return Plan(
        n_trees=options["num.trees"],
        mtry=mtry,
        min_node_size=min_node_size,
        max_depth=options["max.depth"] or _LARGEST_INTEGER,
        rule=rule,
        seed=_draw_seed(stream),
        keeps_shares=bool(settings.class_probs and folds.n_classes),
        permutes=False,
    )


def _trained_classes(folds: Folds) -> Bools:
    return np.isin(np.arange(folds.n_classes), folds.training()[1])


def _read_votes(
    votes: Votes, is_trained: Bools, keeps_shares: bool, seed: int, out: Predictions
) -> None:
    """As in R, a class that the training rows lack has no probability."""
    means = votes.means()
    if not out.probabilities.shape[2]:
        out.predicted[0] = means[:, 0]
        return
    out.probabilities[0] = np.where(is_trained, means, np.nan)
    if keeps_shares:
        out.predicted[0] = np.where(votes.n_trees > 0, means.argmax(axis=1), np.nan)
    else:
        out.predicted[0] = majority(votes, is_trained, seed)


def _scorer(out_of_bag: bool) -> Score:
    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        if out_of_bag and settings.class_probs and folds.n_classes:
            raise InputError(
                "caret cannot score ranger's probability forest out of bag. Drop class_probs, or "
                "use method='cv'."
            )
        stream = RStream(1, settings.sample_kind)
        for fold, rows in enumerate(held_out_spans(folds)):
            one = folds.only(fold)
            if not (one.n_columns[0] and one.n_held[0]):
                continue
            try:
                shared = SortedFold.of(one, settings.options)
            except UnfitError as error:
                out.failures[:, fold] = error.failure
                continue
            for i, candidate in enumerate(grid):
                twister.restart(stream.state, seeds[fold, i])
                try:
                    plan = _plan(one, candidate, settings, stream)
                except UnfitError as error:
                    out.failures[i, fold] = error.failure
                    continue
                votes = shared.grow(plan, 0 if out_of_bag else int(one.n_held[0])).votes
                seed = plan.seed if out_of_bag else _draw_seed(stream)
                _read_votes(
                    votes, _trained_classes(one), plan.keeps_shares, seed, out.part(i, fold, rows)
                )

    return score


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    importance, plan = settings.options["importance"], _plan(folds, candidate, settings, stream)
    plan = plan._replace(permutes=importance == "permutation")
    forest = SortedFold.of(folds, settings.options).grow(plan, keep_trees=True)
    n_nodes = int(forest.trees.left.max()) + 2
    state = {name: part[:, :n_nodes].copy() for name, part in forest.trees._asdict().items()}
    state |= {"shares": forest.shares.copy(), "n_levels": forest.n_levels.copy()}
    state["sizes"] = np.array([folds.n_train[0], plan.mtry, plan.rule, plan.min_node_size])
    state["is_trained"] = _trained_classes(folds)
    if importance != "none":
        state["importance"] = (forest.losses if plan.permutes else forest.gains) / plan.n_trees
    return state | _out_of_bag_error(forest.votes, folds, plan)


def _out_of_bag_error(votes: Votes, folds: Folds, plan: Plan) -> State:
    y, n_classes = folds.training()[1], folds.n_classes
    is_voted, parts = votes.n_trees > 0, {}
    if not n_classes:
        errors = (votes.means()[:, 0] - y) ** 2
        parts["variance"] = np.var(y, ddof=1, keepdims=True)
    elif plan.keeps_shares:
        errors = (1 - votes.means()[np.arange(len(y)), y.astype(np.int64)]) ** 2
    else:
        predicted = majority(votes, _trained_classes(folds), plan.seed)
        errors, cells = predicted != y, (y * n_classes + predicted)[is_voted].astype(np.int64)
        parts["confusion"] = np.bincount(cells, minlength=n_classes**2).reshape(-1, n_classes)
    return parts | {"error": np.array([errors[is_voted].mean() if is_voted.any() else np.nan])}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    trees, x = Trees(state["column"], state["cut"], state["left"]), folds.held_out().copy()
    rows, votes = np.arange(x.shape[1], dtype=np.uint32), votes_for(x.shape[1], folds.n_classes)
    ask_trees(x, state["n_levels"], trees, state["shares"], rows, tally_for(x, 0), votes)
    _read_votes(votes, state["is_trained"], settings.class_probs, _draw_seed(stream), out)


def _importance(state: State) -> Importance:
    if "importance" not in state:
        raise InputError(
            "This ranger forest measured no importance. Train it with importance='impurity' or "
            "importance='permutation'."
        )
    return Importance(state["importance"][:, None])


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    """The columns are in caret's order, which settles ties."""
    n_columns = int(folds.n_columns[0])
    rules = np.array(CLASS_RULES if folds.n_classes else REGRESSION_RULES)
    if random:
        largest = min(_MOST_RANDOM_NODE_SIZE, int(folds.n_train[0]))
        sizes = stream.sample(largest, length, replace=True) + 1
        mtry = stream.sample(n_columns, length, replace=True) + 1
        drawn = rules[stream.sample(len(rules), length, replace=True)]
        return {"min.node.size": sizes, "mtry": mtry, "splitrule": drawn}
    return crossed(
        {
            "mtry": mtry_steps(n_columns, folds.n_classes, length),
            "min.node.size": np.array([1 if folds.n_classes else 5]),
            "splitrule": rules[: min(length, 2)],
        }
    )


def _read_fraction(option: Parameter, given: Any, data: Dataset) -> Any:
    """Of all the rows: one fraction, or one to draw from each class."""
    if not isinstance(given, Mapping) and np.size(given) == 1:
        return read_values(option, np.ravel(given).tolist()).item()
    fractions = by_class(option, given, data)
    if sum(fractions) > 1 + 1e-12:
        raise InputError("sample_fraction by class gives shares of all rows: at most 1 in sum.")
    return fractions


def _fit_time(n_train: int, n_held: int, n_columns: int, settings: Settings) -> float:
    return int(settings.options["num.trees"]) * n_train * math.log2(n_train + 1) * (5 + n_columns)


def _parameters(rules: tuple[str, ...]) -> tuple[Parameter, ...]:
    mtry = Parameter("mtry", int, low=1, low_allowed=True, takes_fractions=True)
    return mtry, word("splitrule", rules), Parameter("min.node.size", int)


_CLASSIFIER = Method(
    name="ranger",
    label="Random forest",
    parameters=_parameters(CLASS_RULES),
    grid=_grid,
    score=_scorer(out_of_bag=False),
    fit=_fit,
    predict=_predict,
    fit_time=_fit_time,
    options=(
        count("num.trees", 500),
        word("importance", ("none", "impurity", "permutation"), "none"),
        Parameter("max.depth", int, low_allowed=True),
        flag("replace", True),
        Parameter("sample.fraction", high=1, read=_read_fraction),
        Parameter("num.threads", int, low_allowed=True),
    ),
    takes_weights=True,
    coding="splits",
    draws_in_any_prediction=True,
    out_of_bag=_scorer(out_of_bag=True),
    importance=_importance,
    final_model=final_model,
)
RANGER = replace(
    _CLASSIFIER, regression=replace(_CLASSIFIER, parameters=_parameters(REGRESSION_RULES))
)
