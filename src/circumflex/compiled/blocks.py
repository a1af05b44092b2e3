"""Several vectors of lanes at once: their sums, and their transpose."""

from typing import Any

import numpy as np
from numba import types

from circumflex.arrays import Floats
from circumflex.compiled.intrinsics import (
    Site,
    compiled_as,
)
from circumflex.compiled.lanes import DOUBLES, LANES, WIDTH, Lanes, shuffled


def _emit_interleave(half: int, site: Site, a: Any, b: Any) -> Any:
    order = [half + lane // 2 + WIDTH * (lane % 2) for lane in range(WIDTH)]
    return shuffled(site, a, order, b)


def _emit_totals(site: Site, *lanes: Any) -> Any:
    def added(a: Any, b: Any, first: list[int], second: list[int]) -> Any:
        return site.builder.fadd(shuffled(site, a, first, b), shuffled(site, a, second, b))

    a, b, c, d = (added(each, each, [0, 1, 2, 3], [4, 5, 6, 7]) for each in lanes)
    ab, cd = (added(*pair, [0, 4, 2, 6], [1, 5, 3, 7]) for pair in ((a, b), (c, d)))
    return shuffled(site, added(ab, cd, [0, 1, 4, 5], [2, 3, 6, 7]), [0, 1, 2, 3] * 2)


@compiled_as(LANES, _emit_totals)
def totals(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Lanes:
    """The four sums, in the first half of the lanes and again in the second."""
    return np.tile([a.sum(), b.sum(), c.sum(), d.sum()], 2)


def _emit_transpose(site: Site, matrix: Any, row: Any, column: Any) -> None:
    """Three perfect shuffles of eight vectors transpose them."""
    builder, array = (
        site.builder,
        site.context.make_array(site.types[0])(site.context, site.builder, matrix),
    )
    height, width = (builder.extract_value(array.shape, axis) for axis in (0, 1))
    for start in (row, column):
        for length in (height, width):
            site.check_bounds(start, start.type(WIDTH), length)

    def pointers(down: Any, across: Any) -> list[Any]:
        rows = (builder.mul(builder.add(down, down.type(i)), width) for i in range(WIDTH))
        cells = (builder.gep(array.data, [builder.add(each, across)]) for each in rows)
        return [builder.bitcast(cell, DOUBLES.as_pointer()) for cell in cells]

    lines = [builder.load(each, align=8, typ=DOUBLES) for each in pointers(row, column)]
    for _ in range(3):
        pairs = zip(lines[: WIDTH // 2], lines[WIDTH // 2 :], strict=True)
        lines = [_emit_interleave(half, site, a, b) for a, b in pairs for half in (0, WIDTH // 2)]
    for line, pointer in zip(lines, pointers(column, row), strict=True):
        builder.store(line, pointer, align=8)


@compiled_as(types.none, _emit_transpose)
def mirror_block(matrix: Floats, row: int, column: int) -> None:
    """Copy a square of `WIDTH` rows to the other side of a contiguous matrix's diagonal."""
    down, across = slice(row, row + WIDTH), slice(column, column + WIDTH)
    matrix[across, down] = matrix[down, across].T
