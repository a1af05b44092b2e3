"""The native calls that a saved object may stand for, the plainest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from circumflex.data.dataset import read_dataset
from circumflex.data.outcome import Task
from circumflex.errors import InputError, listing
from circumflex.inference.scoring import Metric
from circumflex.models.contract import Method
from circumflex.models.registry import find_method
from circumflex.rcompat.versions import RELEASES
from circumflex.selection.functions import METHOD_OF
from circumflex.training.call import read_grid
from rbridge.porting import arguments, recovery
from rbridge.porting.rds import Kind
from rbridge.porting.saved import OUTCOME, SavedCaret, as_table, literal
from rbridge.porting.source import Call, Named

_FUNCTIONS = {"train": "caret", "randomForest": "rf", "glm": "lr", "lm": "lm", "lda": "lda"}


@dataclass(frozen=True, eq=False)
class Given:
    """The object, its rows, and what the user has added."""

    saved: SavedCaret
    data: pd.DataFrame
    seed: int | None
    tune_grid: Any
    weights: Named | None
    metric: Metric | None

    @property
    def rows(self) -> tuple[Any, Any]:
        if self.saved.formula is not None:
            return self.saved.formula, Named("data", self.data)
        x = Named(f"data.drop(columns={OUTCOME!r})", self.data.drop(columns=OUTCOME))
        return x, Named(f"data[{OUTCOME!r}]", self.data[OUTCOME])

    @property
    def task(self) -> Task:
        n_classes = len((self.saved.root["obsLevels"] or self.saved.root["levels"]).texts)
        return "regression" if not n_classes else "two-class" if n_classes == 2 else "multi-class"

    @property
    def task_argument(self) -> str | None:
        """Only where the outcome's values would suggest the other."""
        x, y = (each.value if isinstance(each, Named) else each for each in self.rows)
        if read_dataset(x, y).outcome.task == self.task:
            return None
        return "regression" if self.task == "regression" else "classification"


def under_each_release(call: Call) -> Iterator[Call]:
    """With our corrections, and then without. Modern R can also be asked for its older sampling."""
    older = Call("RStream", (call.named["seed"],), {"sample_kind": "Rounding"})
    yield call
    yield call.changed(as_in="caret-7.0")
    yield call.changed(seed=older)
    yield call.changed(seed=older, as_in="caret-7.0")
    yield from (call.changed(as_in=name) for name in RELEASES if name != "caret-7.0")


def _train_call(
    given: Given, method: Method, resampling: dict[str, Any], **more: Any
) -> Iterator[Call]:
    root, control = given.saved.root, given.saved.control
    metric, summary = arguments.scoring_arguments(root, given.task, given.metric)
    options = arguments.model_options(list(root["dots"].items()), method, given.task)
    native = arguments.train_control(control, resampling, summary)
    is_function = control["selectionFunction"].kind == Kind.CLOSURE
    rules = [
        native.changed(selection_function=rule) for rule in ("oneSE", "tolerance") if is_function
    ]
    for steps in arguments.possible_steps(given.saved):
        for each in (native, *rules):
            named = {"method": method.name, "metric": metric, "pre_process": steps, "control": each}
            others = {"weights": given.weights, "task": given.task_argument}
            yield Call("train", given.rows, named | options | others | more)


def train_method(given: Given) -> Method:
    name = given.saved.root["method"].scalar
    if name == "custom":
        raise InputError("This object's method is R code of your own, which is never evaluated.")
    return find_method(name, given.task)


def stored_grid(given: Given) -> recovery.Columns | None:
    method, root = train_method(given), given.saved.root
    if given.tune_grid is not None:
        return arguments.grid_columns(read_grid(given.tune_grid, method), method)
    results = as_table(root["results"])
    return arguments.grid_columns(results if len(results) else as_table(root["bestTune"]), method)


def seeded_train_calls(given: Given) -> Iterator[Call]:
    """As the script had it: one seed gives the resamples, the grid and the seeds."""
    saved, method = given.saved, train_method(given)
    resampling = arguments.drawn_resampling(saved.control)
    length = literal(saved.argument("tuneL"))
    if saved.argument("tuneG") or given.tune_grid is not None:
        tuning: dict[str, Any] = {"tune_grid": stored_grid(given)}
    else:
        tuning = {"tune_length": None if length is None else int(length)}
        resampling |= {"search": "random"} if saved.control["search"].scalar == "random" else {}
    for seed in recovery.likely_seeds(saved.seeds) if given.seed is None else [given.seed]:
        yield from _train_call(given, method, resampling, **tuning, seed=seed)


def stored_train_calls(given: Given) -> list[Call]:
    """With the resamples, the candidates and the seeds as the object lists them."""
    saved = given.saved
    resampling = arguments.stored_resampling(saved)
    if saved.seeds:
        resampling["seeds"] = Named("saved.seeds", saved.seeds)
    seed = 1 if given.seed is None else given.seed
    return list(
        _train_call(given, train_method(given), resampling, tune_grid=stored_grid(given), seed=seed)
    )


def rfe_calls(given: Given) -> Iterator[Call]:
    saved, root, task = given.saved, given.saved.root, given.task
    classes = root["fit"].attribute("class").texts
    functions = next((name for kind, name in _FUNCTIONS.items() if kind in classes), None)
    if functions is None or saved.seeds:
        what = "a list of seeds" if saved.seeds else f"functions that fit {listing(classes)}"
        raise InputError(f"This rfe used {what}, which circumflex's does not take.")
    if given.seed is None and functions in ("rf", "caret"):
        raise InputError(
            "An rfe object holds no seeds, and this one drew random numbers. Pass seed= (--seed): "
            "the number given to set.seed just before the call."
        )
    if functions == "caret":
        options = arguments.inner_train(root, find_method(root["fit"]["method"].scalar, task), task)
    else:
        dots = [(name, node) for name, node in root["dots"].items() if name != "importance"]
        options = arguments.model_options(dots, find_method(METHOD_OF[functions], task), task)
    metric, summary = arguments.scoring_arguments(root, task, given.metric)
    sizes = root["results"]["Variables"].numbers.astype(int).tolist()
    drawn = [] if given.seed is None else [arguments.drawn_resampling(saved.control)]
    for resampling in (*drawn, arguments.stored_resampling(saved)):
        more = {"rerank": saved.control["rerank"].scalar or None, "summary_function": summary}
        named = {"sizes": sizes, "functions": functions, "metric": metric}
        named["control"] = Call("RfeControl", named=resampling | more)
        others = {"task": given.task_argument, "seed": 1 if given.seed is None else given.seed}
        yield Call("rfe", given.rows, named | options | others)
