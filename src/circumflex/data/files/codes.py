"""Codes with value labels, as SPSS, Stata, SAS and R's haven keep categories."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.labels import label_text, plain, whole_if_possible

_MOST_UNLABELLED_LEVELS = 10
_CODE_FOR_NO_ANSWER = re.compile(r"9+[5-9]|77+|88+")


def with_labels(
    cells: "pd.Series[Any]",
    labels: Mapping[Any, str],
    missing: Sequence[tuple[Any, Any]] = (),
) -> "pd.Series[Any]":
    """A categorical in the order of the codes, if the column holds any labelled code.

    A rating scale, whose labels only anchor it, stays numbers. A measurement with a labelled code,
    such as an age of 999 for "unknown", gets that label as a stray word among its numbers, so that
    an analysis refuses it. `missing` has the lowest and highest code of each range that the file
    declares missing.
    """
    is_text = cells.dtype.kind not in "iuf"
    # Stata and SAS label their kinds of missing value with letters, and haven with NaNs.
    labels = {
        code: text
        for code, text in labels.items()
        if isinstance(code, str) == is_text and pd.notna(code)
    }
    for low, high in missing:
        cells = cells.mask(cells.isin([each for each in _codes_in(cells) if low <= each <= high]))
        labels = {code: text for code, text in labels.items() if not low <= code <= high}
    found = _codes_in(cells) if labels else set()
    unlabelled = found - labels.keys()
    anchors = [] if is_text else _anchors(sorted(labels), unlabelled)
    labels = {code: text for code, text in labels.items() if code not in anchors}
    if not found & labels.keys():
        if is_text:
            return cells
        return pd.Series(whole_if_possible(cells.to_numpy(float, na_value=np.nan)), cells.index)
    if anchors or len(unlabelled) > _MOST_UNLABELLED_LEVELS:
        return cells.astype(object).replace(labels)
    return _categories(cells, sorted(found | labels.keys()), labels)


def _codes_in(cells: "pd.Series[Any]") -> set[Any]:
    return set(cells.dropna().unique().tolist()) - {""}


def _anchors(labelled: list[float], unlabelled: set[float]) -> list[float]:
    """The labelled points of a rating scale: both its ends, and perhaps a few between them."""
    if len(unlabelled) < 2:
        return []
    below = [code for code in labelled if code < min(unlabelled)]
    above = [code for code in labelled if code > max(unlabelled)]
    if not (below and above):
        return []
    low, high = below[-1], above[0]
    # A negative code, a 99, or an 8 or 9 apart from the rest usually stands for no answer.
    if low < 0 and low != -high:
        return []
    if _CODE_FOR_NO_ANSWER.fullmatch(f"{high:.0f}"):
        return []
    if high in (8, 9) and high - max(unlabelled) > 2:
        return []
    anchors = [code for code in labelled if low <= code <= high]
    # Where labelled codes are neighbours, they are categories, of which some lack a label.
    has_neighbours = any(code + 1 in labelled or code - 1 in labelled for code in anchors if code)
    if has_neighbours or len(unlabelled) < len(anchors) - 1:
        return []
    return anchors


def _categories(
    cells: "pd.Series[Any]", codes: list[Any], labels: Mapping[Any, str]
) -> "pd.Series[Any]":
    texts = [str(labels.get(code, "")).strip() or label_text(plain(code)) for code in codes]
    counts = Counter(texts)
    levels = [
        text if counts[text] == 1 else f"{text} ({label_text(plain(code))})"
        for code, text in zip(codes, texts, strict=True)
    ]
    positions = pd.Index(codes).get_indexer(pd.Index(cells))
    return pd.Series(pd.Categorical.from_codes(positions, pd.Index(levels)), cells.index)
