"""How time and memory grow with rows and columns: `python -m validation.scaling`."""

import tracemalloc

import circumflex as cx
from validation.cohorts import cohort
from validation.speed_of_features import METHODS
from validation.timing import cpu_seconds

SHAPES = [(123, 36), (1230, 36), (100, 500), (100, 5000)]
FOLDS = cx.TrainControl("cv", 5)
NETWORKS = ("multinom", "nnet")  # They refuse this many weights.


def _training(method):
    return lambda d: cx.train(
        "y ~ .",
        d,
        method,
        metric="ROC",
        control=FOLDS,
        tune_grid=METHODS[method][0],
        pre_process=["center", "scale"],
        seed=1,
        n_jobs=1,
    )


def _apart(d):
    return d.select_dtypes("number"), d["y"]


WORK = {method: _training(method) for method in METHODS if method not in NETWORKS} | {
    "rfe": lambda d: cx.rfe(*_apart(d), [4, 16], control=cx.RfeControl("cv", 3), ntree=100, seed=1),
    "sbf": lambda d: cx.sbf(*_apart(d), functions="lda", control=cx.SbfControl("cv", 3), seed=1),
    "pca": lambda d: cx.pre_process(_apart(d)[0], ["nzv", "pca"]),
    "corr": lambda d: cx.pre_process(_apart(d)[0], "corr"),
    "rank_features": lambda d: cx.rank_features(*_apart(d)),
    "ensemble_select": lambda d: cx.ensemble_select(*_apart(d), sizes=[4, 16], repeats=1, seed=1),
}


def measured(work, table):
    """CPU seconds, and the peak of numpy's and Python's memory in MB."""
    seconds = cpu_seconds(lambda: work(table))
    tracemalloc.start()
    cpu_seconds(lambda: work(table))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} s, {peak / 1e6:.0f} MB"


def main():
    print("| Work |", " | ".join(f"{n:,} x {p:,}" for n, p in SHAPES), "|\n|---|---|---|---|---|")
    for name, work in WORK.items():
        cpu_seconds(lambda work=work: work(cohort(*SHAPES[0])))
        figures = [measured(work, cohort(*shape)) for shape in SHAPES]
        print(f"| {name} |", " | ".join(figures), "|", flush=True)


if __name__ == "__main__":
    main()
