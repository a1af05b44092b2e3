"""CART's search for a split (Breiman et al. 1984), by Gini, information or sums of squares.

Habits of rpart's that are kept: sums run in its order, because rounding decides between splits that
gain equally on paper; the first of equal splits wins; and the side with the lower mean, of the
outcome or of the class codes, becomes the left child.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline


class Scan(NamedTuple):
    """A row adds its amount to one sum of a side: its class's, or a regression's only one."""

    groups: Ints
    amounts: Floats
    case_weights: Floats
    weights: Floats
    """A case weight times its class's factor. These four are by row."""
    factors: Floats
    """By class, from its prior and its losses. By default 1 on paper, but they round."""
    left: Floats
    right: Floats
    by_level: Floats
    """[level, each sum, and then the weight and the number of rows]"""
    rates: Floats
    order: Ints
    sides: Ints
    """Where the factor just scanned sends each level: -1 left, +1 right, 0 if it is absent."""
    known: Ints
    """Room for a list of rows if some values are missing, and otherwise empty."""
    min_bucket: int
    by_information: bool


@helper
def list_known(values: Floats, rows: Ints, scan: Scan) -> int:
    """List the rows whose value is not missing in `scan.known`, and count them."""
    count = 0
    for row in rows:
        if not np.isnan(values[row]):
            scan.known[count] = row
            count += 1
    return count


@inline
def _share_impurity(share: float, scan: Scan) -> float:
    if not scan.by_information:
        return share * (1 - share)
    return 0.0 if share == 0 else -share * math.log(share)


@inline
def _impurity(scan: Scan, left_weight: float, right_weight: float) -> tuple[float, bool]:
    """Of both sides together, and whether the left one has the lower mean outcome or class code."""
    if len(scan.left) == 1:
        left, right = scan.left[0], scan.right[0]
        return -(left * left / left_weight + right * right / right_weight), bool(left < right)
    impurity = difference = 0.0
    for group in range(len(scan.left)):
        left = scan.factors[group] * scan.left[group] / left_weight
        right = scan.factors[group] * scan.right[group] / right_weight
        impurity += left_weight * _share_impurity(left, scan)
        impurity += right_weight * _share_impurity(right, scan)
        difference += group * (left - right)
    return impurity, difference < 0


@inline
def _start_scan(y: Floats, rows: Ints, scan: Scan) -> tuple[float, float]:
    """Put all rows on the right. Return their impurity and their weight."""
    impurity = weight = 0.0
    for group in range(len(scan.left)):
        scan.left[group] = scan.right[group] = 0.0
    for row in rows:
        amount = y[row] * scan.weights[row] if len(scan.left) == 1 else scan.amounts[row]
        scan.right[scan.groups[row]] += amount
        weight += scan.weights[row]
    if len(scan.left) == 1:
        centre, scan.right[0] = scan.right[0] / weight, 0.0
        for row in rows:
            scan.amounts[row] = (y[row] - centre) * scan.weights[row]
        return 0.0, weight
    for group in range(len(scan.left)):
        share = scan.factors[group] * scan.right[group] / weight
        impurity += weight * _share_impurity(share, scan)
    return impurity, weight


@helper
def best_cut(values: Floats, y: Floats, rows: Ints, scan: Scan) -> tuple[float, float, int]:
    """From rows in ascending order: the gain, the cut, and the side that lower values go to."""
    whole, right_weight = _start_scan(y, rows, scan)
    best, cut, side, left_weight = whole, 0.0, 0, 0.0
    for n_left in range(1, len(rows) - scan.min_bucket + 1):
        row, following = rows[n_left - 1], rows[n_left]
        scan.left[scan.groups[row]] += scan.amounts[row]
        scan.right[scan.groups[row]] -= scan.amounts[row]
        left_weight += scan.weights[row]
        right_weight -= scan.weights[row]
        if n_left >= scan.min_bucket and values[row] != values[following]:
            impurity, left_is_lower = _impurity(scan, left_weight, right_weight)
            if impurity < best:
                best = impurity
                cut = (values[row] + values[following]) / 2
                side = -1 if left_is_lower else 1
    return whole - best, cut, side


@helper
def _list_levels(values: Floats, rows: Ints, n_levels: int, scan: Scan) -> int:
    """Sum by level, list the levels present, and return how many there are.

    Short of three classes, the best split is a cut in the levels sorted by their rate.
    """
    table, n_sums, n_present = scan.by_level, len(scan.left), 0
    for level in range(n_levels):
        scan.sides[level] = 0
        for place in range(table.shape[1]):
            table[level, place] = 0.0
    for row in rows:
        table[int(values[row]), scan.groups[row]] += scan.amounts[row]
        table[int(values[row]), n_sums] += scan.weights[row]
        table[int(values[row]), n_sums + 1] += 1
    for level in range(n_levels):
        if table[level, n_sums + 1]:
            place, scan.rates[level] = n_present, table[level, 0] / table[level, n_sums]
            while n_sums < 3 and place and scan.rates[scan.order[place - 1]] > scan.rates[level]:
                scan.order[place], place = scan.order[place - 1], place - 1
            scan.order[place], n_present = level, n_present + 1
    return n_present


@inline
def _place_to_move(attempt: int, in_turn: bool) -> int:
    """The next level in turn, or the one that a Gray code changes to reach every subset."""
    place = attempt - 1 if in_turn else 0
    while not in_turn and not attempt >> place & 1:
        place += 1
    return place


@helper
def best_grouping(values: Floats, y: Floats, rows: Ints, n_levels: int, scan: Scan) -> float:
    """The gain of the best split of a factor. It is left in `scan.sides`."""
    whole, right_weight = _start_scan(y, rows, scan)
    n_present, n_sums = _list_levels(values, rows, n_levels, scan), len(scan.left)
    n_moving = n_present
    if n_sums < 3 or scan.order[n_present - 1] == n_levels - 1:
        n_moving -= 1  # The last level stays on the right.
    best, left_weight, n_left, moved = whole, 0.0, 0.0, 0
    for attempt in range(1, n_moving + 1 if n_sums < 3 else 1 << n_moving):
        place = _place_to_move(attempt, n_sums < 3)
        sums, sign = scan.by_level[scan.order[place]], 1 - 2 * (moved >> place & 1)
        for group in range(n_sums):
            scan.left[group] += sign * sums[group]
            scan.right[group] -= sign * sums[group]
        left_weight += sign * sums[n_sums]
        right_weight -= sign * sums[n_sums]
        n_left, moved = n_left + sign * sums[n_sums + 1], moved ^ 1 << place
        if min(n_left, len(rows) - n_left) >= scan.min_bucket:
            impurity, left_is_lower = _impurity(scan, left_weight, right_weight)
            if impurity < best:
                best = impurity
                for each in range(n_present):
                    is_left = np.bool_(moved >> each & 1) == left_is_lower
                    scan.sides[scan.order[each]] = -1 if is_left else 1
    return whole - best
