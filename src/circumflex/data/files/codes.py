"""Codes with value labels, as SPSS, Stata and SAS keep categories."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.labels import label_text, plain, whole_if_possible

_MOST_UNLABELLED_LEVELS = 10


def with_labels(cells: "pd.Series[Any]", labels: Mapping[Any, str]) -> "pd.Series[Any]":
    """A categorical in the order of the codes, if the column holds any labelled code.

    A measurement with a labelled code, such as an age of 999 for "unknown", gets that label as
    a stray word among its numbers, so that an analysis refuses it.
    """
    found = set(cells.dropna()) - {""}
    is_text = any(isinstance(code, str) for code in found)
    # Stata and SAS label their kinds of missing value with letters.
    labels = {code: text for code, text in labels.items() if isinstance(code, str) == is_text}
    if not found & labels.keys():
        is_number = cells.dtype.kind in "iuf"
        values = cells.to_numpy(float, na_value=np.nan) if is_number else None
        return cells if values is None else pd.Series(whole_if_possible(values), cells.index)
    if len(found - labels.keys()) > _MOST_UNLABELLED_LEVELS:
        return cells.astype(object).replace(labels)
    codes = sorted(found | labels.keys())
    texts = [str(labels.get(code, "")).strip() or label_text(plain(code)) for code in codes]
    counts = Counter(texts)
    levels = [
        text if counts[text] == 1 else f"{text} ({label_text(plain(code))})"
        for code, text in zip(codes, texts, strict=True)
    ]
    positions = pd.Index(codes).get_indexer(pd.Index(cells))
    return pd.Series(pd.Categorical.from_codes(positions, pd.Index(levels)), cells.index)
