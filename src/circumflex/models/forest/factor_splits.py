"""The split of an unordered factor that lowers the Gini index most (Breiman et al. 1984).

A split is a bit mask of the levels that go left. Habits of randomForest's that are kept: up to ten
levels it tries every mask; beyond that it sorts the levels if there are two classes, and otherwise
tries 512 random masks; and a factor never wins a tie.
"""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.models.forest.layout import Sample, Scan
from circumflex.models.forest.numeric_splits import sums_of
from circumflex.rcompat import twister
from circumflex.rcompat.sorting import quicksort

MOST_LEVELS_TRIED_IN_FULL = 10
RANDOM_MASKS = 512
NEGLIGIBLE = 1e-5


@inline
def _score_mask(mask: int, by_level: Floats, totals: Floats) -> float:
    left_squares = right_squares = left_weight = 0.0
    for group in range(len(totals)):
        left = 0.0
        for level in range(len(by_level)):
            left += by_level[level, group] if mask >> level & 1 else 0.0
        right = totals[group] - left
        left_squares, right_squares = left_squares + left * left, right_squares + right * right
        left_weight += left
    right_weight = sums_of(totals)[1] - left_weight
    if left_weight <= NEGLIGIBLE or right_weight <= NEGLIGIBLE:
        return -1.0
    return left_squares / left_weight + right_squares / right_weight


@inline
def _random_mask(n_levels: int, state: twister.State) -> int:
    mask = 0
    for level in range(n_levels):
        mask |= int(twister.uniform(state) > 0.5) << level
    return mask


@helper
def _best_of_masks(
    by_level: Floats, totals: Floats, best: float, state: twister.State
) -> tuple[float, int]:
    n_levels, found = len(by_level), 0
    in_full = n_levels <= MOST_LEVELS_TRIED_IN_FULL
    for attempt in range(2 ** (n_levels - 1) - 1 if in_full else RANDOM_MASKS):
        mask = attempt + 1 if in_full else _random_mask(n_levels, state)
        score = _score_mask(mask, by_level, totals)
        if score > best:
            best, found = score, mask
    return best, found


@helper
def _best_by_share(by_level: Floats, totals: Floats, best: float, scan: Scan) -> tuple[float, int]:
    """With two classes, the best split is a cut in the levels sorted by one class's share."""
    n_levels = len(by_level)
    shares, order = scan.shares[:n_levels], scan.level_order[:n_levels]
    for level in range(n_levels):
        weight = by_level[level, 0] + by_level[level, 1]
        shares[level] = by_level[level, 0] / weight if weight else 0.0
    quicksort(shares, order, scan.stack)
    left_first = left_second = left_weight = 0.0
    right_first, right_second, right_weight = totals[0], totals[1], totals[0] + totals[1]
    middle = -1.0
    for i in range(n_levels - 1):
        first, second = by_level[order[i], 0], by_level[order[i], 1]
        left_first, left_second = left_first + first, left_second + second
        right_first, right_second = right_first - first, right_second - second
        left_weight, right_weight = left_weight + (first + second), right_weight - (first + second)
        if shares[i] < shares[i + 1] and min(left_weight, right_weight) > NEGLIGIBLE:
            score = (left_first * left_first + left_second * left_second) / left_weight
            score += (right_first * right_first + right_second * right_second) / right_weight
            if score > best:
                best, middle = score, 0.5 * (shares[i] + shares[i + 1])
    found = 0
    for i in range(n_levels):
        found |= int(shares[i] < middle) << order[i]
    return best, found


@helper
def best_mask(
    sample: Sample,
    column: int,
    rows: Ints,
    weights: Floats,
    totals: Floats,
    best: float,
    scan: Scan,
    state: twister.State,
) -> tuple[float, int]:
    """The best score so far, and the mask if this column beat it outright, or else 0."""
    by_level, present = scan.by_level[: sample.n_levels[column]], 0
    for level in range(len(by_level)):
        for group in range(len(totals)):
            by_level[level, group] = 0.0
    for row in rows:
        level = int(sample.x[column, row])
        by_level[level, sample.classes[row]] += weights[row]
        present |= 1 << level
    if present & (present - 1) == 0:  # Only one level is present.
        return best, 0
    if len(by_level) > MOST_LEVELS_TRIED_IN_FULL and len(totals) == 2:
        return _best_by_share(by_level, totals, best, scan)
    return _best_of_masks(by_level, totals, best, state)
