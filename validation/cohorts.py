"""Simulated tables for timing, which no method was tuned on."""

import functools

import numpy as np
import pandas as pd

SIZES = {"small": 60, "usual": 300, "ten times": 3000}


@functools.cache
def cohort(n_rows, n_numbers=18):
    """Correlated and skewed measurements, two factors, and a class `y` with 30% events."""
    rng = np.random.default_rng(n_rows + n_numbers)
    is_event = rng.permutation(np.arange(n_rows) < 0.3 * n_rows)
    numbers = rng.normal(size=(n_rows, n_numbers)) + 0.7 * rng.normal(size=(n_rows, 1))
    numbers[:, :6] += 0.8 * is_event[:, None]
    numbers[:, ::3] = np.exp(numbers[:, ::3] / 2)
    return (
        pd.DataFrame(numbers.round(4))
        .add_prefix("x")
        .assign(
            site=rng.choice(["east", "north", "west"], n_rows),
            sex=rng.choice(["f", "m"], n_rows),
            y=np.where(is_event, "a", "b"),
        )
    )


def for_r(table):
    """What `R_TABLE` turns back into the table `d`, its numbers `x` and its outcome `y`."""
    return {
        "x": table.select_dtypes("number").to_numpy().copy(),
        "words": {name: table[name].to_numpy(str) for name in ("site", "sex", "y")},
    }


R_TABLE = """
x <- setNames(as.data.frame(input$x), paste0("x", seq_len(ncol(input$x)) - 1))
d <- data.frame(x, lapply(input$words, factor))
y <- d$y
"""
