"""The rankers by name, and how scores become positions."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import read_two_classes
from circumflex.data.labels import Label
from circumflex.data.table import Table
from circumflex.errors import InputError, listing, one_of
from circumflex.rcompat.collation import collation_key
from circumflex.selection.rankers import embedded, information
from circumflex.selection.rankers.relieff import relieff
from circumflex.selection.rankers.sample import Sample
from circumflex.types import ColumnLike, TableLike

RANKERS: dict[str, Callable[[Sample], Floats]] = {
    "ReliefF": relieff,
    "MIM": information.mim,
    "CMIM": information.cmim,
    "MRMR": information.mrmr,
    "Chi-squared": information.chi_squared,
    "SVM-RFE": embedded.svm_rfe,
    "LL21": embedded.ll21,
}
PAPERS_SIX = tuple(name for name in RANKERS if name != "SVM-RFE")

Ranker = str | Callable[[Any, Any], Any]
"""A name, or your own `function(x, y)`. It gets a frame of numbers, with factors as their codes,
and an array that is 1 for the event, and returns a score per column, higher for better."""


def read_rankers(given: Ranker | Iterable[Ranker] | Mapping[str, Ranker]) -> dict[str, Ranker]:
    listed = [given] if isinstance(given, str) or callable(given) else given
    items = list(
        listed.items() if isinstance(listed, Mapping) else ((None, each) for each in listed)
    )
    named: dict[str, Ranker] = {}
    for name, ranker in items:
        known = ranker if callable(ranker) else ranker_name(ranker)
        named[name or getattr(known, "__name__", str(known))] = known
    if not named or len(named) < len(items):
        raise InputError(
            "rankers must list one ranker or more, each once. A dict gives them names."
        )
    return named


def ranker_name(given: object) -> str:
    """Case and punctuation do not matter: "svm_rfe" is "SVM-RFE"."""
    by_letters = {"".join(filter(str.isalnum, name)).lower(): name for name in RANKERS} | {
        "chi2": "Chi-squared"
    }
    return by_letters.get("".join(filter(str.isalnum, str(given))).lower()) or one_of(
        given, RANKERS, "ranker"
    )


def positions_from(scores: Floats) -> Floats:
    """1 for the highest score. Equal scores share their mean position."""
    ordered = np.sort(-scores)
    return np.asarray(
        (np.searchsorted(ordered, -scores) + np.searchsorted(ordered, -scores, "right") + 1) / 2
    )


def rank_table(
    table: Table, is_event: Any, rankers: Mapping[str, Ranker], raw: bool
) -> tuple[Floats, Ints]:
    """[ranker, feature] positions, and the order of the features that settles remaining ties.

    That order goes by each feature's own AUC and then by name, never by where a column stands.
    Constant features come last.
    """
    names = table.names
    y = np.asarray(is_event, np.int64)
    is_factor = np.array([column.is_factor for column in table.columns], np.int64)
    order: Ints = np.arange(len(names))
    if not raw:
        separation = Sample(table.values, y, is_factor).separation()
        order = np.array(sorted(order, key=lambda i: (-separation[i], collation_key(names[i]))))
    varying = order[np.ptp(table.values, axis=1)[order] > 0]
    sample = Sample(table.values[varying], y, is_factor[varying], raw)
    scores = np.full((len(rankers), len(names)), -np.inf)
    for row, (name, ranker) in zip(scores, rankers.items(), strict=True):
        if not len(varying):
            break
        if isinstance(ranker, str):
            row[varying] = RANKERS[ranker](sample)
        else:
            row[varying] = _users_scores(name, ranker, sample, [names[i] for i in varying])
    return np.array([positions_from(row) for row in scores]), order


def _users_scores(
    name: str, ranker: Callable[[Any, Any], Any], sample: Sample, names: list[str]
) -> Floats:
    found = ranker(pd.DataFrame(sample.x.T.copy(), columns=names), sample.y.copy())
    is_named = isinstance(found, pd.Series) and set(found.index) == set(names)
    scores = np.asarray(found[names] if is_named else found, np.float64)
    if scores.shape != (len(names),) or np.isnan(scores).any():
        raise InputError(
            f"The ranker {name!r} must return {len(names)} scores, one per column and none missing."
        )
    return scores


def rank_features(
    x: TableLike,
    y: ColumnLike,
    rankers: Ranker | Iterable[Ranker] | Mapping[str, Ranker] = PAPERS_SIX,
    *,
    raw: bool = False,
    event: Label | None = None,
) -> pd.DataFrame:
    """Each feature's position under each ranker, 1 being best. Ties share their mean position.

    Parameters
    ----------
    x : DataFrame
        The features, without missing values.
    y : Series or array
        An outcome of two classes.
    rankers : str, callable, list or dict, default: all but "SVM-RFE"
        Any of "ReliefF", "MIM", "CMIM", "MRMR", "Chi-squared", "SVM-RFE" and "LL21", or your own
        ``function(x, y)`` that returns a score for each column, higher for better. A dict names
        them.
    raw : bool, default False
        Take values as they are, as Pereira et al. did, so that a feature's units change its rank.
    event : label, optional
        The class for which your own ranker gets 1.

    Returns
    -------
    DataFrame
        A row for each feature and a column for each ranker.

    Examples
    --------
    >>> x = pd.DataFrame({"noise": [1, 2, 1, 2, 1, 2], "marker": [1, 1, 1, 2, 2, 2]})
    >>> rank_features(x, [0, 0, 0, 1, 1, 1], "MIM")
            MIM
    noise   2.0
    marker  1.0
    """
    data = read_two_classes(x, y, event, "rank_features")
    named = read_rankers(rankers)
    table = data.predictors
    gappy = [
        name
        for name, values in zip(table.names, table.values, strict=True)
        if np.isnan(values).any()
    ]
    if gappy:
        raise InputError(
            f"Ranking needs complete columns, and {listing(gappy)} have missing values. Impute "
            "them first."
        )
    return pd.DataFrame(
        rank_table(table, data.outcome.is_event, named, raw)[0].T, table.names, list(named)
    )
