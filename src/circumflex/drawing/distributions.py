"""How values are spread, in groups: models' metrics over resamples, and predictors by class."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import stats

from circumflex.arrays import Floats
from circumflex.drawing.style import BLUE, ORANGE, REFERENCE, WIDTH, many_series, plain
from circumflex.drawing.style import shown as shown

Groups = Mapping[str, Floats]
"""The values of each model or class, without gaps."""

_POINTS: dict[str, Any] = {"linestyle": "none", "markersize": 3.5, "mfc": "none", "alpha": 0.7}
_ELLIPSE_RADIUS = np.sqrt(stats.chi2.ppf(0.95, 2))


def _grid(figure: Figure, titles: list[str]) -> list[Axes]:
    n_across = 2 if len(titles) == 4 else min(len(titles), 3)
    n_down = -(-len(titles) // n_across)
    figure.set_figheight(max(3.2, 2.3 * n_down))
    panels = [figure.add_subplot(n_down, n_across, place + 1) for place in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(plain(title, 28))
    return panels


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if len(labels) > 1:
        figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 5))


def _bandwidth(values: Floats) -> float:
    """Silverman's rule of thumb, which is R's default."""
    deviation = values.std(ddof=1)
    return float(0.9 * (min(deviation, stats.iqr(values) / 1.34) or deviation) / len(values) ** 0.2)


def _density(axes: Axes, groups: Groups) -> None:
    """A group whose values are all alike has only its marks on the axis."""
    for (name, values), (colour, _, dashes) in zip(groups.items(), many_series(), strict=False):
        across, heights = np.empty(0), np.empty(0)
        if len(np.unique(values)) > 1:
            width = _bandwidth(values)
            across = np.linspace(values.min() - 3 * width, values.max() + 3 * width, 200)
            heights = stats.gaussian_kde(values, width / values.std(ddof=1))(across)
        axes.plot(across, heights, dashes, color=colour, label=plain(name))
        axes.plot(values, np.zeros(len(values)), "|", color=colour, alpha=0.6)


def densities(figure: Figure, panels: Mapping[str, Groups]) -> None:
    for axes, groups in zip(_grid(figure, list(panels)), panels.values(), strict=True):
        _density(axes, groups)
    figure.supylabel("Density", fontsize="medium")
    _legend(figure, figure.axes[0])


def _name_groups(axes: Axes, groups: Groups) -> None:
    labels = [plain(name, 16) for name in groups]
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if len("".join(labels)) > 20 else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.set_xlim(-0.5, len(labels) - 0.5)


def boxes(figure: Figure, panels: Mapping[str, Groups]) -> None:
    for axes, groups in zip(_grid(figure, list(panels)), panels.values(), strict=True):
        look: dict[str, Any] = {"medianprops": {"color": ORANGE}, "widths": 0.55}
        axes.boxplot(list(groups.values()), positions=range(len(groups)), **look)
        _name_groups(axes, groups)


def strips(figure: Figure, panels: Mapping[str, Groups]) -> None:
    """Points are moved sideways by a fixed pattern, so that equal values can be told apart."""
    for axes, groups in zip(_grid(figure, list(panels)), panels.values(), strict=True):
        for place, values in enumerate(groups.values()):
            shifts = np.arange(len(values)) * 0.618 % 1 - 0.5
            axes.plot(place + 0.4 * shifts, values, marker="o", color=BLUE, **_POINTS)
        _name_groups(axes, groups)


def against_outcome(figure: Figure, table: pd.DataFrame, outcome: Floats, name: str) -> None:
    for axes, column in zip(_grid(figure, list(table.columns)), table, strict=True):
        axes.plot(table[column], outcome, marker="o", color=BLUE, **_POINTS)
    figure.supylabel(plain(name), fontsize="medium")


def _diagonal(axes: Axes, values: pd.DataFrame) -> None:
    """The line on which two models do equally well."""
    ends = [values.min().min(), values.max().max()]
    axes.plot(ends, ends, **REFERENCE)


def two_models(figure: Figure, values: pd.DataFrame, metric: str) -> None:
    """A point per resample."""
    axes, (across, up) = figure.subplots(), values.columns
    figure.set_size_inches(4.4, 4.2)
    axes.plot(values[across], values[up], "o", color=BLUE, alpha=0.7)
    _diagonal(axes, values)
    axes.set(xlabel=plain(across), ylabel=plain(up), title=plain(metric), aspect="equal")


def parallel(figure: Figure, values: pd.DataFrame, metric: str) -> None:
    """A line per resample."""
    axes = figure.subplots()
    axes.plot(values.to_numpy().T, color=BLUE, alpha=0.5, linewidth=0.9)
    axes.set_xticks(range(values.shape[1]), [plain(name) for name in values.columns])
    axes.set_ylabel(plain(metric))


def _ellipse(points: Floats) -> Floats:
    """[axis, point]: around 95% of a normal distribution with these points' mean and covariance."""
    variances, directions = np.linalg.eigh(np.cov(points.T))
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = _ELLIPSE_RADIUS * np.array([np.cos(angles), np.sin(angles)])
    stretched = directions * np.sqrt(variances.clip(0)) @ circle
    return np.asarray(points.mean(axis=0)[:, None] + stretched)


def pairs(figure: Figure, groups: Mapping[str, pd.DataFrame], ellipses: bool = False) -> None:
    """Each column against each other one, with the names on the diagonal."""
    names = list(next(iter(groups.values())).columns)
    side = max(min(WIDTH, 2.2 * len(names)), 0.9 * len(names))
    figure.set_size_inches(side, side)
    grid = figure.subplots(len(names), len(names), sharex="col", sharey="row", squeeze=False)
    for (row, up), (column, across) in itertools.product(enumerate(names), repeat=2):
        axes = grid[row, column]
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_locator(MaxNLocator(3))
        if row == column:
            axes.text(0.5, 0.5, plain(up, 16), ha="center", va="center", transform=axes.transAxes)
            continue
        for (name, table), (colour, marker, _) in zip(groups.items(), many_series(), strict=False):
            points = table[[across, up]].dropna().to_numpy()
            axes.plot(*points.T, marker=marker, color=colour, label=plain(name), **_POINTS)
            if ellipses and len(points) > 2:
                axes.plot(*_ellipse(points), color=colour, linewidth=0.9)
    _legend(figure, grid[0, 1])


def all_models(figure: Figure, values: pd.DataFrame, metric: str) -> None:
    """Each model against each other one, with a point per resample."""
    pairs(figure, {metric: values})
    for axes in figure.axes:
        if axes.lines:
            _diagonal(axes, values)
    figure.suptitle(plain(metric))
