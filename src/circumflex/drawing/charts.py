"""The plots that caret draws of its results."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circumflex.drawing.style import BLUE, ORANGE, REFERENCE, SERIES, plain
from circumflex.drawing.style import shown as shown

_MOST_LINES = 4
_LONGEST_TITLE = 110


def _mark_choice(axes: Axes, across: Any, height: float) -> None:
    look: dict[str, Any] = {"markersize": 12, "mfc": "none", "markeredgewidth": 1.6}
    axes.plot([across], [height], "o", color=ORANGE, label="Chosen", **look)
    axes.legend()


def _scale(values: "pd.Series[Any]") -> str:
    is_wide = values.dtype.kind == "f" and values.min() > 0 and values.max() > 20 * values.min()
    return "log" if is_wide and values.name != "alpha" else "linear"


def spread(figure: Figure, values: "pd.Series[Any]", title: str) -> None:
    """One metric over the resamples."""
    axes = figure.subplots()
    axes.hist(values.dropna().astype(float), bins=20, color=BLUE)
    axes.set(xlabel=plain(values.name), ylabel="Resamples", title=plain(title, _LONGEST_TITLE))


def tuning(
    figure: Figure, results: pd.DataFrame, metric: str, best: dict[str, Any], title: str
) -> None:
    """The metric against the parameters that vary, with the `best` values marked."""
    results = results.copy()
    best = dict(best)
    for name in (name for name in best if results[name].dtype.kind not in "if"):
        results[name], best[name] = [plain(value) for value in results[name]], plain(best[name])
    sizes = {name: results[name].nunique() for name in best}
    varied = sorted(
        (name for name in reversed(best) if sizes[name] > 1), key=lambda name: -sizes[name]
    )
    if len(varied) == 1 or len(results.drop_duplicates(varied[1:])) <= _MOST_LINES:
        _lines(figure.subplots(), results, metric, varied, best)
    else:
        axes = figure.subplots()
        (across, up) = varied[:2]
        points = axes.scatter(results[across], results[up], c=results[metric], cmap="viridis")
        axes.set(xlabel=plain(across), ylabel=plain(up))
        _set_log_scales(axes, results[across], results[up])
        figure.colorbar(points, label=plain(metric))
        _mark_choice(axes, best[across], best[up])
    figure.axes[0].set_title(plain(title, _LONGEST_TITLE))


def _set_log_scales(axes: Axes, *sides: "pd.Series[Any]") -> None:
    for set_scale, values in zip((axes.set_xscale, axes.set_yscale), sides, strict=False):
        if _scale(values) == "log":
            set_scale("log")


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _lines(
    axes: Axes, results: pd.DataFrame, metric: str, varied: list[str], best: dict[str, Any]
) -> None:
    across, others = varied[0], varied[1:]
    groups = [rows for _, rows in results.groupby(others)] if others else [results]
    for rows, (colour, marker, dashes) in zip(groups, SERIES, strict=False):
        label = ", ".join(plain(f"{name} = {_short(rows[name].iloc[0])}") for name in others)
        axes.plot(rows[across], rows[metric], dashes, marker=marker, color=colour, label=label)
    axes.set(xlabel=plain(across), ylabel=plain(metric))
    _set_log_scales(axes, results[across])
    is_best = np.all([results[name] == best[name] for name in varied], axis=0)
    _mark_choice(axes, best[across], results.loc[is_best, metric].iloc[0])


def sizes(figure: Figure, by_size: "pd.Series[float]", chosen: int, title: str) -> None:
    """A metric against the number of variables."""
    axes = figure.subplots()
    axes.plot(by_size, "o-", color=BLUE, markersize=4)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Variables", ylabel=plain(by_size.name), title=plain(title, _LONGEST_TITLE))
    _mark_choice(axes, chosen, by_size[chosen])


def _panels(figure: Figure, titles: list[str], labels: list[Any]) -> list[Axes]:
    """A panel for each title, with a line for each label, the first on top."""
    n_across = min(len(titles), 3)
    n_down = -(-len(titles) // n_across)
    figure.set_figheight(n_down * (1.0 + 0.25 * len(labels)))
    grid = figure.subplots(n_down, n_across, sharey=True, squeeze=False).ravel()
    grid[0].set_yticks(range(len(labels)), [plain(label) for label in labels])
    grid[0].set_ylim(len(labels) - 0.5, -0.5)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(plain(title))
    for axes in grid[len(titles) :]:
        axes.remove()
    return list(grid[: len(titles)])


def importance(figure: Figure, table: pd.DataFrame) -> None:
    places = np.arange(len(table))
    for axes, name in zip(
        _panels(figure, list(table.columns), list(table.index)), table, strict=True
    ):
        axes.hlines(places, 0, table[name], color=BLUE, linewidth=1)
        axes.plot(table[name], places, "o", color=BLUE)
        axes.set_xlabel("Importance")


def boxes(figure: Figure, by_metric: dict[str, pd.DataFrame]) -> None:
    """Each model's metrics over the resamples."""
    models = list(next(iter(by_metric.values())).columns)
    for axes, table in zip(
        _panels(figure, list(by_metric), models), by_metric.values(), strict=True
    ):
        values = [table[model].dropna() for model in models]
        look: dict[str, Any] = {"medianprops": {"color": ORANGE}, "manage_ticks": False}
        axes.boxplot(values, orientation="horizontal", positions=range(len(models)), **look)


def means(figure: Figure, by_metric: dict[str, pd.DataFrame], level: float) -> None:
    """Each model's `mean`, with an interval that stretches `reach` to either side."""
    models = list(next(iter(by_metric.values())).index)
    for axes, table in zip(
        _panels(figure, list(by_metric), models), by_metric.values(), strict=True
    ):
        axes.errorbar(table["mean"], range(len(table)), xerr=table["reach"], fmt="o", color=BLUE)
    figure.set_figheight(figure.get_figheight() + 0.3)
    figure.supxlabel(f"Mean over the resamples, with a {level:.0%} t interval", fontsize="medium")


def differences(figure: Figure, table: pd.DataFrame) -> None:
    """Each pair of models' mean difference, with its interval."""
    metrics = list(table["metric"].unique())
    pairs = list((table["first"] + " \u2212 " + table["second"]).unique())
    for axes, metric in zip(_panels(figure, metrics, pairs), metrics, strict=True):
        rows = table[table["metric"] == metric]
        reach = rows["upper"] - rows["difference"]
        axes.errorbar(rows["difference"], range(len(rows)), xerr=reach, fmt="o", color=BLUE)
        axes.axvline(0, **REFERENCE)
        axes.set_xlabel("Difference")


def confusion(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    counts = table.to_numpy()
    figure.set_size_inches(2.4 + 0.6 * len(table), 1.8 + 0.6 * len(table))
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > counts.max() / 2 else "black"
        axes.text(column, row, f"{round(count, 1):,}", ha="center", va="center", color=colour)
    labels = [plain(label) for label in table.index]
    axes.set_xticks(range(len(labels)), labels)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Reference", ylabel="Prediction")
