"""Route rows through trees, count their votes, and measure importance by shuffling."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.forest.layout import Importance, Sample, Tally, Trees
from circumflex.models.forest.lottery import draws_spent, winning_class
from circumflex.rcompat import twister


@helper
def route(x: Floats, n_levels: Ints, trees: Trees, slot: int, rows: Ints, tally: Tally) -> None:
    """Set `tally.reached[row]` to each row's leaf. Rows step down together, so none waits."""
    columns, cuts, lefts = trees.column[slot], trees.cut[slot], trees.left[slot]
    reached, walking, n_walking = tally.reached, tally.walking, np.uint64(len(rows))
    for i in range(len(rows)):
        walking[i], reached[rows[i]] = rows[i], 0
    while n_walking and lefts[0]:
        n_before, n_walking = n_walking, np.uint64(0)
        for row in walking[:n_before]:
            node = reached[row]
            value, cut = x[columns[node], row], cuts[node]
            goes_right = ~int(cut) >> int(value) & 1 if n_levels[columns[node]] else value > cut
            reached[row] = lefts[node] + goes_right
            walking[n_walking] = row
            n_walking += np.uint64(lefts[reached[row]] != 0)


@inline
def _read_leaves(trees: Trees, slot: int, rows: Ints, tally: Tally) -> None:
    """Turn the leaves that were reached into their classes."""
    for row in rows:
        tally.reached[row] = trees.cut[slot, tally.reached[row]]


@helper
def route_shuffled(
    sample: Sample,
    column: int,
    trees: Trees,
    slot: int,
    rows: Ints,
    tally: Tally,
    state: twister.State,
) -> None:
    """Route the rows with one column shuffled among them."""
    values = sample.x[column]
    for row in rows:
        tally.saved[row] = values[row]
    for remaining in range(len(rows), 0, -1):
        one, last = rows[twister.pick(state, remaining)], rows[remaining - 1]
        values[one], values[last] = values[last], values[one]
    route(sample.x, sample.n_levels, trees, slot, rows, tally)
    for row in rows:
        values[row] = tally.saved[row]


@helper
def add_votes(x: Floats, n_levels: Ints, trees: Trees, slot: int, rows: Ints, tally: Tally) -> None:
    route(x, n_levels, trees, slot, rows, tally)
    _read_leaves(trees, slot, rows, tally)
    for row in rows:
        tally.votes[row, tally.reached[row]] += 1


@inline
def recount_draws(rows: Ints, tally: Tally) -> int:
    """How many more draws the out-of-bag lottery spends now that these rows have voted."""
    change = 0
    for row in rows:
        draws = draws_spent(tally.votes[row])
        change, tally.draws[row] = change + draws - tally.draws[row], draws
    return change


@inline
def mark_used_columns(trees: Trees, slot: int, n_nodes: int, used: Ints) -> int:
    for column in range(len(used)):
        used[column] = 0
    for node in range(n_nodes):
        used[trees.column[slot, node]] |= trees.left[slot, node] != 0
    count = 0
    for column in range(len(used)):
        count += used[column]
    return count


@inline
def _count_matches(classes: Ints, found: Ints, rows: Ints, counts: Ints) -> None:
    """The rows whose class was found, by class and then in all."""
    for level in range(len(counts)):
        counts[level] = 0
    n_all = 0
    for row in rows:
        counts[classes[row]] += found[row] == classes[row]
        n_all += found[row] == classes[row]
    counts[len(counts) - 1] = n_all


@helper
def add_importance(
    sample: Sample,
    trees: Trees,
    slot: int,
    rows: Ints,
    tally: Tally,
    importance: Importance,
    state: twister.State,
) -> None:
    """Shuffle each used column among the out-of-bag rows, which have just been routed."""
    sizes, before, after = importance.counts[0], importance.counts[1], importance.counts[2]
    _count_matches(sample.classes, sample.classes, rows, sizes)
    _count_matches(sample.classes, tally.reached, rows, before)
    for column in range(len(sample.x)):
        if not tally.used[column]:
            continue
        route_shuffled(sample, column, trees, slot, rows, tally, state)
        _read_leaves(trees, slot, rows, tally)
        _count_matches(sample.classes, tally.reached, rows, after)
        for group in range(len(sizes)):
            if sizes[group]:
                drop = (before[group] - after[group]) / sizes[group]
                importance.drops[column, group] += drop
                importance.squares[column, group] += drop * drop


@kernel
def poll_trees(x: Floats, n_levels: Ints, trees: Trees, rows: Ints, tally: Tally) -> None:
    for slot in range(len(trees.left)):
        add_votes(x, n_levels, trees, slot, rows, tally)


@kernel
def elect(votes: Ints, state: twister.State, predicted: Floats) -> None:
    for row in range(len(votes)):
        predicted[row] = winning_class(votes[row], state, False)
