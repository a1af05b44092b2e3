"""A forest's votes and its out-of-bag permutation importance (Breiman 2001).

Habits of randomForest's that are kept: a value equal to the cut goes left, tied votes are broken at
random, and only the columns that a tree splits on are permuted.
"""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.forest.layout import Importance, Sample, Tally, Trees
from circumflex.models.forest.ties import draws_spent, winning_class
from circumflex.rcompat import twister


@helper
def route(x: Floats, n_levels: Ints, trees: Trees, slot: int, rows: Ints, tally: Tally) -> None:
    """Set `tally.reached[row]` to each row's leaf."""
    for i in range(len(rows)):
        tally.descending[i], tally.reached[rows[i]] = rows[i], 0
    _descend(x, n_levels, trees, slot, tally.descending[: len(rows)], tally.reached)


@helper
def _descend(
    x: Floats, n_levels: Ints, trees: Trees, slot: int, descending: Ints, reached: Ints
) -> None:
    """Take rows from the nodes they have reached to leaves.

    All rows go down one level at a time, so that the processor can overlap their memory reads.
    """
    columns, cuts, lefts = trees.column[slot], trees.cut[slot], trees.left[slot]
    n_descending = np.uint64(len(descending))
    while n_descending and lefts[0]:
        n_before, n_descending = n_descending, np.uint64(0)
        for row in descending[:n_before]:
            node = reached[row]
            value, cut = x[columns[node], row], cuts[node]
            goes_right = ~int(cut) >> int(value) & 1 if n_levels[columns[node]] else value > cut
            reached[row] = lefts[node] + goes_right
            descending[n_descending] = row
            n_descending += np.uint64(lefts[reached[row]] != 0)


@inline
def _find_first_splits(trees: Trees, slot: int, column: int, first_splits: Ints) -> None:
    """For each node, 1 more than the highest node above it that splits on the column, or 0."""
    columns, lefts, last = trees.column[slot], trees.left[slot], np.uint32(0)
    first_splits[0], node = 0, np.uint32(0)
    while node <= last:
        left = lefts[node]
        own = np.uint32(node + 1 if columns[node] == column else 0)
        # A leaf has no children, and writes to the two spare places at the end.
        place = left if left else np.uint32(len(first_splits) - 2)
        first_splits[place] = first_splits[place + 1] = (
            first_splits[node] if first_splits[node] else own
        )
        node, last = np.uint32(node + 1), max(last, np.uint32(left + 1))


@helper
def route_permuted(
    sample: Sample,
    column: int,
    trees: Trees,
    slot: int,
    rows: Ints,
    tally: Tally,
    state: twister.State,
) -> int:
    """Set `tally.rerouted` to the rows' leaves with one column permuted among them.

    Only rows whose path meets the column can end elsewhere. Those descend from there.
    They are listed in `tally.touched`, and their number is returned.
    """
    values, permuted, touched, n_touched = (
        sample.x[column],
        tally.permuted,
        tally.touched,
        np.uint64(0),
    )
    _find_first_splits(trees, slot, column, tally.first_splits)
    for i in range(len(rows)):
        row = rows[i]
        permuted[i], tally.rerouted[row], touched[n_touched] = values[row], tally.reached[row], i
        n_touched += np.uint64(tally.first_splits[tally.reached[row]] != 0)
    for remaining in range(len(rows), 0, -1):
        one, last = np.uint64(twister.pick(state, remaining)), np.uint64(remaining - 1)
        permuted[one], permuted[last] = permuted[last], permuted[one]
    touched = touched[:n_touched]
    for i in range(len(touched)):
        row = rows[touched[i]]
        tally.saved[row], values[row], touched[i] = values[row], permuted[touched[i]], row
        tally.descending[i], tally.rerouted[row] = row, tally.first_splits[tally.reached[row]] - 1
    _descend(sample.x, sample.n_levels, trees, slot, tally.descending[:n_touched], tally.rerouted)
    for row in touched:
        values[row] = tally.saved[row]
    return len(touched)


@helper
def add_votes(x: Floats, n_levels: Ints, trees: Trees, slot: int, rows: Ints, tally: Tally) -> None:
    route(x, n_levels, trees, slot, rows, tally)
    for row in rows:
        tally.votes[row, np.uint32(trees.cut[slot, tally.reached[row]])] += 1


@inline
def recount_draws(rows: Ints, tally: Tally) -> int:
    """How many more draws the breaking of out-of-bag ties spends now that these rows have voted."""
    change = 0
    for row in rows:
        draws = draws_spent(tally.votes[row])
        change, tally.draws[row] = change + draws - tally.draws[row], draws
    return change


@helper
def cross_tabulate(classes: Ints, tally: Tally, confusion: Ints, state: twister.State) -> None:
    """Count the rows that have votes so far, by their class and the class that leads."""
    for row in range(len(classes)):
        if tally.draws[row]:
            confusion[classes[row], winning_class(tally.votes[row], state, False)] += 1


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
    """Permute each used column among the out-of-bag rows, which have just been routed."""
    sizes, lost, labels = importance.counts[0], importance.counts[1], trees.cut[slot]
    for group in range(len(sizes)):
        sizes[group] = 0
    for row in rows:
        sizes[sample.classes[row]] += 1
    sizes[-1] = len(rows)
    for column in range(len(sample.x)):
        if not tally.used[column]:
            continue
        for group in range(len(sizes)):
            lost[group] = 0
        n_touched = route_permuted(sample, column, trees, slot, rows, tally, state)
        for row in tally.touched[:n_touched]:
            level = sample.classes[row]
            lost[level] += int(labels[tally.reached[row]] == level) - int(
                labels[tally.rerouted[row]] == level
            )
        for group in range(len(sizes) - 1):
            lost[-1] += lost[group]
        for group in range(len(sizes)):
            if sizes[group]:
                drop = lost[group] / sizes[group]
                importance.drops[column, group] += drop
                importance.squares[column, group] += drop * drop


@kernel
def count_votes(x: Floats, n_levels: Ints, trees: Trees, rows: Ints, tally: Tally) -> None:
    for slot in range(len(trees.left)):
        add_votes(x, n_levels, trees, slot, rows, tally)


@kernel
def majority_vote(votes: Ints, state: twister.State, predicted: Floats) -> None:
    for row in range(len(votes)):
        predicted[row] = winning_class(votes[row], state, False)
