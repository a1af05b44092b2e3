"""The figures of the two papers."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.drawing.style import BLACK, BLUE, GREEN, GREY, REFERENCE, SERIES, plain
from circumflex.drawing.style import shown as shown

MOST_VARIABLES = 60
_FEATURE_SETS = {"all": "All features", "EN": "Selected by EN", "RFE": "Selected by RFE"}
_BACKDROP = {"facecolor": "white", "linewidth": 0, "pad": 1, "alpha": 0.85}


def _whiskers(rows: pd.DataFrame) -> Any:
    return np.clip([rows["auc"] - rows["lower"], rows["upper"] - rows["auc"]], 0, None)


def models(
    figure: Figure, table: pd.DataFrame, n_pairs: int, nested: tuple[float, float, float] | None
) -> None:
    """Figure 1 of Grassi 2018: each model's AUC, over the nested estimate and its limits."""
    axes = figure.subplots()
    learners = list(table["learner"].unique())
    places = table["learner"].map(learners.index).astype(float)
    sets = table["features"].map(list(_FEATURE_SETS).index)
    places += 0.24 * (sets - sets.groupby(table["learner"]).transform("mean"))
    for (features, label), (colour, marker, _) in zip(_FEATURE_SETS.items(), SERIES, strict=False):
        rows = table[table["features"] == features]
        if len(rows):
            axes.errorbar(
                places[rows.index],
                rows["auc"],
                _whiskers(rows),
                fmt=marker,
                color=colour,
                capsize=2.5,
                label=label,
            )
    if nested is not None:
        estimate, lower, upper = nested
        axes.axhspan(lower, upper, color=GREEN, alpha=0.12, linewidth=0, zorder=0)
        axes.axhline(
            estimate,
            color=GREEN,
            linestyle="--",
            zorder=1,
            label="Nested AUC and interval",
        )
    axes.axhline(0.5, **REFERENCE)
    axes.set_xticks(range(len(learners)), learners)
    measure = f"AUC on {n_pairs:,} pairs"
    axes.set(xlim=(-0.6, len(learners) - 0.4), ylabel=measure, ylim=(None, 1.005))
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1.2, handletextpad=0.5)


def single_features(figure: Figure, table: pd.DataFrame, has_domains: bool, measure: str) -> None:
    """Figure 2: each variable's own AUC, by domain."""
    axes = figure.subplots()
    table = table.nlargest(MOST_VARIABLES, "auc").sort_index()
    domains = pd.factorize(table["domain"])[0]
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
                xerr=_whiskers(rows),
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
    axes.set(
        xlabel=measure,
        ylim=(places.max() + 0.8, -0.8),
        xlim=(None, 1.005),
    )
    figure.legend(loc="outside upper center", ncols=2)


def trade_off(
    figure: Figure, table: pd.DataFrame, best_sizes: dict[float, int], classifier: str
) -> None:
    """Figure 3 of Pereira 2018: performance and stability against the size of the subset."""
    upper, lower = figure.subplots(2, sharex=True)
    figure.set_figheight(4.8)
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
    for beta, k in best_sizes.items():
        betas_at.setdefault(k, []).append(f"{beta:g}")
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
    upper.set(ylabel=f"Performance of {classifier}", ylim=(min(0.3, upper.get_ylim()[0]), 1.01))
    lower.set(
        ylabel="Kuncheva index",
        xlabel="Number of features, k",
        ylim=(min(0, lower.get_ylim()[0]), 1.04),
    )
    figure.legend(loc="outside upper center", ncols=5, columnspacing=1.1, handletextpad=0.5)
