"""The cut of a column that lowers the Gini index or the variance most (Breiman et al. 1984).

Each function gives (score, cut), with a score of -1 where the column offers no cut. Of equal scores
the first wins. A factor counts as the numbers of its levels.
"""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.forest.layout import TABLED_TOTALS, Nodes, Sample, Scan, code_of
from circumflex.models.forest.numeric_splits import list_ranks, midpoint, sums_of
from circumflex.models.ranger.layout import Scratch

NO_CUT = -1.0


@inline
def cut_between(lower: float, upper: float) -> float:
    middle = midpoint(lower, upper)
    return lower if middle == upper else middle


@inline
def score_of(left: float, n_left: float, right: float, n_right: float) -> float:
    """From the sums of the responses on each side."""
    return left * left / n_left + right * right / n_right


@inline
def _scan_by_table(
    sample: Sample, column: int, ranks: Ints, nodes: Nodes, totals: Floats
) -> tuple[float, int]:
    row_at, value_at = sample.row_at[column], sample.value_at[column]
    best, place, left, whole = NO_CUT, 0, np.uint32(0), code_of(totals[0], totals[1])
    for i in range(len(ranks) - 1):
        left = np.uint32(left + nodes.codes[row_at[ranks[i]]])
        score = sample.purity[left] + sample.purity[np.uint32(whole - left)]
        score = score if value_at[ranks[i]] < value_at[ranks[i + 1]] else NO_CUT
        best, place = max(best, score), i if score > best else place
    return best, place


@inline
def _scan_by_sums(
    sample: Sample, column: int, ranks: Ints, nodes: Nodes, totals: Floats, left: Floats
) -> tuple[float, int]:
    row_at, value_at = sample.row_at[column], sample.value_at[column]
    best, place, left_squares, n_left = NO_CUT, 0, 0.0, 0.0
    right_squares, size = sums_of(totals)
    for level in range(len(totals)):
        left[level] = 0.0
    for i in range(len(ranks) - 1):
        weight, level = nodes.weights[row_at[ranks[i]]], sample.classes[row_at[ranks[i]]]
        left_squares += weight * (2 * left[level] + weight)
        right_squares += weight * (weight - 2 * (totals[level] - left[level]))
        left[level], n_left = left[level] + weight, n_left + weight
        score = left_squares / n_left + right_squares / (size - n_left)
        score = score if value_at[ranks[i]] < value_at[ranks[i + 1]] else NO_CUT
        best, place = max(best, score), i if score > best else place
    return best, place


@inline
def gini_cut(
    sample: Sample, column: int, rows: Ints, nodes: Nodes, totals: Floats, scan: Scan
) -> tuple[float, float]:
    list_ranks(rows, sample.rank_of[column], scan.flags, scan.ranks[0])
    ranks, values = scan.ranks[0, : len(rows)], sample.value_at[column]
    if len(totals) == 2 and max(totals[0], totals[1]) < TABLED_TOTALS:
        best, place = _scan_by_table(sample, column, ranks, nodes, totals)
    else:
        best, place = _scan_by_sums(sample, column, ranks, nodes, totals, scan.left)
    return best, cut_between(values[ranks[place]], values[ranks[place + 1]])


@helper
def tabulate(rows: Ints, step_of: Ints, y: Floats, scan: Scan, scratch: Scratch) -> int:
    """Sum and count `y` at each different value, in the rows' order, which decides how sums round.

    The steps are listed in `scan.ranks[0]`, ascending, and their number is returned.
    """
    sums, counts, n_steps = scratch.sums, scratch.counts, np.uint64(0)
    for row in rows:
        step, scratch.firsts[n_steps] = step_of[row], row
        n_steps += np.uint64(counts[step] == 0)
        sums[step], counts[step] = sums[step] + y[row], counts[step] + 1
    list_ranks(scratch.firsts[:n_steps], step_of, scan.flags, scan.ranks[0])
    return int(np.int64(n_steps))


@inline
def take_step(scratch: Scratch, step: int) -> tuple[float, float]:
    """Its sum and count, which go back to 0."""
    taken = scratch.sums[step], scratch.counts[step]
    scratch.sums[step] = scratch.counts[step] = 0.0
    return taken


@inline
def variance_cut(
    values: Floats, steps: Ints, total: float, size: float, scratch: Scratch
) -> tuple[float, float]:
    """From what `tabulate` found."""
    best, place, left, n_left = NO_CUT, 0, 0.0, 0.0
    for i in range(len(steps) - 1):
        added, count = take_step(scratch, steps[i])
        left, n_left = left + added, n_left + count
        score = score_of(left, n_left, total - left, size - n_left)
        best, place = max(best, score), i if score > best else place
    take_step(scratch, steps[len(steps) - 1])
    return best, cut_between(values[steps[place]], values[steps[min(place + 1, len(steps) - 1)]])
