"""Simulated data on which a midpoint is not between its two values, or much is tied."""

import os

import numpy as np
import pandas as pd

N_SEEDS = int(os.environ.get("CIRCUMFLEX_SEEDS", "1"))
"""Raise it to search for longer than CI does."""


def adjacent(rng, n_rows):
    """A few values, each with its next two doubles."""
    values = rng.choice(rng.normal(size=rng.integers(1, 5)), n_rows)
    return values + rng.integers(0, 3, n_rows) * np.spacing(values)


def differences(rng, n_rows):
    """Equal on paper, and apart by rounding."""
    return rng.integers(40, 50, n_rows) / 10 - rng.integers(25, 32, n_rows) / 10


def huge(rng, n_rows):
    """The sum of two neighbours can overflow."""
    return rng.choice([-1.7e308, -1e308, -1.0, 2.0, 1e308, 1.2e308, 1.7e308], n_rows)


def subnormal(rng, n_rows):
    return rng.integers(-3, 4, n_rows) * 5e-324


def tied(rng, n_rows):
    return rng.integers(0, 3, n_rows).astype(float)


def constant(rng, n_rows):
    return np.full(n_rows, 0.1)


def table_of(kind, seed, n_classes, n_rows=90, with_factor=False):
    """Three columns of one kind, and an outcome `y` that follows their ranks. 0 is a regression."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: kind(rng, n_rows) for name in ("a", "b", "c")})
    signal = (table.rank(method="dense") % 3 + table.rank(pct=True)) @ [1, 0.7, 0.4]
    if with_factor:
        codes = rng.permutation(np.arange(n_rows) % 12)
        table["f"], signal = pd.Categorical([f"l{code:02}" for code in codes]), signal + codes % 2
    y = signal + rng.normal(0, 0.5, n_rows)
    return table.assign(y=pd.qcut(y, n_classes, list("pqrst")[:n_classes]) if n_classes else y)
