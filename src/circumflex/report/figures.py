"""The figures of the studies, and of curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.inference.calibration import Calibration
from circumflex.inference.roc import Roc
from circumflex.protocols.grassi.study import GrassiResult
from circumflex.report.style import BLACK, BLUE, GREEN, GREY, REFERENCE, SERIES, plain
from circumflex.report.style import shown as shown
from circumflex.selection.ensemble.scoring import best_row
from circumflex.selection.ensemble.select import EnsembleResult

MOST_VARIABLES = 60
_FEATURE_SETS = {"all": "All features", "EN": "Selected by EN", "RFE": "Selected by RFE"}
_BACKDROP = {"facecolor": "white", "linewidth": 0, "pad": 1, "alpha": 0.85}


def interval_name(study: GrassiResult) -> str:
    """The intervals that a report shows. In lower case, it is how their columns start."""
    return "score" if study.search.is_sampled else "BCa"


def _whiskers(rows: pd.DataFrame, study: GrassiResult) -> Any:
    kind = interval_name(study).lower()
    lower, upper = rows[f"{kind}_lower"], rows[f"{kind}_upper"]
    return np.clip([rows["auc"] - lower, upper - rows["auc"]], 0, None)


def models(figure: Figure, study: GrassiResult) -> None:
    """Figure 1: each model's AUC as published, over the nested estimate."""
    axes, table = figure.subplots(), study.table2.dropna(subset="auc")
    learners = list(dict.fromkeys(model.entry.learner for model in study.search.models))
    places = table["learner"].map(learners.index).astype(float)
    sets = table["features"].map(list(_FEATURE_SETS).index)
    places += 0.24 * (sets - sets.groupby(table["learner"]).transform("mean"))
    for (features, label), (colour, marker, _) in zip(_FEATURE_SETS.items(), SERIES, strict=False):
        rows = table[table["features"] == features]
        if len(rows):
            axes.errorbar(
                places[rows.index],
                rows["auc"],
                _whiskers(rows, study),
                fmt=marker,
                color=colour,
                capsize=2.5,
                label=label,
            )
    if study.nested is not None:
        interval = study.nested.ci()
        axes.axhspan(interval.lower, interval.upper, color=GREEN, alpha=0.12, linewidth=0, zorder=0)
        axes.axhline(
            interval.estimate,
            color=GREEN,
            linestyle="--",
            zorder=1,
            label="Nested AUC and interval",
        )
    axes.axhline(0.5, **REFERENCE)
    axes.set_xticks(range(len(learners)), learners)
    measure = f"AUC on {study.search.n_pairs:,} pairs"
    axes.set(xlim=(-0.6, len(learners) - 0.4), ylabel=measure, ylim=(None, 1.005))
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1.2, handletextpad=0.5)


def single_features(figure: Figure, study: GrassiResult) -> None:
    """Figure 2: each variable's own AUC, by domain."""
    axes = figure.subplots()
    table = study.table4.nlargest(MOST_VARIABLES, "auc").sort_index()
    domains = pd.factorize(table["domain"])[0]
    has_domains = bool(study.settings.domains)
    places = pd.Series(np.arange(len(table)) + 1.4 * (domains + 1) * has_domains, table.index)
    figure.set_figheight(1.2 + 0.17 * (places.max() + 1))
    for above, colour, fill, label in (
        (True, BLACK, BLACK, "Lower limit above 0.5"),
        (False, GREY, "white", "Not above 0.5"),
    ):
        rows = table[table["above_chance"] == above]
        if len(rows):
            axes.errorbar(
                rows["auc"],
                places[rows.index],
                xerr=_whiskers(rows, study),
                fmt="o",
                color=colour,
                mfc=fill,
                label=label,
            )
    headings = (places.groupby(table["domain"], sort=False).min() - 1).head(
        len(table) * has_domains
    )
    axes.set_yticks(
        [*places, *headings],
        [plain(name) for name in [*table["variable"], *headings.index]],
        fontsize=8.5,
    )
    for heading in axes.get_yticklabels()[len(table) :]:
        heading.set(fontweight="bold", color=BLUE)
    axes.axvline(0.5, **REFERENCE)
    axes.tick_params(axis="y", length=0)
    n_pairs, interval = study.search.n_pairs, interval_name(study)
    axes.set(
        xlabel=f"AUC on {n_pairs:,} pairs, with its 95% {interval} interval",
        ylim=(places.max() + 0.8, -0.8),
        xlim=(None, 1.005),
    )
    figure.legend(loc="outside upper center", ncols=2)


def curves(figure: Figure, named: dict[str, Roc]) -> None:
    axes = figure.subplots()
    figure.set_size_inches(4.4, 4.0)
    for (name, curve), (colour, _, dashes) in zip(named.items(), SERIES, strict=False):
        axes.plot(
            1 - curve.specificities,
            curve.sensitivities,
            dashes,
            color=colour,
            label=f"{plain(name)} (AUC {curve.auc:.3f})",
        )
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.set(xlabel="1 \u2212 specificity", ylabel="Sensitivity", aspect="equal")
    axes.legend(loc="lower right", fontsize=8.5)


def calibration(figure: Figure, calibrations: Sequence[Calibration]) -> None:
    """Observed against predicted risk, and net benefit, before and after calibration."""
    (left, right), first = figure.subplots(1, 2), calibrations[0]
    figure.set_figheight(3.9)
    benefit = first.decision_curve()
    series = [(f"Uncalibrated (Brier {first.brier:.3f})", first.bins(), benefit["model"])]
    series += [
        (
            f"{each.method.capitalize()} ({each.calibrated_brier:.3f})",
            each.bins(calibrated=True),
            each.decision_curve()["calibrated"],
        )
        for each in calibrations
    ]
    for (label, bins, net), (colour, marker, dashes) in zip(series, SERIES, strict=False):
        left.plot(
            bins["predicted"], bins["observed"], dashes, marker=marker, color=colour, label=label
        )
        right.plot(benefit["threshold"], net, dashes, color=colour)
    left.plot([0, 1], [0, 1], **REFERENCE)
    left.set(xlabel="Predicted risk", ylabel="Observed share of events", title="Calibration")
    right.plot(
        benefit["threshold"],
        benefit["treat_all"],
        color=GREY,
        linewidth=2.2,
        zorder=0,
        label="Treat all",
    )
    right.axhline(0, **REFERENCE, label="Treat none")
    prevalence = first.is_event.mean()
    right.set(
        xlabel="Risk threshold",
        ylabel="Net benefit",
        title="Decision curve",
        ylim=(-0.3 * prevalence, 1.1 * prevalence),
    )
    right.legend(loc="upper right", fontsize=8.5)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def trade_off(figure: Figure, result: EnsembleResult) -> None:
    """Figure 3 of Pereira 2018: performance and stability against the size of the subset."""
    (upper, lower), table = figure.subplots(2, sharex=True), result.results
    figure.set_figheight(4.8)
    table = (
        table[table["classifier"] == result.classifier].set_index("k", drop=False).rename_axis(None)
    )
    size = 4 if len(table) < 30 else 0
    for name, (colour, marker, dashes) in zip(
        ("AUC", "Sensitivity", "Specificity"), SERIES, strict=False
    ):
        upper.plot(
            table[name.lower()], dashes, color=colour, marker=marker, markersize=size, label=name
        )
    lower.plot(table["stability"], color=GREEN, marker="D", markersize=size, label="Stability")
    lower.plot(table["stability_permuted"], "--", color=GREY, label="Stability, labels shuffled")
    betas_at: dict[int, list[str]] = {}
    for beta in result.settings.betas:
        betas_at.setdefault(best_row(table, beta), []).append(f"{beta:g}")
    for line, (k, betas) in enumerate(sorted(betas_at.items())):
        for axes in (upper, lower):
            axes.axvline(k, **REFERENCE | {"color": BLACK})
        side, offset = ("right", -3) if k > table["k"].mean() else ("left", 3)
        label = f"\u03b2 = {', '.join(betas)}: k = {k}"
        upper.annotate(
            label,
            (k, 0),
            (offset, 4 + 11 * line),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            ha=side,
            fontsize=8.5,
            bbox=_BACKDROP,
        )
    lower.xaxis.set_major_locator(MaxNLocator(integer=True))
    upper.set(
        ylabel=f"Performance of {result.classifier}", ylim=(min(0.3, upper.get_ylim()[0]), 1.01)
    )
    lower.set(
        ylabel="Kuncheva index",
        xlabel="Number of features, k",
        ylim=(min(0, lower.get_ylim()[0]), 1.04),
    )
    figure.legend(loc="outside upper center", ncols=5, columnspacing=1.1, handletextpad=0.5)
