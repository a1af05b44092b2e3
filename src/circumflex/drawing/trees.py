"""A decision tree, drawn from the top down, with each branch labelled by its rule."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from circumflex.drawing.style import BLUE, GREEN, GREY, ORANGE, plain

MOST_LEAVES = 32
_COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", GREY)
_FONT_SIZE = 8.5
_INCHES_PER_CHARACTER = 0.072
_INCHES_PER_LINE = 0.145
_LINE_LENGTH = 22
_DARKEST = 0.55


class Box(NamedTuple):
    """A node. The root is number 1, and the children of k are 2k and 2k + 1."""

    rule: str
    """What leads here from the parent."""
    lines: Sequence[str]
    group: int
    """Which colour."""
    strength: float
    """From 0 for white to 1."""


def tree(figure: Figure, boxes: Mapping[int, Box], groups: Sequence[str], caption: str) -> None:
    shown = _top_levels(boxes)
    places = _places(shown)
    rules = {number: _wrapped(box.rule) for number, box in shown.items()}
    lines = {number: [plain(line, 40) for line in box.lines] for number, box in shown.items()}
    n_leaves, depth = int(max(places.values())) + 1, max(shown).bit_length()
    longest = max(len(line) for each in [*rules.values(), *lines.values()] for line in each)
    n_lines = max(map(len, rules.values())) + max(map(len, lines.values())) + 3.5
    width = max(n_leaves * (longest * _INCHES_PER_CHARACTER + 0.2), 6)
    figure.set_size_inches(width, depth * n_lines * _INCHES_PER_LINE + 0.7)
    axes = figure.subplots()
    axes.set(xlim=(-0.5, n_leaves - 0.5), ylim=(depth - 0.6, -0.4))
    axes.set_axis_off()
    for number, box in shown.items():
        if number > 1:
            _branch(axes, number, places, "\n".join(rules[number]))
        is_cut_short = 2 * number in boxes and 2 * number not in shown
        _node(axes, number, places[number], box, "\n".join(lines[number]), is_cut_short)
    if len(shown) < len(boxes):
        caption += f"\nThe top {depth} levels: the tree goes on below the dashed boxes."
    figure.supxlabel(caption, fontsize=_FONT_SIZE, color="#555555")
    if 0 < len(groups) <= len(_COLOURS):
        keys = [Patch(color=_tint(group, 1)) for group in range(len(groups))]
        names = [plain(name, 24) for name in groups]
        figure.legend(keys, names, loc="outside upper center", ncols=min(len(groups), 4))


def _top_levels(boxes: Mapping[int, Box]) -> dict[int, Box]:
    """As many whole levels as can be read."""
    shown = dict(boxes)
    while (len(shown) + 1) // 2 > MOST_LEAVES:
        depth = max(shown).bit_length()
        shown = {number: box for number, box in shown.items() if number.bit_length() < depth}
    return shown


def _places(boxes: Mapping[int, Box]) -> dict[int, float]:
    """Leaves are evenly spaced, and a parent is midway between its children."""
    depth = max(boxes).bit_length()
    leaves = [number for number in boxes if 2 * number not in boxes]
    leaves.sort(key=lambda number: number << (depth - number.bit_length()))
    places = {number: float(place) for place, number in enumerate(leaves)}
    for number in sorted(boxes.keys() - places.keys(), reverse=True):
        places[number] = (places[2 * number] + places[2 * number + 1]) / 2
    return places


def _wrapped(rule: str) -> list[str]:
    lines = textwrap.wrap(rule, _LINE_LENGTH, max_lines=3, placeholder=" \u2026")
    return [plain(line) for line in lines]


def _tint(group: int, strength: float) -> tuple[float, float, float]:
    colour = to_rgb(_COLOURS[group % len(_COLOURS)])
    red, green, blue = (1 - _DARKEST * strength * (1 - part) for part in colour)
    return red, green, blue


def _branch(axes: Axes, number: int, places: Mapping[int, float], rule: str) -> None:
    level, own, parent = number.bit_length() - 1, places[number], places[number // 2]
    axes.plot([parent, own, own], [level - 1, level - 1, level], color=GREY, linewidth=1, zorder=1)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    axes.text(own, level - 0.5, rule, ha="center", va="center", size=_FONT_SIZE, bbox=backing)


def _node(axes: Axes, number: int, place: float, box: Box, text: str, is_cut_short: bool) -> None:
    frame = {
        "boxstyle": "round,pad=0.35",
        "facecolor": _tint(box.group, box.strength),
        "edgecolor": "#444444",
        "linewidth": 0.8,
        "linestyle": "--" if is_cut_short else "-",
    }
    level = number.bit_length() - 1
    axes.text(place, level, text, ha="center", va="center", size=_FONT_SIZE, bbox=frame)
