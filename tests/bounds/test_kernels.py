"""Every kernel on simulated data that are tied, nearly tied or degenerate.

An index out of range raises IndexError and fails the test. A call may refuse degenerate data with
one of our own errors, but it must answer for ordinary ties.
"""

import itertools

import numpy as np
import pytest

import circumflex as cx
from circumflex.data.outcome import TASKS
from circumflex.models import kernels
from circumflex.models.registry import METHODS, methods_for
from circumflex.preprocess.steps import CARET_STEPS
from circumflex.selection.rankers.registry import RANKERS
from tests.models import awkward
from tests.support import FEW_ROUNDS

pytestmark = pytest.mark.filterwarnings("ignore")

SEEDS = range(awkward.N_SEEDS)
N_CLASSES = {"two-class": 2, "multi-class": 4, "regression": 0}
OPTIONS = {
    "ranger": {"num_trees": 8, "importance": "permutation"},
    "rf": {"ntree": 8, "importance": True},
    "nnet": {"maxit": 10},
    "xgbTree": {"tune_grid": FEW_ROUNDS},
    "gbm": {
        "tune_grid": {
            "n.trees": [3, 8],
            "interaction.depth": [6, 6],
            "shrinkage": [0.5, 0.5],
            "n.minobsinnode": [1, 1],
        }
    },
}


def tables(seed, n_classes):
    """Each table, and whether it must get an answer. The sizes lie around multiples of 8."""
    for number, kind in enumerate([awkward.tied, awkward.differences, awkward.adjacent]):
        for n_rows in (63 + number, 130):
            table = awkward.table_of(kind, seed, n_classes, n_rows, with_factor=n_rows < 100)
            yield table, kind is awkward.differences and n_rows > 100
    for kind in (awkward.huge, awkward.subnormal, awkward.constant):
        yield awkward.table_of(kind, seed, n_classes, 48), False
    for n_rows in (4, 8, 9, 17):
        table = awkward.table_of(awkward.differences, seed, n_classes, n_rows)
        yield table, False
        yield table.assign(**{f"copy{i}": table.a + i % 2 for i in range(n_rows)}), False
    table = awkward.table_of(awkward.differences, seed, n_classes, 41)
    yield table[["a", "y"]], False
    yield table.assign(b=1.0, c=np.arange(41) == 0), False
    yield table.assign(a=table.y.rank(), b=table.b * 1e150, c=table.c * 1e-150), False
    yield table.assign(y=table.y.where(table.index < 6, table.y[0])), False


def on_every_table(call, n_classes):
    for seed in SEEDS:
        for number, (table, must_answer) in enumerate(tables(seed, n_classes)):
            try:
                call(table.drop(columns="y"), table.y, 100 * seed + number)
            except cx.CircumflexError:
                if must_answer:
                    raise


def each_method():
    """Methods that share kernels go to one worker, which then compiles them once."""
    for task in TASKS:
        for method in methods_for(task):
            family = METHODS[method][0].replace("gausspr", "svm")
            yield pytest.param(method, task, marks=pytest.mark.xdist_group(family))


@pytest.mark.parametrize(("method", "task"), list(each_method()))
def test_methods(method, task, monkeypatch):
    def call(x, y, seed):
        monkeypatch.setattr(kernels, "ONE_MATRIX_ABOVE", 0 if seed % 3 == 1 else 1000)
        scheme = {"method": "boot", "number": 2} if seed % 2 else {"method": "cv", "number": 3}
        control = cx.TrainControl(**scheme, class_probs=task != "regression" and seed % 4 < 3)
        options = {"tune_length": 2, "control": control, "seed": seed} | OPTIONS.get(method, {})
        if method in ("gbm", "rpart") and seed % 3 == 0:
            options["weights"] = np.random.default_rng(seed).uniform(0.01, 3, len(y))
        kind = "regression" if task == "regression" else "classification"
        fit = cx.train(x, y, method, task=kind, n_jobs=1, **options)
        assert len(fit.predict(x)) == len(x)
        assert len(fit.predict(x[:1])) == 1

    on_every_table(call, N_CLASSES[task])


@pytest.mark.xdist_group("r")
@pytest.mark.parametrize("n_classes", [0, 2])
def test_forests_on_other_samples_than_the_bootstrap(n_classes):
    def call(x, y, seed):
        control = cx.TrainControl("cv", 2, search="random", class_probs=n_classes > 0)
        shared = {"control": control, "seed": seed, "n_jobs": 1, "replace": seed % 2 == 0}
        shared["task"] = "classification" if n_classes else "regression"
        sample = {"weights": np.arange(1, len(y) + 1)}
        if n_classes and shared["replace"]:
            sample = {"sample_fraction": dict.fromkeys(y, 0.5)}
        cx.train(x, y, "ranger", tune_length=6, num_trees=4, **sample, **shared)
        sizes = dict.fromkeys(y, 3) if n_classes else 5
        cx.train(x, y, "rf", tune_length=1, ntree=4, sampsize=sizes, maxnodes=3, **shared)

    on_every_table(call, n_classes)


@pytest.mark.xdist_group("svm.method")
def test_many_sigmas_of_a_gaussian_process():
    def call(x, y, seed):
        grid, control = {"sigma": np.geomspace(0.2, 1, 50)}, cx.TrainControl("boot", 1)
        fit = cx.train(x, y, "gaussprRadial", tune_grid=grid, control=control, seed=seed)
        assert len(fit.results) == 50

    on_every_table(call, 2)


@pytest.mark.xdist_group("rpart.method")
@pytest.mark.parametrize("step", CARET_STEPS)
def test_preprocessing(step):
    def call(x, y, seed):
        if CARET_STEPS[step].imputes:
            x = x.assign(a=x.a.mask(np.random.default_rng(seed).random(len(x)) < 0.3))
        control = cx.TrainControl("boot", 2)
        fit = cx.train(x, y, "rpart", pre_process=step, control=control, seed=seed)
        assert len(fit.predict(x)) == len(x)

    on_every_table(call, 2)


@pytest.mark.xdist_group("knn")
@pytest.mark.parametrize("sampling", ["down", "up", "smote"])
def test_sampling(sampling):
    def call(x, y, seed):
        kept = (y == "p") | (y.index % 3 > 0)
        control = cx.TrainControl("boot", 2, sampling=sampling)
        assert len(cx.train(x[kept], y[kept], "knn", control=control, seed=seed).results) == 3

    on_every_table(call, 2)


@pytest.mark.xdist_group("knn")
@pytest.mark.parametrize("scheme", ["lpocv", "tlpocv", "LOOCV", "boot632"])
def test_resampling_and_metrics(scheme):
    def call(x, y, seed):
        control = cx.TrainControl(scheme)
        for metric in ("ROC", "Accuracy", "logLoss"):
            if metric == "ROC" or not scheme.endswith("lpocv"):
                fit = cx.train(x[:24], y[:24], "knn", metric=metric, control=control, seed=seed)
                assert len(fit.results) == 3

    on_every_table(call, 2)


@pytest.mark.xdist_group("glmnet.method")
@pytest.mark.parametrize(("ranker", "raw"), list(itertools.product(RANKERS, [False, True])))
def test_rankers(ranker, raw):
    def call(x, y, seed):
        assert len(cx.rank_features(x, y, ranker, raw=raw)) == x.shape[1]

    on_every_table(call, 2)


@pytest.mark.xdist_group("checks")
def test_inference_and_filters():
    def call(x, y, seed):
        first, second = (cx.roc(y, each, event="q") for each in (x.a, x.a[::-1].to_numpy()))
        assert 0 <= first.auc <= 1
        cx.near_zero_var(x)
        cx.calibrate(y, x.a.rank(pct=True) * 0.9, event="q", seed=seed)
        first.ci(method="bootstrap", n_boot=20, seed=seed)
        cx.roc_test(first, second, method="bootstrap", n_boot=20, seed=seed)
        cx.roc_test(first, second)
        cx.find_linear_combos(x.select_dtypes("number"))

    on_every_table(call, 2)
