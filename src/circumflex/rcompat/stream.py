"""R's random stream as an object."""

import secrets
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from circumflex.arrays import Floats, Ints
from circumflex.errors import InputError, one_of, whole_number
from circumflex.rcompat import twister
from circumflex.rcompat.weighted import draw_weighted

LARGEST_INTEGER = 2**31 - 1
_LARGEST_POOL = 10_000_000  # Above it, R skips repeats instead of keeping a pool.


@dataclass(frozen=True, eq=False)
class StreamState:
    """Where a stream stood. `seed` is set if `set.seed(seed)` leads exactly here."""

    seed: int | None
    state: twister.State = field(repr=False)

    @property
    def sample_kind(self) -> str:
        return "Rounding" if self.state[twister.ROUNDING] else "Rejection"

    def resume(self) -> "RStream":
        """A new stream that starts here."""
        stream = RStream(self.seed or 0)
        stream.state[:] = self.state
        return stream

    def __str__(self) -> str:
        start = "a stream in progress" if self.seed is None else f"seed {self.seed}"
        if self.sample_kind == "Rounding":
            return f"{start}, sampling by the rule before R 3.6"
        return start


class RStream:
    """The random numbers that follow `set.seed(seed)` in R.

    Passed as `seed=`, a stream carries on from call to call, as an R script does.

    Parameters
    ----------
    seed : int
        R's seed.
    sample_kind : str, default "Rejection"
        "Rounding" gives the samples of R before 3.6.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.RStream(42).sample(10).tolist()
    [0, 4, 9, 7, 1, 3, 5, 8, 6, 2]
    """

    def __init__(self, seed: int, sample_kind: str = "Rejection") -> None:
        self._seed = whole_number(seed, "seed", -LARGEST_INTEGER, LARGEST_INTEGER)
        kind = one_of(str(sample_kind).capitalize(), ("Rejection", "Rounding"), "sample kind")
        self.state = twister.blank_state(kind == "Rounding")
        twister.set_seed(self.state, self._seed)

    @property
    def rounding(self) -> bool:
        """Whether it samples as R did before 3.6."""
        return bool(self.state[twister.ROUNDING])

    def __repr__(self) -> str:
        return f"<RStream at {self.snapshot()}>"

    def snapshot(self) -> StreamState:
        """The stream's present state, from which it can be resumed."""
        untouched = np.array_equal(self.state, self.reseeded(self._seed).state)
        return StreamState(self._seed if untouched else None, self.state.copy())

    def reseeded(self, seed: int) -> "RStream":
        """A separate stream with this one's sample kind."""
        return RStream(seed, "Rounding" if self.rounding else "Rejection")

    def set_seed(self, seed: int) -> None:
        """Start again, as `set.seed` does.

        Parameters
        ----------
        seed : int
            R's seed.

        Examples
        --------
        >>> import circumflex as cx
        >>> stream = cx.RStream(1)
        >>> stream.set_seed(42)
        >>> stream.sample(10, 3).tolist()
        [0, 4, 9]
        >>> cx.RStream(42).sample(2, 6, replace=True, prob=[0.7, 0.3]).tolist()
        [1, 1, 0, 1, 0, 0]
        """
        twister.set_seed(self.state, int(seed))

    def position_since(self, seed: int) -> int:
        """One number from which `twister.restart` leads here, if `seed` was the last one set."""
        return twister.start_of(self.state, seed, self.state.copy())

    def runif(self, n: int, low: float = 0.0, high: float = 1.0) -> Floats:
        """Draw uniform numbers, as `runif` does.

        Parameters
        ----------
        n : int
            How many to draw.
        low : float, default 0.0
            The lower end of the range.
        high : float, default 1.0
            The upper end of the range.

        Examples
        --------
        >>> import circumflex as cx
        >>> cx.RStream(42).runif(2).round(4).tolist()
        [0.9148, 0.9371]
        """
        drawn = np.zeros(whole_number(n, "n", 0))
        if high != low:  # R draws nothing from an empty range.
            twister.fill_uniforms(self.state, drawn)
        return low + (high - low) * drawn

    def rnorm(self, n: int, mean: float = 0.0, sd: float = 1.0) -> Floats:
        """Draw normal numbers, as `rnorm(n, mean, sd)` does, to within the last digit or two.

        Parameters
        ----------
        n : int
            How many to draw.
        mean, sd : float, default 0 and 1
            Their mean and standard deviation.

        Examples
        --------
        >>> import circumflex as cx
        >>> cx.RStream(42).rnorm(2).round(6).tolist()
        [1.370958, -0.564698]
        """
        from scipy.special import ndtri

        n = whole_number(n, "n", 0)
        if not 0 <= sd < np.inf:
            raise InputError(f"sd must be a number of at least 0, not {sd!r}.")
        if sd == 0:  # R draws nothing.
            return np.full(n, float(mean))
        coarse, fine = self.runif(2 * n).reshape(n, 2).T
        return np.asarray(mean + sd * ndtri((np.floor(2**27 * coarse) + fine) / 2**27))

    def sample(
        self, n: int, size: int | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> Ints:
        """Draw positions from 0, as `sample.int(n, size, replace) - 1` does.

        Parameters
        ----------
        n : int
            The number of positions to draw from.
        size : int, optional
            How many to draw, by default `n`.
        replace : bool, default False
            Draw with replacement.
        prob : array-like, optional
            A weight for each position. They need not sum to 1. As in R, equal weights give another
            sample than none.

        Examples
        --------
        >>> import circumflex as cx
        >>> cx.RStream(42).sample(10, 3).tolist()
        [0, 4, 9]
        """
        n = whole_number(n, "n", 1, LARGEST_INTEGER)
        size = whole_number(n if size is None else size, "size", 0, None if replace else n)
        drawn = np.empty(size, np.int64)
        if prob is not None:
            draw_weighted(self.state, _read_prob(prob, n, 1 if replace else size), replace, drawn)
        elif replace or size == 1:
            twister.fill_indices(self.state, n, drawn)
        elif n > _LARGEST_POOL and size <= n / 2:
            distinct: dict[int, None] = {}
            while len(distinct) < size:
                distinct |= dict.fromkeys(self.sample(n, size - len(distinct), True).tolist())
            drawn[:] = list(distinct)
        else:
            twister.draw_from_pool(self.state, np.arange(n), drawn)
        return drawn


def _read_prob(prob: ArrayLike, n: int, n_needed: int) -> Floats:
    weights = np.asarray(prob)
    if weights.shape != (n,) or weights.dtype.kind not in "biuf":
        raise InputError(f"prob must have a number for each of the {n:,} items.")
    if not np.isfinite(weights.sum()) or (weights < 0).any():
        raise InputError("prob must hold finite numbers of at least 0.")
    if np.count_nonzero(weights) < max(1, n_needed):
        raise InputError(
            f"prob gives {np.count_nonzero(weights):,} of the items a chance, which is too few "
            "for this sample. Lower the size, or pass replace=True."
        )
    return weights.astype(np.float64)


Seed = int | RStream | None


def open_stream(seed: Seed, rounding: bool = False) -> RStream:
    """The stream that a call draws from: the caller's own, or a new one."""
    if not isinstance(seed, RStream):
        number = secrets.randbelow(LARGEST_INTEGER) if seed is None else seed
        return RStream(number, "Rounding" if rounding else "Rejection")
    if rounding and not seed.rounding:
        if seed.snapshot().seed is None:
            raise InputError(
                "This as_in samples as R did before 3.6, but the stream has been drawing by the "
                "present rule. Start from RStream(seed, sample_kind='Rounding')."
            )
        seed.state[twister.ROUNDING] = 1
    return seed
