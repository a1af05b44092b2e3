"""Stratified bootstraps in the draw orders of boot and of pROC, and boot's BCa limits.

BCa is the bias-corrected and accelerated interval of Efron 1987.
A bootstrap is held as counts: how often each subject is drawn in each replicate.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from circumflex.arrays import Floats
from circumflex.compiled.jit import kernel
from circumflex.errors import InputError, UndefinedError, warn, whole_number
from circumflex.inference.analytic import NORMAL, Placements, critical_value
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream
from circumflex.running.blas import one_blas_thread

MAX_DRAWS = 2_000_000_000
_DRAWS_AT_ONCE = 2_000_000

Tallies = NDArray[np.uint8]


class Counts(NamedTuple):
    """[subject, replicate]"""

    events: Tallies
    others: Tallies


def read_n_boot(n_boot: object, n_subjects: int) -> int:
    count = whole_number(n_boot, "n_boot", 2)
    if count * n_subjects > MAX_DRAWS:
        raise InputError(
            f"{count:,} resamples of {n_subjects:,} subjects pass the limit of {MAX_DRAWS:,} "
            "draws. Lower n_boot, or use a method that does not resample."
        )
    return count


@kernel
def _draw_by_position(state: twister.State, counts: Tallies) -> None:
    for _ in range(len(counts) if len(counts) > 1 else 0):
        for replicate in range(counts.shape[1]):
            counts[np.uint64(twister.draw_index(state, len(counts))), replicate] += 1


@kernel
def _draw_by_replicate(state: twister.State, strata: tuple[Tallies, ...]) -> None:
    for replicate in range(strata[0].shape[1]):
        for counts in strata:
            for _ in range(len(counts)):
                counts[np.uint64(twister.draw_index(state, len(counts))), replicate] += 1


def boot_counts(n_events: int, n_others: int, n_boot: int, stream: RStream) -> Counts:
    """As `boot::boot` draws with strata 0 and 1: all replicates of the non-events first."""
    others, events = (np.full((size, n_boot), size == 1, np.uint8) for size in (n_others, n_events))
    _draw_by_position(stream.state, others)
    _draw_by_position(stream.state, events)
    return Counts(events, others)


def proc_counts(
    sizes: list[tuple[int, int]], n_boot: int, stream: RStream
) -> Iterator[list[Counts]]:
    """As pROC draws, a batch of replicates at a time, for samples of (events, non-events)."""
    batch = max(16, _DRAWS_AT_ONCE // sum(map(sum, sizes)))
    for done in range(0, n_boot, batch):
        width = min(batch, n_boot - done)
        samples = [Counts(*(np.zeros((n, width), np.uint8) for n in size)) for size in sizes]
        _draw_by_replicate(stream.state, tuple(part for each in samples for part in each[::-1]))
        yield samples


def matrix_replicates(matrix: Floats, counts: Counts) -> Floats:
    """The mean of a pair matrix under each resampling of its rows and columns."""
    with one_blas_thread():
        sums = np.einsum("ir,ir->r", matrix @ counts.others, counts.events)
    return np.asarray(sums / matrix.size)


def _regression_influence(replicates: Floats, counts: Counts) -> Floats:
    """Regress the replicates on the counts, leaving out the first subject of each stratum."""
    design = np.concatenate([stratum[1:] for stratum in counts], dtype=np.float64)
    design -= design.mean(axis=1, keepdims=True)
    with one_blas_thread():
        try:
            slopes = np.linalg.solve(design @ design.T, design @ (replicates - replicates.mean()))
        except np.linalg.LinAlgError:
            raise UndefinedError("BCa is undefined with so few resamples. Raise n_boot.") from None
    strata = [np.append(0.0, part) for part in np.split(slopes, [len(counts.events) - 1])]
    return np.concatenate([(part - part.mean()) * len(part) for part in strata])


def _acceleration(auc: float, replicates: Floats, counts: Counts, placements: Placements) -> float:
    if len(replicates) >= sum(map(len, counts)):
        influence = _regression_influence(replicates, counts)
    else:
        influence = np.concatenate(placements) - auc  # The jackknife.
    if not influence.any():
        raise UndefinedError("BCa is undefined here: no subject has any influence on the AUC.")
    return float((influence**3).sum() / (6 * (influence**2).sum() ** 1.5))


def _order_statistic(ordered: Floats, share: float) -> float:
    """Interpolate between neighbouring replicates on the normal scale, as `boot.ci` does."""
    n_boot = len(ordered)
    k = math.floor((n_boot + 1) * share)
    if k == 0 or k >= n_boot:
        warn("A BCa limit is the most extreme replicate, so it is unreliable. Raise n_boot.")
        return float(ordered[0 if k == 0 else -1])
    here, below, above = map(NORMAL.inv_cdf, (share, k / (n_boot + 1), (k + 1) / (n_boot + 1)))
    return float(ordered[k - 1] + (here - below) / (above - below) * (ordered[k] - ordered[k - 1]))


def bca_limits(
    auc: float, replicates: Floats, counts: Counts, placements: Placements, level: float
) -> tuple[float, float]:
    share_below = float(np.mean(replicates < auc))
    if not 0 < share_below < 1:
        reason = "perfect separation" if auc in (0, 1) else "the resamples do not straddle it"
        raise UndefinedError(
            f"BCa is undefined for this AUC of {auc:g}: {reason}. "
            "The default interval, method='score' for pair scores, still exists."
        )
    bias, z = NORMAL.inv_cdf(share_below), critical_value(level)
    acceleration = _acceleration(auc, replicates, counts, placements)
    ordered = np.sort(replicates)
    lower, upper = (
        _order_statistic(ordered, NORMAL.cdf(bias + shifted / (1 - acceleration * shifted)))
        for shifted in (bias - z, bias + z)
    )
    return lower, upper
