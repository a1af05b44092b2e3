"""The best Gini split of one column in one node.

Splits that gain equally on paper are told apart by rounding, so impurity is summed as in rpart.
"""

from typing import NamedTuple

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline

SMALLEST_LEAF = 7


class Scan(NamedTuple):
    left: Floats
    right: Floats
    by_level: Floats
    """[level, class]"""
    rates: Floats
    order: Ints
    sides: Ints
    """Where the factor just scanned sends each level: -1 left, +1 right, 0 if it is absent."""


@inline
def _impurity(scan: Scan, n_left: int, n_right: int) -> tuple[float, bool]:
    """Of both sides together, and whether the left one leans to the earlier classes."""
    impurity = lean = 0.0
    for group in range(len(scan.left)):
        left, right = scan.left[group] / n_left, scan.right[group] / n_right
        impurity += n_left * (left * (1 - left))
        impurity += n_right * (right * (1 - right))
        lean += group * (left - right)
    return impurity, lean < 0


@inline
def _open(counts: Floats, n_rows: int, scan: Scan) -> float:
    impurity = 0.0
    for group in range(len(counts)):
        scan.left[group], scan.right[group], share = 0.0, counts[group], counts[group] / n_rows
        impurity += n_rows * (share * (1 - share))
    return impurity


@helper
def best_cut(
    values: Floats, classes: Ints, rows: Ints, counts: Floats, scan: Scan
) -> tuple[float, float, int]:
    """From rows in ascending order: the gain, the cut, and the side that lower values go to."""
    whole = best = _open(counts, len(rows), scan)
    cut, side = 0.0, 0
    for n_left in range(1, len(rows) - SMALLEST_LEAF + 1):
        row, following = rows[n_left - 1], rows[n_left]
        scan.left[classes[row]] += 1
        scan.right[classes[row]] -= 1
        if n_left >= SMALLEST_LEAF and values[row] != values[following]:
            impurity, leans_early = _impurity(scan, n_left, len(rows) - n_left)
            if impurity < best:
                best = impurity
                cut = (values[row] + values[following]) / 2
                side = -1 if leans_early else 1
    return whole - best, cut, side


@helper
def _order_levels(values: Floats, classes: Ints, rows: Ints, n_levels: int, scan: Scan) -> int:
    """List the levels present by their share of the first class, and return how many there are."""
    for level in range(n_levels):
        scan.by_level[level, 0] = scan.by_level[level, 1] = scan.sides[level] = 0
    for row in rows:
        scan.by_level[int(values[row]), classes[row]] += 1
    n_present = 0
    for level in range(n_levels):
        size = scan.by_level[level, 0] + scan.by_level[level, 1]
        if size:
            place, scan.rates[level] = n_present, scan.by_level[level, 0] / size
            while place and scan.rates[scan.order[place - 1]] > scan.rates[level]:
                scan.order[place], place = scan.order[place - 1], place - 1
            scan.order[place], n_present = level, n_present + 1
    return n_present


@helper
def best_grouping(
    values: Floats, classes: Ints, rows: Ints, counts: Floats, n_levels: int, scan: Scan
) -> float:
    """The gain of the best split of a factor between two classes. It is left in `scan.sides`."""
    whole = best = _open(counts, len(rows), scan)
    n_present, n_left = _order_levels(values, classes, rows, n_levels, scan), 0
    for moved in range(n_present - 1):
        for group in range(2):
            count = scan.by_level[scan.order[moved], group]
            scan.left[group], scan.right[group] = (
                scan.left[group] + count,
                scan.right[group] - count,
            )
            n_left += int(count)
        if min(n_left, len(rows) - n_left) >= SMALLEST_LEAF:
            impurity, leans_early = _impurity(scan, n_left, len(rows) - n_left)
            if impurity < best:
                best = impurity
                for place in range(n_present):
                    scan.sides[scan.order[place]] = -1 if (place <= moved) == leans_early else 1
    return whole - best
