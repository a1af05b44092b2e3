"""Parquet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from circumflex.data.files.declared import as_declared
from circumflex.data.limits import require_size
from circumflex.errors import InputError


def read(path: Path) -> pd.DataFrame:
    with parquet.ParquetFile(path) as file:
        require_size(file.metadata.num_rows, file.metadata.num_columns, path)
        table = file.read()
    for column in table.schema:
        if pa.types.is_nested(column.type):
            raise InputError(f"Column {column.name!r} of {path} holds lists or records. Drop it.")
    frame = table.to_pandas(date_as_object=False)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    # Parquet keeps categories of text; of numbers, only the fact that they are categories.
    described = (table.schema.pandas_metadata or {}).get("columns", ())
    coded = [each["name"] for each in described if each["pandas_type"] == "categorical"]
    return as_declared(frame.astype({name: "category" for name in coded if name in frame.columns}))
