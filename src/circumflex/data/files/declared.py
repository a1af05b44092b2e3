"""A table from a file that declares its types. It marks its own gaps, so `NA` in it is text."""

import pandas as pd

from circumflex.data.times import plain_dates


def as_declared(frame: pd.DataFrame) -> pd.DataFrame:
    """The same table, with one type for text and one for dates, whichever program wrote it."""
    columns = []
    for _, cells in frame.reset_index(drop=True).items():
        kind = pd.api.types.infer_dtype(cells)
        if kind == "string":
            cells = plain_dates(pd.Series(cells.astype(object).where(cells.notna(), None).tolist()))
        elif kind in ("date", "datetime", "datetime64"):
            cells = pd.to_datetime(cells).dt.as_unit("us")
        columns.append(cells)
    names = [str(name).strip() for name in frame.columns]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis="columns")
