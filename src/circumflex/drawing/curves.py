"""ROC curves, calibration plots, decision curves and lift curves."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure

from circumflex.arrays import Floats
from circumflex.drawing.style import GREY, REFERENCE, SERIES, many_series, plain
from circumflex.drawing.style import shown as shown

RocPoints = tuple[Floats, Floats, float]
"""The specificities, the sensitivities and the AUC."""
RiskLine = tuple[str, pd.DataFrame, "pd.Series[float]"]
"""A label, the `predicted` and `observed` risk in bins, and the net benefit by threshold."""


def roc_curves(figure: Figure, named: Mapping[str, RocPoints]) -> None:
    axes = figure.subplots()
    figure.set_size_inches(4.4, 4.0)
    for (name, (specificities, sensitivities, auc)), (colour, _, dashes) in zip(
        named.items(), SERIES, strict=False
    ):
        axes.plot(
            1 - specificities,
            sensitivities,
            dashes,
            color=colour,
            label=f"{plain(name)} (AUC {auc:.3f})",
        )
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.set(xlabel="1 \u2212 specificity", ylabel="Sensitivity", aspect="equal")
    axes.legend(loc="lower right", fontsize=8.5)


def calibration(
    figure: Figure, lines: Sequence[RiskLine], treat_all: "pd.Series[float]", prevalence: float
) -> None:
    """Observed against predicted risk, and net benefit by threshold."""
    left, right = figure.subplots(1, 2)
    figure.set_figheight(3.9)
    for (label, bins, net), (colour, marker, dashes) in zip(lines, SERIES, strict=False):
        left.plot(
            bins["predicted"], bins["observed"], dashes, marker=marker, color=colour, label=label
        )
        right.plot(net, dashes, color=colour)
    left.plot([0, 1], [0, 1], **REFERENCE)
    left.set(xlabel="Predicted risk", ylabel="Observed share of events", title="Calibration")
    right.plot(
        treat_all,
        color=GREY,
        linewidth=2.2,
        zorder=0,
        label="Treat all",
    )
    right.axhline(0, **REFERENCE, label="Treat none")
    right.set(
        xlabel="Risk threshold",
        ylabel="Net benefit",
        title="Decision curve",
        ylim=(-0.3 * prevalence, 1.1 * prevalence),
    )
    right.legend(loc="upper right", fontsize=8.5)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def gains(figure: Figure, models: Mapping[str, pd.DataFrame], pct: float, event: object) -> None:
    """In the shaded triangle, from testing at random to testing all the events first."""
    axes = figure.subplots()
    figure.set_size_inches(4.6, 4.2)
    axes.fill([0, pct, 100], [0, 100, 100], color=GREY, alpha=0.15, linewidth=0)
    for (name, rows), (colour, _, dashes) in zip(models.items(), many_series(), strict=False):
        tested, found = [0, *rows["CumTestedPct"]], [0, *rows["CumEventPct"]]
        axes.plot(tested, found, dashes, color=colour, label=plain(name))
    axes.set(xlabel="% of rows tested", ylabel=f"% of {plain(event)} found", aspect="equal")
    axes.legend(loc="lower right")


def lifts(figure: Figure, models: Mapping[str, pd.DataFrame], event: object) -> None:
    axes = figure.subplots()
    for (name, rows), (colour, _, dashes) in zip(models.items(), many_series(), strict=False):
        axes.plot(rows["cuts"], rows["lift"], dashes, color=colour, label=plain(name))
    axes.axhline(1, **REFERENCE)
    axes.set(xlabel=f"Cut-off for the probability of {plain(event)}", ylabel="Lift")
    axes.legend()
