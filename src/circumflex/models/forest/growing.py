"""One classification tree of a random forest (Breiman 2001).

Habits of randomForest's that are kept: draws go to the bootstrap, then to the nodes breadth first,
then to the leaves' classes; a node's size is its number of distinct rows; and training rows are
divided by their position in the sorted column, not by comparing them with the cut.
"""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.forest.bags import draw_bag
from circumflex.models.forest.factor_splits import best_mask
from circumflex.models.forest.layout import Limits, Nodes, Sample, Scan, Trees, code_of
from circumflex.models.forest.numeric_splits import best_cut, list_ranks, midpoint, sums_of
from circumflex.models.forest.ties import winning_class
from circumflex.rcompat import twister


@inline
def _count_classes(totals: Floats) -> int:
    count = 0
    for level in range(len(totals)):
        count += totals[level] > 0
    return count


@helper
def _bootstrap(sample: Sample, nodes: Nodes, state: twister.State) -> None:
    """Draw the root's rows. Without strata, draw again until they hold two classes."""
    n_rows, totals = len(sample.classes), nodes.totals[0]
    while True:
        for level in range(len(totals)):
            totals[level] = 0.0
        for i in range(n_rows):
            nodes.weights[i] = 0.0
        for row in nodes.rows[: draw_bag(sample.bag, state, nodes.rows)]:
            level = sample.classes[row]
            nodes.weights[row] += sample.class_weights[level]
            totals[level] += sample.class_weights[level]
        if _count_classes(totals) > 1 or len(sample.bag.sizes) > 1:
            break
    size = 0
    for row in range(n_rows):
        nodes.rows[size] = row
        size += nodes.weights[row] > 0
        second = nodes.weights[row] * sample.classes[row]
        nodes.codes[row] = code_of(nodes.weights[row] - second, second)
    nodes.first[0], nodes.stop[0] = 0, size


@inline
def _divide_by_mask(values: Floats, mask: int, rows: Ints, spare: Ints) -> int:
    n_left = n_right = 0
    for row in rows:
        goes_left = mask >> int(values[row]) & 1
        rows[n_left], spare[n_right] = row, row
        n_left, n_right = n_left + goes_left, n_right + 1 - goes_left
    for i in range(n_right):
        rows[n_left + i] = spare[i]
    return n_left


@inline
def _split(
    sample: Sample, nodes: Nodes, node: int, mtry: int, scan: Scan, state: twister.State
) -> tuple[int, float, int, float]:
    """Choose a node's split and put its left rows first: (column, cut, left rows or 0, score)."""
    rows, totals = nodes.rows[nodes.first[node] : nodes.stop[node]], nodes.totals[node]
    columns_left, weights = nodes.columns_left, nodes.weights
    for column in range(len(columns_left)):
        columns_left[column] = column
    best, chosen, choice, spare = -1.0, 0, 0, 0
    for remaining in range(len(columns_left), len(columns_left) - mtry, -1):
        place = twister.pick(state, remaining)
        column, columns_left[place] = columns_left[place], columns_left[remaining - 1]
        if sample.n_levels[column]:
            best, found = best_mask(sample, column, rows, weights, totals, best, scan, state)
        else:
            list_ranks(rows, sample.rank_of[column], scan.flags, scan.ranks[spare])
            ranks = scan.ranks[spare, : len(rows)]
            best, found = best_cut(sample, column, ranks, nodes, totals, best, scan, state)
        if found:
            chosen, choice, spare = column, found, 1 - spare
    ranks = scan.ranks[1 - spare]
    if not choice:
        return 0, 0.0, 0, best
    if sample.n_levels[chosen]:
        return chosen, float(choice), _divide_by_mask(sample.x[chosen], choice, rows, ranks), best
    for i in range(len(rows)):
        rows[i] = sample.row_at[chosen, ranks[i]]
    values = sample.value_at[chosen]
    return chosen, midpoint(values[ranks[choice - 1]], values[ranks[choice]]), choice, best


@inline
def _open_node(sample: Sample, nodes: Nodes, node: int, first: int, stop: int) -> None:
    nodes.first[node], nodes.stop[node], totals = first, stop, nodes.totals[node]
    for level in range(len(totals)):
        totals[level] = 0.0
    for row in nodes.rows[first:stop]:
        totals[sample.classes[row]] += nodes.weights[row]


@helper
def grow_tree(
    sample: Sample,
    limits: Limits,
    trees: Trees,
    nodes: Nodes,
    scan: Scan,
    gini: Floats,
    state: twister.State,
) -> int:
    """Grow the one tree in `trees`, and return its number of nodes: 1 if the root had no split."""
    _bootstrap(sample, nodes, state)
    columns, cuts, lefts = trees.column[0], trees.cut[0], trees.left[0]
    (mtry, node_size, max_nodes), node, n_nodes = limits, 0, 1
    while node < n_nodes:
        first, stop, lefts[node] = nodes.first[node], nodes.stop[node], 0
        may_split = stop - first > node_size and n_nodes < max_nodes
        if node == 0 or (may_split and _count_classes(nodes.totals[node]) > 1):
            columns[node], cuts[node], n_left, score = _split(
                sample, nodes, node, mtry, scan, state
            )
            if n_left:
                squares, weight = sums_of(nodes.totals[node])
                gini[columns[node]] += max(0.0, score - squares / weight)
                _open_node(sample, nodes, n_nodes, first, first + n_left)
                _open_node(sample, nodes, n_nodes + 1, first + n_left, stop)
                lefts[node], n_nodes = n_nodes, n_nodes + 2
        node += 1
    for node in range(n_nodes):
        if lefts[node] == 0:
            cuts[node] = winning_class(nodes.totals[node], state, True)
    return n_nodes
