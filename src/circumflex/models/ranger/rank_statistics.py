"""maxstat: split by maximally selected rank statistics (Wright, Dankowski and Ziegler 2017)."""

import math

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.forest.layout import Sample, Scan
from circumflex.models.ranger.best_cuts import NO_CUT, cut_between, tabulate, take_step
from circumflex.models.ranger.layout import Responses, Scratch

ALPHA = 0.5
MIN_PROPORTION = 0.1
_MAX_PROPORTION = 1 - MIN_PROPORTION
_LOG_ODDS_RATIO = math.log(
    _MAX_PROPORTION * (1 - MIN_PROPORTION) / ((1 - _MAX_PROPORTION) * MIN_PROPORTION)
)


@inline
def _rank_responses(rows: Ints, responses: Responses, scan: Scan, scratch: Scratch) -> float:
    """Into `scratch.scores`, with ties averaged. Return their sum of squares about their mean."""
    step_of, below, squares = responses.step_of[-1], 0.0, 0.0
    steps = scan.ranks[0, : tabulate(rows, step_of, responses.y, scan, scratch)]
    for step in steps:
        _, count = take_step(scratch, step)
        scan.scores[step], below = below + (count + 1) / 2, below + count
    for row in rows:
        scratch.scores[row] = scan.scores[step_of[row]]
        squares += (scratch.scores[row] - (len(rows) + 1) / 2) ** 2
    return squares


@inline
def _largest_statistic(steps: Ints, n: int, squares: float, scratch: Scratch) -> tuple[float, int]:
    fewest, most = int(n * MIN_PROPORTION - 1) + 1, int(n * _MAX_PROPORTION - 1) + 1
    best, place, left, n_left = NO_CUT, 0, 0.0, 0.0
    for i in range(len(steps) - 1):
        left, n_left = left + scratch.sums[steps[i]], n_left + scratch.counts[steps[i]]
        if fewest <= n_left <= most:
            expected = n_left / n * (n * (n + 1) / 2)
            variance = n_left * (n - n_left) / (n * (n - 1)) * squares
            statistic = abs((left - expected) / math.sqrt(variance))
            if statistic > best:
                best, place = statistic, i
    return best, place


@inline
def _brownian_p_value(b: float) -> float:
    """Lausen and Schumacher (1992)."""
    density = math.exp(-0.5 * b * b) / math.sqrt(2 * math.pi)
    return 1.0 if b < 1 else max(4 * density / b + density * (b - 1 / b) * _LOG_ODDS_RATIO, 0.0)


@inline
def _bonferroni_p_value(b: float, steps: Ints, n: int, scratch: Scratch) -> float:
    """Lausen, Sauerbrei and Schumacher (1994). It takes the steps."""
    height, total = 1 / math.pi * math.exp(-b * b / 2), 0.0
    _, before = take_step(scratch, steps[0])
    for step in steps[1:]:
        after = before + take_step(scratch, step)[1]
        t = math.sqrt(1.0 - before * (n - after) / ((n - before) * after))
        total, before = total + height * (t - (b * b / 4 - 1) * (t * t * t) / 6), after
    return 2 * (1 - 0.5 * (1 + math.erf(b / math.sqrt(2.0)))) + total


@inline
def _smallest_adjusted(p_values: Floats) -> float:
    """The smallest p-value after Benjamini and Hochberg's (1995) adjustment."""
    smallest = math.inf
    for p_value in p_values:
        rank = 0
        for other in p_values:
            rank += other <= p_value
        smallest = min(smallest, len(p_values) / rank * p_value)
    return smallest


@helper
def most_significant_split(
    sample: Sample, responses: Responses, rows: Ints, tried: Ints, scan: Scan, scratch: Scratch
) -> tuple[int, float, float]:
    """(column or -1, cut, statistic)"""
    squares, p_values = _rank_responses(rows, responses, scan, scratch), scratch.p_values
    chosen, cut, statistic, smallest, count = -1, 0.0, 0.0, math.inf, 0
    for column in tried:
        n_steps = tabulate(rows, responses.step_of[column], scratch.scores, scan, scratch)
        steps, values = scan.ranks[0, :n_steps], sample.value_at[column]
        b, place = _largest_statistic(steps, len(rows), squares, scratch)
        p_value = min(_brownian_p_value(b), _bonferroni_p_value(b, steps, len(rows), scratch))
        if b > NO_CUT:
            p_values[count], count = p_value, count + 1
            if p_value < smallest:
                chosen, statistic, smallest = int(column), b, p_value
                cut = cut_between(values[steps[place]], values[steps[place + 1]])
    return chosen if _smallest_adjusted(p_values[:count]) <= ALPHA else -1, cut, statistic
