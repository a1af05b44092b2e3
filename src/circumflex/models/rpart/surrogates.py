"""Surrogate splits (Breiman et al. 1984): rules on other columns that best imitate a node's split.

Habits of rpart's that are kept: each must beat sending all rows with the
majority, and of equally good ones the earlier column comes first.
"""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.rpart.rules import Details, Rule, enter_rule
from circumflex.models.rpart.splits import Scan, list_known
from circumflex.models.rpart.tree import Controls, Tree

NO_BETTER = 1e-10


@inline
def weights_by_side(rows: Ints, row_sides: Ints, scan: Scan) -> tuple[float, float]:
    """The weight of the rows that go left, and of those that go right."""
    left = right = 0.0
    for row in rows:
        if row_sides[row] < 0:
            left += scan.case_weights[row]
        elif row_sides[row] > 0:
            right += scan.case_weights[row]
    return left, right


@helper
def _imitate_by_cut(values: Floats, rows: Ints, row_sides: Ints, scan: Scan) -> tuple[float, float]:
    """The weight that the best cut sends the same way. It must leave two rows on each side."""
    if_lower_right, if_lower_left = weights_by_side(rows[::-1], row_sides, scan)
    best, cut, n_below, n_above = 0.0, 0.0, 0, 0
    for row in rows:
        n_above += abs(row_sides[row])
    for place in range(len(rows) - 1):
        row, following = rows[place], rows[place + 1]
        change = -row_sides[row] * scan.case_weights[row]
        if_lower_left, if_lower_right = if_lower_left + change, if_lower_right - change
        n_below, n_above = n_below + abs(row_sides[row]), n_above - abs(row_sides[row])
        if min(n_below, n_above) > 1 and values[row] != values[following]:
            for side, agreeing in ((-1, if_lower_left), (1, if_lower_right)):
                if agreeing > best:
                    best, cut, scan.sides[0] = agreeing, (values[row] + values[following]) / 2, side
    return best, cut


@helper
def _imitate_by_levels(
    values: Floats, rows: Ints, row_sides: Ints, n_levels: int, majority: int, scan: Scan
) -> float:
    """Each level goes with most of its rows. rpart discards a rule that errs on one row or none."""
    for level in range(n_levels):
        scan.by_level[level, 0] = scan.by_level[level, 1] = 0
    for row in rows:
        if row_sides[row]:
            scan.by_level[int(values[row]), int(row_sides[row] > 0)] += scan.case_weights[row]
    agreeing, n_wrong = 0.0, 0
    for level in range(n_levels):
        left, right = scan.by_level[level, 0], scan.by_level[level, 1]
        is_left = left > right or (left == right and majority < 0)
        scan.sides[level] = 0 if left + right == 0 else -1 if is_left else 1
        agreeing += max(left, right)
    for row in rows:
        n_wrong += scan.sides[int(values[row])] * row_sides[row] < 0
    return agreeing if n_wrong > 1 else 0.0


@helper
def add_surrogates(
    tree: Tree,
    details: Details,
    node: int,
    controls: Controls,
    x: Floats,
    n_levels: Ints,
    sorted_rows: Ints,
    span: tuple[int, int],
    row_sides: Ints,
    scan: Scan,
) -> None:
    """Keep the rules that beat going with the majority, the best first.

    `row_sides` is where the split itself sends each row: -1, +1, or 0 if its value is missing.
    """
    first, stop = span
    left, right = weights_by_side(sorted_rows[0, first:stop], row_sides, scan)
    details.majority[node] = np.sign(right - left)
    for column in range(len(x)):
        if column == tree.columns[node, 0]:
            continue
        rows, cut = sorted_rows[column, first:stop], 0.0
        if len(scan.known):
            rows = scan.known[: list_known(x[column], rows, scan)]
        if n_levels[column]:
            agreeing = _imitate_by_levels(
                x[column], rows, row_sides, n_levels[column], details.majority[node], scan
            )
        else:
            agreeing, cut = _imitate_by_cut(x[column], rows, row_sides, scan)
        if controls.ranks_surrogates_by_share:
            left, right = weights_by_side(rows, row_sides, scan)
        share, of_majority = agreeing / (left + right), max(left, right) / (left + right)
        adjusted = (share - of_majority) / (1 - of_majority)
        if of_majority < 1 and adjusted > NO_BETTER:
            rule = Rule(column, cut, scan.sides, share, adjusted, 0)
            enter_rule(tree, details, node, controls.first_surrogate, tree.columns.shape[1], rule)
