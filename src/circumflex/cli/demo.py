"""The demo: selection, a tuned SVM under leave-pair-out and a BCa interval, redone by R."""

import sys
from pathlib import Path

import pandas as pd

import circumflex as cx
import rbridge
from circumflex.data.examples import AD_DATA_CREDIT

SEED = 42
EVENT = "Impaired"
N_EVENTS, N_OTHERS = 20, 40


def demo_table() -> pd.DataFrame:
    """The first rows of each class, with the classic markers and every fifth other column."""
    data = cx.ad_data()
    markers = ["tau", "p_tau", "Ab_42", "age", "male", "Genotype"]
    others = data.columns.drop([*markers, "Class"])[::5]
    place = data.groupby("Class").cumcount()
    kept = place < data["Class"].eq(EVENT).map({True: N_EVENTS, False: N_OTHERS})
    return data.loc[kept, [*markers, *others, "Class"]].reset_index(drop=True)


def run_demo(out: Path | None, with_r: bool, n_jobs: int | None) -> bool:
    """Return whether R agreed, or was not asked."""
    table = demo_table()
    x, y = table.drop(columns="Class"), table["Class"]
    print(f"Real Alzheimer biomarker data, a subset of {AD_DATA_CREDIT}.\n")
    folds = cx.RfeControl("cv", 10)
    profile = cx.rfe(x, y, [2, 4, 8, 16], control=folds, event=EVENT, seed=SEED, progress=True)
    print(profile, end="\n\n")
    fit = cx.train(
        x[profile.opt_variables],
        y,
        "svmRadial",
        control=cx.TrainControl("lpocv", search="random"),
        tune_length=50,
        event=EVENT,
        seed=SEED,
        n_jobs=n_jobs,
        progress=True,
    )
    interval = fit.pairs.ci("bca", n_boot=10_000, seed=SEED)
    print(fit, interval.display().without_notes(), sep="\n\n")
    print("This AUC is optimistic, since selection and tuning saw every subject.")
    results = {"rfe": profile, "svm": interval}
    if out is not None:
        for name, result in results.items():
            rbridge.to_script(result, out / name, overwrite=True)
        profile.results.to_csv(out / "rfe" / "results.csv", index=False)
        fit.results.to_csv(out / "svm" / "results.csv", index=False)
    if not with_r:
        return True
    print("\nR is redoing it, which takes about a minute.", file=sys.stderr, flush=True)
    reports = {name: rbridge.check(result, max_fits=500) for name, result in results.items()}
    for name, report in reports.items():
        print(f"\n{name}: {report}")
    return all(report.ok for report in reports.values())
