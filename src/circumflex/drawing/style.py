"""How figures look. Colours are Okabe and Ito's, and shapes or dashes repeat what they say."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Concatenate, ParamSpec

import matplotlib
from matplotlib.figure import Figure

Data = ParamSpec("Data")

BLUE, ORANGE, GREEN, GREY, BLACK = "#0072B2", "#D55E00", "#009E73", "#8C8C8C", "#000000"
WIDTH = 7.0
SERIES = ((BLACK, "o", "-"), (BLUE, "s", "--"), (ORANGE, "^", "-."), (GREEN, "D", ":"))
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":", "zorder": 0}
_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 5.5,
    "lines.linewidth": 1.4,
    "savefig.dpi": 300,
    "svg.fonttype": "none",
    "svg.hashsalt": "circumflex",
}


def many_series() -> Iterator[tuple[str, str, str]]:
    """Colours, markers and dashes without end. No two of the first 28 look alike."""
    colours = itertools.cycle((BLUE, ORANGE, GREEN, BLACK, "#CC79A7", "#E69F00", "#56B4E9"))
    for colour, (_, marker, dashes) in zip(colours, itertools.cycle(SERIES)):
        yield colour, marker, dashes


def style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


def drawn(
    draw: Callable[Concatenate[Figure, Data], None], *data: Data.args, **named: Data.kwargs
) -> Figure:
    return _on(Figure(), lambda figure: draw(figure, *data, **named))


def shown(
    draw: Callable[Concatenate[Figure, Data], None], *data: Data.args, **named: Data.kwargs
) -> Figure:
    """A figure that pyplot knows of, so that notebooks and `plt.show()` display it."""
    from matplotlib import pyplot

    return _on(pyplot.figure(), lambda figure: draw(figure, *data, **named))


def _on(figure: Figure, draw: Callable[[Figure], None]) -> Figure:
    figure.set_layout_engine("constrained")
    figure.set_size_inches(WIDTH, 4)
    with style():
        draw(figure)
    return figure


def plain(text: object, most: int = 48) -> str:
    """Users' text is never read as mathematics."""
    whole = str(text)
    return (whole if len(whole) <= most else whole[: most - 1] + "\u2026").replace("$", r"\$")
