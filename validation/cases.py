"""The cases of the parity matrix: every method and outcome type, under drawn settings."""

import random
from dataclasses import dataclass

import numpy as np

import circumflex as cx
from circumflex.data.outcome import TASKS
from circumflex.models.registry import find_method, methods_for
from validation import datasets

RESAMPLING = {
    "cv": {"number": 4},
    "repeatedcv": {"number": 3, "repeats": 2},
    "boot": {"number": 3},
    "boot632": {"number": 3},
    "LGOCV": {"number": 3},
    "timeslice": {"initial_window": 70, "horizon": 20, "skip": 19, "fixed_window": False},
    "grouped cv": {"number": 4},
    "lpocv": {"max_pairs": 12},
    "oob": {},
    "none": {},
}
STEPS = [
    (),
    (),
    ("center", "scale"),
    ("zv", "range"),
    ("nzv", "corr", "center"),
    ("nzv", "pca"),
    ("YeoJohnson", "scale"),
    ("BoxCox", "center", "scale"),
    ("nzv", "spatialSign"),
]
METRICS = {
    "two-class": ["Accuracy", "Kappa", "ROC", "logLoss", "AUC", "Balanced_Accuracy"],
    "multi-class": ["Accuracy", "Kappa", "logLoss", "AUC", "Mean_Balanced_Accuracy"],
    "regression": ["RMSE", "Rsquared", "MAE"],
}
_SLOW_AT_RANDOM = ("gbm", "svmPoly", "svmLinear")


@dataclass(frozen=True)
class Case:
    method: str
    task: str
    data: str
    resampling: str
    steps: tuple
    metric: str | None
    search: str
    formula: bool
    extra: str | None
    """Case weights, or a kind of sampling."""
    seed: int

    def fit(self, nudge=0.0):
        """`nudge` rescales each column by up to that share, which changes only roundings."""
        x, y = datasets.load(self.data)
        numbers = x.select_dtypes("number")
        x = x.assign(
            **numbers * (1 + nudge * np.random.default_rng(0).uniform(-1, 1, numbers.shape[1]))
        )
        if self.method == "qda":  # A rare level would leave a class without variation.
            x = x.select_dtypes("number")
        rng = np.random.default_rng(self.seed)
        if self.resampling == "timeslice":  # Several of the tables are sorted by their outcome.
            order = rng.permutation(len(x))
            x, y = x.iloc[order], y.iloc[order]
        control = cx.TrainControl(
            self.resampling.removeprefix("grouped "),
            search=self.search,
            sampling=None if self.extra == "weights" else self.extra,
            **RESAMPLING[self.resampling],
        )
        return cx.train(
            *((f"{y.name} ~ .", x.join(y)) if self.formula else (x, y)),
            self.method,
            metric=self.metric,
            control=control,
            tune_length=1 if self.resampling == "none" else 2,
            pre_process=self.steps,
            weights=rng.uniform(0.5, 3, len(x)) if self.extra == "weights" else None,
            groups=np.arange(len(x)) % 31 if "grouped" in self.resampling else None,
            seed=self.seed,
            n_jobs=1,
            **self._options(),
        )

    def _options(self):
        if self.method == "nnet" and self.task == "regression":
            return {"linout": True}
        return {"ntree": 40} if self.method == "rf" else {}


def _schemes(method, task):
    barred = {"lpocv": task != "two-class", "oob": method != "rf", "none": method == "naive_bayes"}
    return [name for name in RESAMPLING if not barred.get(name)]


def draw_case(method, task, number, seed):
    """Data sets and schemes take turns, so that few cases cover them all. The rest is drawn."""
    draw = random.Random(f"{method} {task} {number} {seed}")
    names, schemes = datasets.names_for(task), _schemes(method, task)
    data, resampling = names[(number + seed) % len(names)], schemes[(number + seed) % len(schemes)]
    data = draw.choice(names) if number >= len(schemes) else data
    x, _ = datasets.load(data)
    has_gaps, has_factors = x.isna().any(axis=None), x.shape != x.select_dtypes("number").shape
    steps = draw.choice(STEPS) + (draw.choice(["knnImpute", "medianImpute"]),) * int(has_gaps)
    extras = [None, None, None, *["weights"] * 2 * find_method(method, task).takes_weights]
    if task != "regression" and resampling != "oob":
        extras += ["down", "up", *["smote"] * (not has_gaps and not has_factors)]
    search = draw.choice(["grid", "random"])
    is_too_wide = method == "pls" and {"pca", "corr", "nzv"} & set(steps)  # R then stops.
    if is_too_wide or resampling == "none" or (method in _SLOW_AT_RANDOM and draw.random() < 0.8):
        search = "grid"
    return Case(
        method=method,
        task=task,
        data=data,
        resampling=resampling,
        steps=steps,
        metric=None if resampling in ("oob", "lpocv") else draw.choice(METRICS[task]),
        search=search,
        formula=draw.random() < 0.4,
        extra=draw.choice(extras),
        seed=draw.randrange(1, 100_000),
    )


def pairings():
    return [(method, task) for task in TASKS for method in methods_for(task)]
