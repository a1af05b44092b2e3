"""Surrogate splits (Breiman et al. 1984): rules on other columns that best imitate a node's split.

Habits of rpart's that are kept: at most five are stored, each must beat sending all rows with the
majority, and of equally good ones the earlier column comes first.
"""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper
from circumflex.models.rpart.splits import Scan
from circumflex.models.rpart.tree import Tree


@helper
def _imitate_by_cut(
    values: Floats, rows: Ints, goes_right: Ints, sides: tuple[float, float], scan: Scan
) -> tuple[float, float]:
    """The weight that the best cut sends the same way. It must leave two rows on each side."""
    best, cut, (if_lower_right, if_lower_left) = 0.0, 0.0, sides
    for n_below in range(1, len(rows) - 1):
        row, following = rows[n_below - 1], rows[n_below]
        change = -scan.case_weights[row] if goes_right[row] else scan.case_weights[row]
        if_lower_left, if_lower_right = if_lower_left + change, if_lower_right - change
        if n_below > 1 and values[row] != values[following]:
            for side, agreeing in ((-1, if_lower_left), (1, if_lower_right)):
                if agreeing > best:
                    best, cut, scan.sides[0] = agreeing, (values[row] + values[following]) / 2, side
    return best, cut


@helper
def _imitate_by_levels(
    values: Floats, rows: Ints, goes_right: Ints, most_go_left: bool, n_levels: int, scan: Scan
) -> float:
    """Each level goes with most of its rows. rpart discards a rule that errs on one row or none."""
    for level in range(n_levels):
        scan.by_level[level, 0] = scan.by_level[level, 1] = 0
    for row in rows:
        scan.by_level[int(values[row]), goes_right[row]] += scan.case_weights[row]
    agreeing, n_wrong = 0.0, 0
    for level in range(n_levels):
        left, right = scan.by_level[level, 0], scan.by_level[level, 1]
        is_left = left > right or (left == right and most_go_left)
        scan.sides[level] = 0 if left + right == 0 else -1 if is_left else 1
        agreeing += max(left, right)
    for row in rows:
        n_wrong += (scan.sides[int(values[row])] > 0) != goes_right[row]
    return agreeing if n_wrong > 1 else 0.0


@helper
def add_surrogates(
    tree: Tree,
    node: int,
    x: Floats,
    n_levels: Ints,
    sorted_rows: Ints,
    span: tuple[int, int],
    goes_right: Ints,
    scan: Scan,
) -> None:
    """Keep the rules that beat going with the majority, the best first."""
    (first, stop), left, right, n_rules = span, 0.0, 0.0, tree.columns.shape[1]
    for row in sorted_rows[0, first:stop]:
        if goes_right[row]:
            right += scan.case_weights[row]
        else:
            left += scan.case_weights[row]
    for rule in range(n_rules):
        scan.rates[rule] = max(left, right) + 1e-10 * (left + right)
    for column in range(len(x)):
        rows, cut = sorted_rows[column, first:stop], 0.0
        if n_levels[column]:
            agreeing = _imitate_by_levels(
                x[column], rows, goes_right, left > right, n_levels[column], scan
            )
        else:
            agreeing, cut = _imitate_by_cut(x[column], rows, goes_right, (left, right), scan)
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
