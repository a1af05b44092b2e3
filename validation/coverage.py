"""How honest is the nested estimate? `python -m validation.coverage [runs] [workers]`

Each run simulates a cohort, runs a reduced study on it, and compares the estimates with the truth:
the AUC of the whole-sample model on 10,000 fresh subjects.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import circumflex as cx
from circumflex.data.dataset import read_dataset
from circumflex.protocols.grassi.search import run_search
from circumflex.running.runner import Runner
from circumflex.training.repeatable import InnerLimits

SIZES = ((15, 45), (30, 93), (60, 180))
SHIFTS = {"noise": 0.0, "signal": 0.8}
N_VARIABLES, N_INFORMATIVE, CORRELATION, N_PAIRS = 20, 4, 0.3, 50
FIRST_SEED = 400  # The inflation of the variance was chosen on the seeds below this.
REDUCED = cx.Grassi(
    learners=["SVM", "kNN"],
    selections=["RFE"],
    candidates=3,
    rfe_runs=1,
    rfe_folds=3,
    rfe_trees=30,
    rfe_sizes=[2, 4, 8],
    inner_max_pairs=N_PAIRS,
)


def cohort(rng, n_events, n_others, shift):
    y = np.repeat([1, 0], [n_events, n_others])
    x = np.sqrt(1 - CORRELATION) * rng.normal(size=(len(y), N_VARIABLES))
    x += np.sqrt(CORRELATION) * rng.normal(size=(len(y), 1))
    x[:, :N_INFORMATIVE] += shift * y[:, None]
    return read_dataset(x, y)


def one_run(task):
    sizes, kind, seed = task
    rng = np.random.default_rng([seed, *sizes, list(SHIFTS).index(kind)])
    data = cohort(rng, *sizes, SHIFTS[kind])
    stream = cx.RStream(int(rng.integers(2**31 - 1)))
    search = run_search(REDUCED, data, stream, InnerLimits(N_PAIRS), Runner())
    interval = cx.nested(search, seed=stream, n_jobs=1).ci()
    fresh = cohort(rng, 2500, 7500, SHIFTS[kind])
    scores = search.predict_table(fresh.predictors).probabilities[0, :, 0]
    return {
        "data": kind,
        "subjects": sum(sizes),
        "truth": cx.roc(fresh.outcome.is_event, scores).auc,
        "published": search.estimate,
        "nested": interval.estimate,
        "lower": interval.lower,
        "upper": interval.upper,
    }


def summary(runs):
    """Means, with their Monte Carlo standard errors."""
    runs = runs.assign(
        covered=runs.truth.between(runs.lower, runs.upper), width=runs.upper - runs.lower
    )
    lines = [
        "| Data | Subjects | Truth | As published | Nested | Coverage | Width |",
        "|---" * 7 + "|",
    ]
    for (kind, subjects), cell in runs.groupby(["data", "subjects"]):
        means = [
            f"{cell[name].mean():.3f} ({cell[name].sem():.3f})"
            for name in ("truth", "published", "nested")
        ]
        coverage = f"{cell.covered.mean():.1%} ({100 * cell.covered.sem():.1f})"
        lines.append(
            f"| {kind} | {subjects} | {' | '.join(means)} | {coverage} | {cell.width.mean():.2f} |"
        )
    return "\n".join(lines)


def simulate(n_runs=400, n_workers=None):
    tasks = [
        (sizes, kind, seed)
        for seed in range(FIRST_SEED, FIRST_SEED + n_runs)
        for sizes in SIZES
        for kind in SHIFTS
    ]
    with ProcessPoolExecutor(n_workers) as pool:
        return pd.DataFrame(pool.map(one_run, tasks, chunksize=6))


if __name__ == "__main__":
    print(summary(simulate(*map(int, sys.argv[1:]))))
