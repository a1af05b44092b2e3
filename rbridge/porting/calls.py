"""The native calls that a saved object may stand for, the plainest first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import read_dataset
from circumflex.data.frames import as_frame
from circumflex.data.outcome import Task
from circumflex.errors import InputError
from circumflex.inference.scoring import Metric
from circumflex.models.registry import find_method
from circumflex.rcompat.versions import RELEASES
from circumflex.selection.functions import FUNCTIONS
from rbridge.porting import arguments, recovery
from rbridge.porting.language import literal
from rbridge.porting.methods import StoredMethod, stored_method
from rbridge.porting.refusals import leaves_gaps_to_method, rfe_functions, size_rule
from rbridge.porting.rows import OUTCOME, WEIGHTS, as_table
from rbridge.porting.saved import SavedCaret
from rbridge.porting.source import Call, Named, UnknownSeed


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
        formula = self.saved.formula
        aside = [name for name in (OUTCOME, WEIGHTS) if name in self.data.columns]
        text = f"data.drop(columns={aside!r})" if aside else "data"
        table = Named(text, self.data.drop(columns=aside))
        if formula is not None:
            return formula, table
        return table, Named(f"data[{OUTCOME!r}]", self.data[OUTCOME])

    @property
    def task(self) -> Task:
        return task_of(self.saved)

    @cached_property
    def method(self) -> StoredMethod:
        """That of train, or of the train within an rfe."""
        root = self.saved.root
        x, y = (each.value if isinstance(each, Named) else each for each in self.rows)
        name = (root["fit"] if self.saved.is_rfe else root)["method"].scalar
        return stored_method(name, self.task, read_dataset(x, y, task=self.task_argument))

    @cached_property
    def task_argument(self) -> str | None:
        """Only where the outcome's values would suggest the other."""
        x, y = (each.value if isinstance(each, Named) else each for each in self.rows)
        if read_dataset(x, y).outcome.task == self.task:
            return None
        return "regression" if self.task == "regression" else "classification"


def task_of(saved: SavedCaret) -> Task:
    n_classes = len((saved.root["obsLevels"] or saved.root["levels"]).texts)
    return "regression" if not n_classes else "two-class" if n_classes == 2 else "multi-class"


def under_each_release(call: Call) -> Iterator[Call]:
    """With our corrections, and then without. Modern R can also be asked for its older sampling."""
    seed = call.named["seed"]
    older: Call | UnknownSeed = Call("RStream", (seed,), {"sample_kind": "Rounding"})
    if isinstance(seed, UnknownSeed):
        older = seed._replace(rounding=True)
    yield call
    yield call.changed(as_in="caret-7.0")
    yield call.changed(seed=older)
    yield call.changed(seed=older, as_in="caret-7.0")
    for name, rules in RELEASES.items():
        if rules.rounding:
            yield call.changed(as_in=name, seed=older if isinstance(seed, UnknownSeed) else seed)


def _train_call(given: Given, resampling: dict[str, Any], **more: Any) -> Iterator[Call]:
    root, control = given.saved.root, given.saved.control
    metric, summary = arguments.scoring_arguments(root, given.task, given.metric)
    options = given.method.arguments(list(root["dots"].items()), more.get("tune_grid"))
    if given.task == "regression":
        options.pop("parms", None)  # rpart reads them only for classes.
    if leaves_gaps_to_method(given.saved, given.data):
        options["na_action"] = "pass"
    native = arguments.train_control(control, resampling, summary)
    for steps in arguments.possible_steps(given.saved):
        named = {"method": None, "metric": metric, "pre_process": steps, "control": native}
        others = {"weights": given.weights, "task": given.task_argument}
        yield Call("train", given.rows, named | options | others | more)


def _given_grid(grid: Any) -> pd.DataFrame:
    if isinstance(grid, Mapping):
        return as_frame({name: np.ravel(values) for name, values in grid.items()})
    return pd.DataFrame(grid) if isinstance(grid, list) else as_frame(grid)


def stored_grid(given: Given) -> recovery.Columns | None:
    method = given.method.record
    root = given.saved.root
    if given.tune_grid is not None:
        return arguments.grid_columns(_given_grid(given.tune_grid), method)
    results = as_table(root["results"])
    return arguments.grid_columns(results if len(results) else as_table(root["bestTune"]), method)


def seeded_train_calls(given: Given) -> Iterator[Call]:
    """As the script had it: one seed gives the resamples, the grid and the seeds."""
    saved = given.saved
    resampling = arguments.drawn_resampling(saved.control)
    length = literal(saved.argument("tuneL"))
    if saved.argument("tuneG") or given.tune_grid is not None:
        tuning: dict[str, Any] = {"tune_grid": stored_grid(given)}
    else:
        tuning = {"tune_length": None if length is None else int(length)}
        resampling |= {"search": "random"} if saved.control["search"].scalar == "random" else {}
    for seed in recovery.likely_seeds(saved.seeds) if given.seed is None else [given.seed]:
        yield from _train_call(given, resampling, **tuning, seed=seed)


def stored_train_calls(given: Given) -> list[Call]:
    """With the resamples, the candidates and the seeds as the object lists them."""
    saved = given.saved
    resampling = arguments.stored_resampling(saved)
    if saved.seeds:
        resampling["seeds"] = Named("saved.seeds", saved.seeds)
    # Once every fit has its stored seed, nothing tells whether a seed that was passed is right.
    seed = UnknownSeed() if saved.seeds or given.seed is None else given.seed
    return list(_train_call(given, resampling, tune_grid=stored_grid(given), seed=seed))


def rfe_calls(given: Given) -> Iterator[Call]:
    saved = given.saved
    root = given.saved.root
    task = given.task
    functions = rfe_functions(root)
    draws = functions in ("rf", "treebag", "caret") and not saved.seeds
    if given.seed is None and draws:
        raise InputError(
            "An rfe object holds no seeds, and this one drew random numbers. Pass seed= (--seed): "
            "the number given to set.seed just before the call."
        )
    if functions == "caret":
        options = arguments.inner_train(root, given.method.record, task, given.method.arguments)
    else:
        dots = list(root["dots"].items())
        options = arguments.model_options(dots, find_method(FUNCTIONS[functions].method_name, task))
    metric, summary = arguments.scoring_arguments(root, task, given.metric)
    sizes = root["results"]["Variables"].numbers.astype(int).tolist()
    plans = [(arguments.stored_resampling(saved), given.seed if draws else UnknownSeed())]
    if given.seed is not None:
        plans.insert(0, (arguments.drawn_resampling(saved.control), given.seed))
    for resampling, seed in plans:
        more = {"rerank": saved.control["rerank"].scalar or None, "summary_function": summary}
        more["select_size"] = size_rule(saved.control)
        more["seeds"] = Named("saved.seeds", saved.seeds) if saved.seeds else None
        named = {"sizes": sizes, "functions": functions, "metric": metric}
        named["control"] = Call("RfeControl", named=resampling | more)
        others = {"task": given.task_argument, "seed": seed}
        yield Call("rfe", given.rows, named | options | others)
