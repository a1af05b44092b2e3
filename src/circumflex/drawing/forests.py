"""A forest's out-of-bag error as its trees are added."""

import itertools

import pandas as pd
from matplotlib.figure import Figure

from circumflex.drawing.style import SERIES, plain


def error_curves(figure: Figure, curves: pd.DataFrame) -> None:
    """The first column is for all rows, and any others are for the classes."""
    axes = figure.subplots()
    overall, *others = SERIES
    looks = itertools.chain([overall], itertools.cycle(others))
    lines = [
        axes.plot(curves.index, values, color=colour, linestyle=dashes)[0]
        for values, (colour, _, dashes) in zip(curves.to_numpy().T, looks, strict=False)
    ]
    measure = "mean squared error"
    if len(lines) > 1:
        measure = "error rate"
        axes.legend(lines, [plain(name) for name in curves.columns])
    axes.set(xlabel="Trees", ylabel=f"Out-of-bag {measure}")
