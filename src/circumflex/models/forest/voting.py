"""Route rows through trees, count their votes, and measure importance by shuffling."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.forest.layout import Importance, Sample, Tally, Trees
from circumflex.models.forest.lottery import draws_spent, winning_class
from circumflex.rcompat import twister


@helper
def route(x: Floats, n_levels: Ints, trees: Trees, slot: int, rows: Ints, tally: Tally) -> None:
    """Set `tally.reached[row]` to each row's leaf."""
    for i in range(len(rows)):
        tally.walking[i], tally.reached[rows[i]] = rows[i], 0
    _walk_down(x, n_levels, trees, slot, tally.walking[: len(rows)], tally.reached)


@helper
def _walk_down(
    x: Floats, n_levels: Ints, trees: Trees, slot: int, walking: Ints, reached: Ints
) -> None:
    """Take rows from the splits they have reached to leaves. They step together, so none waits."""
    columns, cuts, lefts = trees.column[slot], trees.cut[slot], trees.left[slot]
    n_walking = np.uint64(len(walking))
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
def _find_entries(trees: Trees, slot: int, column: int, entries: Ints) -> None:
    """For each node, 1 more than the highest node above it that splits on the column, or 0."""
    columns, lefts, last = trees.column[slot], trees.left[slot], np.uint32(0)
    entries[0], node = 0, np.uint32(0)
    while node <= last:
        left = lefts[node]
        own = np.uint32((node + 1) * (columns[node] == column))
        # A leaf has no children, and writes to the two spare places at the end.
        place = left if left else np.uint32(len(entries) - 2)
        entries[place] = entries[place + 1] = entries[node] if entries[node] else own
        node, last = np.uint32(node + 1), max(last, np.uint32(left + 1))


@helper
def route_shuffled(
    sample: Sample,
    column: int,
    trees: Trees,
    slot: int,
    rows: Ints,
    tally: Tally,
    state: twister.State,
) -> int:
    """Set `tally.rerouted` to the rows' leaves with one column shuffled among them.

    Only rows whose path meets the column can end elsewhere. Those walk on from there.
    They are listed in `tally.touched`, and their number is returned.
    """
    values, mixed, touched, n_touched = sample.x[column], tally.mixed, tally.touched, np.uint64(0)
    _find_entries(trees, slot, column, tally.entries)
    for i in range(len(rows)):
        row = rows[i]
        mixed[i], tally.rerouted[row], touched[n_touched] = values[row], tally.reached[row], i
        n_touched += np.uint64(tally.entries[tally.reached[row]] != 0)
    for remaining in range(len(rows), 0, -1):
        one, last = np.uint64(twister.pick(state, remaining)), np.uint64(remaining - 1)
        mixed[one], mixed[last] = mixed[last], mixed[one]
    touched = touched[:n_touched]
    for i in range(len(touched)):
        row = rows[touched[i]]
        tally.saved[row], values[row], touched[i] = values[row], mixed[touched[i]], row
        tally.walking[i], tally.rerouted[row] = row, tally.entries[tally.reached[row]] - 1
    _walk_down(sample.x, sample.n_levels, trees, slot, tally.walking[:n_touched], tally.rerouted)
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
        n_touched = route_shuffled(sample, column, trees, slot, rows, tally, state)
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
def poll_trees(x: Floats, n_levels: Ints, trees: Trees, rows: Ints, tally: Tally) -> None:
    for slot in range(len(trees.left)):
        add_votes(x, n_levels, trees, slot, rows, tally)


@kernel
def elect(votes: Ints, state: twister.State, predicted: Floats) -> None:
    for row in range(len(votes)):
        predicted[row] = winning_class(votes[row], state, False)
