"""Quicksort (Hoare 1962) about a median of three, with an insertion sort for short ranges.

It leaves tied values in the order that rpart's own sort does, because that changes how sums round.
"""

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper
from circumflex.rcompat.sorting import insertion_sort, swap

_SHORT = 11


@helper
def _partition(values: Floats, order: Ints, first: int, last: int) -> tuple[int, int]:
    """Return where the values below the median end, and where those above it start."""
    low, high = min(values[first], values[last]), max(values[first], values[last])
    median, left, right = min(max(values[(first + last) // 2], low), high), first, last
    while left < right:
        while values[left] < median:
            left += 1
        while values[right] > median:
            right -= 1
        if left < right:
            if values[left] > values[right]:
                swap(values, order, left, right)
            left, right = left + 1, right - 1
    while left > first and values[left] >= median:
        left -= 1
    while right < last and values[right] <= median:
        right += 1
    return left, right


@helper
def sort_column(values: Floats, order: Ints, stack: Ints) -> None:
    """Sort `values` in place, and `order` with them. The shorter part always goes first."""
    stack[0], stack[1], depth = 0, len(values) - 1, 2
    while depth:
        depth -= 2
        first, last = stack[depth], stack[depth + 1]
        if last - first < _SHORT:
            insertion_sort(values, order, first, last)
            continue
        lower_end, upper_start = _partition(values, order, first, last)
        if lower_end - first < last - upper_start:
            lower_place, upper_place = depth + 2, depth
        else:
            lower_place, upper_place = depth, depth + 2
        stack[lower_place], stack[lower_place + 1] = first, lower_end
        stack[upper_place], stack[upper_place + 1] = upper_start, last
        depth += 4
