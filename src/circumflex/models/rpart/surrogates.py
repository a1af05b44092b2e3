"""Rules on other columns that best imitate a node's split."""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper
from circumflex.models.rpart.splits import Scan
from circumflex.models.rpart.tree import Tree


@helper
def _imitate_by_cut(
    values: Floats, rows: Ints, goes_right: Ints, n_right: int, scan: Scan
) -> tuple[int, float]:
    """How many rows the best cut sends the same way. It must leave two rows on each side."""
    best, cut, right_below = 0, 0.0, 0
    for n_below in range(1, len(rows) - 1):
        row, following = rows[n_below - 1], rows[n_below]
        right_below += goes_right[row]
        if n_below > 1 and values[row] != values[following]:
            if_lower_left = n_below - right_below + n_right - right_below
            for side, agreeing in ((-1, if_lower_left), (1, len(rows) - if_lower_left)):
                if agreeing > best:
                    best, cut, scan.sides[0] = agreeing, (values[row] + values[following]) / 2, side
    return best, cut


@helper
def _imitate_by_levels(
    values: Floats, rows: Ints, goes_right: Ints, n_right: int, n_levels: int, scan: Scan
) -> int:
    """Each level goes with most of its rows. rpart discards a rule that errs on one row or none."""
    for level in range(n_levels):
        scan.by_level[level, 0] = scan.by_level[level, 1] = 0
    for row in rows:
        scan.by_level[int(values[row]), goes_right[row]] += 1
    agreeing = 0
    for level in range(n_levels):
        left, right = int(scan.by_level[level, 0]), int(scan.by_level[level, 1])
        is_left = left > right or (left == right and 2 * n_right < len(rows))
        scan.sides[level] = 0 if left + right == 0 else -1 if is_left else 1
        agreeing += max(left, right)
    return agreeing if len(rows) - agreeing > 1 else 0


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
    (first, stop), n_right, n_rules = span, 0, tree.columns.shape[1]
    for row in sorted_rows[0, first:stop]:
        n_right += goes_right[row]
    for rule in range(n_rules):
        scan.rates[rule] = max(n_right, stop - first - n_right)
    for column in range(len(x)):
        rows, cut = sorted_rows[column, first:stop], 0.0
        if n_levels[column]:
            agreeing = _imitate_by_levels(
                x[column], rows, goes_right, n_right, n_levels[column], scan
            )
        else:
            agreeing, cut = _imitate_by_cut(x[column], rows, goes_right, n_right, scan)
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
