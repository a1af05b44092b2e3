"""The parity matrix: `python -m validation.matrix [cases for each pairing] [seed]`.

It has R redo every case, writes the table in docs/parity-matrix.md, and fails on any difference
that it cannot explain.
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import circumflex as cx
import rbridge
from rbridge.tolerances import method_limit
from validation import datasets
from validation.cases import RESAMPLING, STEPS, draw_case, pairings

PAGE = Path(__file__).parents[1] / "docs" / "parity-matrix.md"
LAST_BITS = 2.0**-50
AGREE, ROUNDING, R_FAILS, DIFFER = "agree", "rounding decides", "R fails", "unexplained"
NO_FIT = "no fit"
INTRODUCTION = """\
# The parity matrix

`python -m validation.matrix {size} {seed}` wrote this page. For each method and kind of outcome it
draws {size} cases from {n_data} real data sets, {n_schemes} resampling schemes and {n_steps} sets
of preprocessing steps, with a metric, a search, a formula or x/y, case weights or sampling, and a
seed. `rbridge.check` then has R redo each one whole. The data sets are
{names}.

**{n_agree} of {n_compared} cases agree, and {n_differ} differ without explanation.** Another
{n_no_fit} were drawn but cannot be fitted, such as gbm on a few dozen rows, and were not sent to R.
The rest are explained by a test:

- **Rounding decides {n_rounding}.** They use `pca` or a linear or polynomial SVM, where R's
  linear algebra rounds otherwise than ours, and rescaling the columns by 1e-15 moves our own
  predictions by more than the tolerance.
- **R fails in {n_r_fails}.** Its glmnet overflows to NaN or warns that it did not converge, or
  caret stops because a fit failed that fails here too.

The largest differences are over the cases that agree: absolute, and relative above 1.

{versions}.

"""


def turns_on_rounding(case, fit):
    again = case.fit(nudge=LAST_BITS)
    limit = method_limit(case.method, separated=False, is_regression=case.task == "regression")
    pairs = [(fit.evaluation.predictions, again.evaluation.predictions)]
    pairs.append(
        (fit.predict_table(fit.data.predictors), again.predict_table(again.data.predictors))
    )
    return not all(
        np.allclose(one[part], other[part], max(limit, 1e-8), max(limit, 1e-8), equal_nan=True)
        for one, other in pairs
        for part in (0, 1)
    )


def explanation(case, fit, report):
    first = next(stage for stage in report.stages if not stage.agrees)
    gave_up = first.theirs == "nan" or any("not reached after" in each for each in report.warnings)
    if case.method == "glmnet" and first.name in ("predictions", "final model") and gave_up:
        return R_FAILS
    rounds_otherwise = "pca" in case.steps or case.method in ("svmPoly", "svmLinear")
    return ROUNDING if rounds_otherwise and turns_on_rounding(case, fit) else DIFFER


def judge(place):
    case = draw_case(*place)
    row = {"method": case.method, "outcome": case.task, "case": case}
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = case.fit()
        except cx.FitError:
            return row | {"verdict": NO_FIT}
        try:
            report = rbridge.check(fit, max_fits=None)
        except rbridge.RError as error:
            is_explained = (fit.evaluation.predictions.failures > 0).any()
            return row | {"verdict": R_FAILS if is_explained else DIFFER, "detail": str(error)}
        if not report.ok:
            return row | {"verdict": explanation(case, fit, report), "detail": str(report)}
    largest = report.table.groupby("stage")["largest_difference"].max()
    predictions = largest.filter(["predictions", "final model"]).max()
    return row | {"verdict": AGREE, "predictions": predictions, "metrics": largest.get("metrics")}


def table_of(rows):
    lines = [
        "| Method | Outcome | Agree | Rounding decides | R fails | Unexplained | Predictions | "
        "Metrics |"
    ]
    lines.append("|---" * 8 + "|")
    for (method, outcome), some in rows.groupby(["method", "outcome"]):
        counts = [
            (some["verdict"] == verdict).sum() for verdict in (AGREE, ROUNDING, R_FAILS, DIFFER)
        ]
        largest = [
            f"{some[name].max():.0e}".replace("0e+00", "0") for name in ("predictions", "metrics")
        ]
        lines.append(f"| {' | '.join(map(str, [method, outcome, *counts, *largest]))} |")
    return "\n".join(lines) + "\n"


def main(size=20, seed=1):
    places = [(*pairing, number, seed) for pairing in pairings() for number in range(size)]
    with ProcessPoolExecutor() as pool:
        rows = pd.DataFrame(pool.map(judge, places, chunksize=4))
    for row in rows[rows["verdict"].isin([DIFFER, ROUNDING, R_FAILS])].itertuples():
        print(f"{row.verdict}: {row.case}\n{row.detail * (row.verdict == DIFFER)}\n")
    counts, versions = rows["verdict"].value_counts(), rbridge.status()
    introduction = INTRODUCTION.format(
        size=size,
        seed=seed,
        n_data=len(datasets.SOURCES),
        n_schemes=len(RESAMPLING),
        n_steps=len(set(STEPS)),
        names=", ".join(datasets.SOURCES),
        n_agree=counts.get(AGREE, 0),
        n_compared=len(rows) - counts.get(NO_FIT, 0),
        n_rounding=counts.get(ROUNDING, 0),
        n_r_fails=counts.get(R_FAILS, 0),
        n_differ=counts.get(DIFFER, 0),
        n_no_fit=counts.get(NO_FIT, 0),
        versions=", ".join(f"{name} {versions[name]}" for name in list(versions)[1:]),
    )
    PAGE.write_text(introduction + table_of(rows))
    print(counts.to_string())
    return int(DIFFER in counts)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
