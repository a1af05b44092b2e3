"""Write values as an .rds file, with each column of a frame in the type that R would give it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
from pandas.api import types
from rdata.conversion.to_r import ConverterFromPythonToR as Converter
from rdata.conversion.to_r import build_r_object
from rdata.missing import R_FLOAT_NA, R_INT_NA
from rdata.parser import RObject, RObjectType

from circumflex.data.labels import label_text, plain

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def write_rds(path: Path, value: Any) -> None:
    constructors: Any = {pd.DataFrame: _frame, pd.Series: _column}
    rdata.write_rds(path, value, compression=None, constructor_dict=constructors)


def type_in_r(cells: "pd.Series[Any]") -> str:
    """One of "factor", "logical", "integer", "double" and "character"."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "factor"
    kind = types.infer_dtype(cells)
    if kind == "boolean":
        return "logical"
    if kind == "integer" and cells.dropna().between(-(2**31) + 1, 2**31 - 1).all():
        return "integer"
    return "double" if kind in _NUMBERS or cells.isna().all() else "character"


def _frame(frame: pd.DataFrame, converter: Converter) -> RObject:
    attributes = {
        "names": np.array(frame.columns.tolist(), object),
        "class": "data.frame",
        "row.names": np.array([R_INT_NA, -len(frame)], np.int32),
    }
    columns = [_column(cells, converter) for _, cells in frame.items()]
    return _with_class(RObjectType.VEC, columns, attributes, converter)


def _column(cells: "pd.Series[Any]", converter: Converter) -> RObject:
    kind = type_in_r(cells)
    is_missing = cells.isna().to_numpy()
    if kind == "character":
        texts = np.array([label_text(plain(cell)) for cell in cells.tolist()], object)
        texts[is_missing] = None
        return converter.convert_to_r_object(texts)
    if kind == "factor":
        levels = [label_text(plain(level)) for level in cells.cat.categories]
        classes = ["ordered", "factor"] if cells.cat.ordered else ["factor"]
        codes = np.where(is_missing, R_INT_NA, cells.cat.codes.to_numpy(np.int32) + 1)
        attributes = {"levels": np.array(levels, object), "class": np.array(classes)}
        return _with_class(RObjectType.INT, codes.astype(np.int32), attributes, converter)
    numbers = np.full(len(cells), R_FLOAT_NA if kind == "double" else float(R_INT_NA))
    numbers[~is_missing] = cells[~is_missing].to_numpy(np.float64)
    if kind == "double":
        return build_r_object(RObjectType.REAL, value=numbers)
    r_type = RObjectType.LGL if kind == "logical" else RObjectType.INT
    return build_r_object(r_type, value=numbers.astype(np.int32))


def _with_class(
    r_type: RObjectType, value: Any, attributes: dict[str, Any], converter: Converter
) -> RObject:
    in_r = converter.convert_to_r_attributes(attributes)
    return build_r_object(r_type, value=value, is_object=True, attributes=in_r)
