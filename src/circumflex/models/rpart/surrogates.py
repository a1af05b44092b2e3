"""Surrogate splits (Breiman et al. 1984): rules on other columns that best imitate a node's split.

Habits of rpart's that are kept: at most five are stored, each must beat sending all rows with the
majority, and of equally good ones the earlier column comes first.
"""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.rpart.splits import Scan, list_known
from circumflex.models.rpart.tree import Tree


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
    values: Floats, rows: Ints, row_sides: Ints, n_levels: int, scan: Scan
) -> float:
    """Each level goes with most of its rows. rpart discards a rule that errs on one row or none."""
    for level in range(n_levels):
        scan.by_level[level, 0] = scan.by_level[level, 1] = 0
    for row in rows:
        if row_sides[row]:
            scan.by_level[int(values[row]), int(row_sides[row] > 0)] += scan.case_weights[row]
    all_left, all_right = weights_by_side(rows, row_sides, scan)
    agreeing, n_wrong = 0.0, 0
    for level in range(n_levels):
        left, right = scan.by_level[level, 0], scan.by_level[level, 1]
        is_left = left > right or (left == right and all_left > all_right)
        scan.sides[level] = 0 if left + right == 0 else -1 if is_left else 1
        agreeing += max(left, right)
    for row in rows:
        n_wrong += scan.sides[int(values[row])] * row_sides[row] < 0
    return agreeing if n_wrong > 1 else 0.0


@helper
def add_surrogates(
    tree: Tree,
    node: int,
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
    (first, stop), n_rules = span, tree.columns.shape[1]
    left, right = weights_by_side(sorted_rows[0, first:stop], row_sides, scan)
    for rule in range(n_rules):
        scan.rates[rule] = max(left, right) + 1e-10 * (left + right)
    for column in range(len(x)):
        rows, cut = sorted_rows[column, first:stop], 0.0
        if len(scan.known):
            rows = scan.known[: list_known(x[column], rows, scan)]
        if n_levels[column]:
            agreeing = _imitate_by_levels(x[column], rows, row_sides, n_levels[column], scan)
        else:
            agreeing, cut = _imitate_by_cut(x[column], rows, row_sides, scan)
        for rule in range(n_rules - 1, 0, -1):
            if column == tree.columns[node, 0] or agreeing <= scan.rates[rule]:
                break
            is_place = rule == 1 or agreeing <= scan.rates[rule - 1]
            scan.rates[rule] = agreeing if is_place else scan.rates[rule - 1]
            tree.columns[node, rule] = column if is_place else tree.columns[node, rule - 1]
            tree.cuts[node, rule] = cut if is_place else tree.cuts[node, rule - 1]
            for level in range(tree.sides.shape[2]):
                tree.sides[node, rule, level] = (
                    scan.sides[level] if is_place else tree.sides[node, rule - 1, level]
                )
