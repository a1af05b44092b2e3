"""The columns of R's data frames, as pandas'."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.files.codes import with_labels
from circumflex.data.files.r_values import Kind, Node
from circumflex.errors import InputError

_MISSING_INTEGER64 = -(2**63)
_LARGEST_EXACT_FLOAT = 2**53
_NOT_COLUMNS: dict[int, str] = {
    Kind.LIST: "a list or a table",
    Kind.COMPLEX: "complex numbers",
    Kind.RAW: "raw bytes",
}


def read_column(node: Node, name: str) -> "pd.Series[Any]":
    """A column as its class describes it: with its value labels, or as dates."""
    _require_a_vector(node, name)
    if "integer64" in node.classes:
        return _integer64(node)
    cells = plain_column(node)
    if "Date" in node.classes:
        return pd.to_datetime(_finite(cells) * 86_400, unit="s")
    if "POSIXct" in node.classes:
        return _times(_finite(cells), node, name)
    if "factor" in node.classes or node.kind == Kind.LOGICAL:
        return cells
    return _labelled(cells, node)


def plain_column(node: Node) -> "pd.Series[Any]":
    """A vector as R's models see it: a factor, text, truths or numbers."""
    if "factor" in node.classes:
        return _factor(node)
    if node.kind == Kind.TEXT:
        return pd.Series(node.texts)
    numbers = node.numbers
    if node.kind != Kind.LOGICAL:
        return pd.Series(numbers)
    gaps = np.isnan(numbers)
    return pd.Series(pd.arrays.BooleanArray(numbers != 0, gaps) if gaps.any() else numbers != 0)


def level_names(levels: Node) -> list[str]:
    """`addNA` makes a level of the gaps. It gets the name that R's dummies give it."""
    texts: list[Any] = levels.texts
    for_gaps = "<NA>" if "NA" in texts else "NA"
    return [for_gaps if text is None else text for text in texts]


def _require_a_vector(node: Node, name: str) -> None:
    if node.kind == Kind.PACKAGE_VECTOR:
        raise InputError(
            f"Column {name!r} is stored in a form that only R's package {node.value} can read. "
            "Save the table again with version = 2."
        )
    if "POSIXlt" in node.classes:
        raise InputError(f"Column {name!r} holds times as a list. Convert it with as.POSIXct.")
    if node.kind not in (Kind.LOGICAL, Kind.INTEGER, Kind.DOUBLE, Kind.TEXT):
        what = _NOT_COLUMNS.get(node.kind, "an R object that is no vector")
        raise InputError(f"Column {name!r} holds {what}. Drop it, or make plain columns of it.")
    if node.attribute("dim").numbers[1:].prod() != 1:
        raise InputError(f"Column {name!r} holds a matrix. Drop it, or make plain columns of it.")


def _factor(node: Node) -> "pd.Series[Any]":
    positions = np.nan_to_num(node.numbers - 1, nan=-1).astype(int)
    # Old versions of R let a factor repeat a level.
    merged, levels = pd.Index(level_names(node.attribute("levels"))).factorize()
    codes = np.append(merged, -1)[positions]
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), "ordered" in node.classes))


def _integer64(node: Node) -> "pd.Series[Any]":
    """bit64 keeps each whole number in the eight bytes of a double."""
    values = node.value.astype(np.float64).view(np.int64)
    gaps = values == _MISSING_INTEGER64
    if not gaps.any():
        return pd.Series(values)
    if (np.abs(values[~gaps]) > _LARGEST_EXACT_FLOAT).any():
        return pd.Series(pd.arrays.IntegerArray(values, gaps))
    return pd.Series(np.where(gaps, np.nan, values))


def _finite(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """The earliest of no dates is infinite in R, and is no date."""
    return cells.where(np.isfinite(cells))


def _times(seconds: "pd.Series[Any]", node: Node, name: str) -> "pd.Series[Any]":
    zone = next(iter(node.attribute("tzone").texts), "") or "UTC"
    times = pd.to_datetime((seconds * 1e6).round(), unit="us", utc=True)
    try:
        return times.dt.tz_convert(zone).dt.tz_localize(None)
    except (KeyError, ValueError):
        raise InputError(
            f"Column {name!r} has the unknown time zone {zone!r}. In R, set its tzone to 'UTC'."
        ) from None


def _labelled(cells: "pd.Series[Any]", node: Node) -> "pd.Series[Any]":
    """Each version of haven, and sjlabelled, keeps value labels in the attribute `labels`."""
    named = node.attribute("labels")
    codes = named.texts or named.numbers.tolist()
    labels = dict(zip(codes, named.attribute("names").texts, strict=False))
    declared = node.attribute("na_values")
    gaps: list[Any] = declared.texts or declared.numbers.tolist()
    gaps += [
        code for code, flag in zip(codes, node.attribute("is_na").numbers, strict=False) if flag
    ]
    missing = [(code, code) for code in gaps]
    if span := node.attribute("na_range"):
        missing.append((span.numbers[0], span.numbers[1]))
    return with_labels(cells, labels, missing)
