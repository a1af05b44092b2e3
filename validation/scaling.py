"""How time and memory grow with rows, columns and workers: `python -m validation.scaling`."""

import sys
import time
import tracemalloc

from distributed import Client, get_task_stream

import circumflex as cx
from validation.cohorts import cohort
from validation.hardship import dask_cluster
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


def cluster():
    """What the scheduler and the caller spend on each task, beside what the workers do."""
    table, pairs = cohort(123, 36), cx.TrainControl("lpocv", search="random", max_pairs=600)
    works = {
        "svmRadial": lambda **where: cx.train(
            *_apart(table), "svmRadial", control=pairs, tune_length=200, seed=1, **where
        ),
        "repeated_rfe": lambda **where: cx.repeated_rfe(*_apart(table), runs=8, seed=1, **where),
    }
    with dask_cluster(2) as (address, _), Client(address) as client:
        for name, work in works.items():
            work(scheduler=client)
            before, started = client.run_on_scheduler(time.process_time), time.monotonic()
            with get_task_stream(client) as stream:
                here = cpu_seconds(lambda work=work: work(scheduler=client))
                wall = time.monotonic() - started
            there, tasks = client.run_on_scheduler(time.process_time) - before, stream.data
            spans = [s for task in tasks for s in task["startstops"] if s["action"] == "compute"]
            busy = sum(span["stop"] - span["start"] for span in spans)
            print(
                f"{name}: {len(tasks)} tasks of {busy / len(tasks):.3f} s and "
                f"{sum(task['nbytes'] for task in tasks) / len(tasks) / 1e3:.0f} kB "
                f"in {wall:.1f} s; each: scheduler {there / len(tasks) * 1e3:.1f} ms, "
                f"caller {here / len(tasks) * 1e3:.1f} ms."
            )


def tables():
    print("| Work |", " | ".join(f"{n:,} x {p:,}" for n, p in SHAPES), "|\n|---|---|---|---|---|")
    for name, work in WORK.items():
        cpu_seconds(lambda work=work: work(cohort(*SHAPES[0])))
        figures = [measured(work, cohort(*shape)) for shape in SHAPES]
        print(f"| {name} |", " | ".join(figures), "|", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("tables", "cluster"):
        {"tables": tables, "cluster": cluster}[part]()
