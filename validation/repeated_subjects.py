"""How often the rule on near duplicates refuses an unused column, in simulated tables.

    python -m validation.repeated_subjects [N_TABLES]

Each design gives the unused column and the predictors. Only subjects should be refused.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd

from circumflex.data.near_duplicates import near_duplicates

WIDTHS = (1, 2, 3, 5, 10, 50)


def clusters(rng, width, *, count, size, spread):
    """Cluster means have deviation 1, and rows lie around them with deviation `spread`."""
    labels = np.repeat(np.arange(count), size)
    means = rng.normal(size=(count, width))
    return labels, means[labels] + spread * rng.normal(size=(len(labels), width))


def matched_sets(rng, width, *, matched_on):
    """60 sets of three, equal in the first predictors. At least one predictor is not matched."""
    labels, x = np.repeat(np.arange(60), 3), rng.normal(size=(180, width))
    n_matched = min(matched_on, width - 1)
    x[:, :n_matched] = rng.normal(size=(60, n_matched))[labels]
    return labels, x


def total_score(rng, width, *, correlation):
    """The sum of items scored 0 to 4, which are the predictors."""
    shared, own = rng.normal(size=(300, 1)), rng.normal(size=(300, width))
    traits = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
    items = np.clip(np.round(2 + 1.2 * traits), 0, 4)
    return items.sum(axis=1), items


def rounded_predictor(rng, width):
    x = rng.normal(70, 8, size=(300, width))
    return x[:, 0].round(), x


def unrelated_measurement(rng, width):
    """A few values tie by chance, and the predictors are rare flags, so most rows are alike."""
    return rng.normal(0, 100, 100).round(), (rng.random((100, width)) < 0.1).astype(float)


def _spread(intraclass_correlation):
    return (1 / intraclass_correlation - 1) ** 0.5


INDEPENDENT = {
    "20 sites of 15, ICC 0.1": partial(clusters, count=20, size=15, spread=_spread(0.1)),
    "20 sites of 15, ICC 0.3": partial(clusters, count=20, size=15, spread=_spread(0.3)),
    "40 batches of 6, ICC 0.5": partial(clusters, count=40, size=6, spread=_spread(0.5)),
    "40 batches of 6, ICC 0.7": partial(clusters, count=40, size=6, spread=_spread(0.7)),
    "sets matched on 1": partial(matched_sets, matched_on=1),
    "sets matched on 2": partial(matched_sets, matched_on=2),
    "sets matched on 4": partial(matched_sets, matched_on=4),
    "total score, r 0.3": partial(total_score, correlation=0.3),
    "total score, r 0.9": partial(total_score, correlation=0.9),
    "a predictor, rounded": rounded_predictor,
    "ties by chance": unrelated_measurement,
}
SUBJECTS = {
    f"60 subjects of 3, noise {spread}": partial(clusters, count=60, size=3, spread=spread)
    for spread in (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)
}


def is_refused(labels, x):
    return near_duplicates(pd.DataFrame({"label": labels}), ["label"], pd.DataFrame(x)) is not None


def share_refused(design, width, n_tables):
    tables = (design(np.random.default_rng(seed), width) for seed in range(n_tables))
    return np.mean([is_refused(*table) for table in tables])


def seconds(n_rows, n_unused, width):
    """Of processor time, where every unused column holds counts and so must be looked at."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 50, (n_rows, n_unused))).rename(columns=str)
    x = pd.DataFrame(rng.normal(size=(n_rows, width)))
    start = time.process_time()
    near_duplicates(frame, frame.columns.tolist(), x)
    return time.process_time() - start


if __name__ == "__main__":
    n_tables = int(sys.argv[1]) if sys.argv[1:] else 100
    shares = {
        name: [share_refused(design, width, n_tables) for width in WIDTHS]
        for name, design in (INDEPENDENT | SUBJECTS).items()
    }
    print(f"Share of {n_tables} tables refused, by the number of predictors")
    print(pd.DataFrame(shares, WIDTHS).T.to_string(float_format="{:.2f}".format))
    for shape in ((180, 1, 10), (200, 20_000, 5), (200, 1, 20_000), (1_000_000, 5, 20)):
        print("{:,} rows, {:,} unused, {:,} predictors:".format(*shape), f"{seconds(*shape):.3f} s")
