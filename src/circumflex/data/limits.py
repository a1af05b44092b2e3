"""How large a table may be."""

from circumflex.errors import InputError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 30_000
MAX_CELLS = 50_000_000
MAX_BYTES = 300_000_000


def require_size(n_rows: int, n_columns: int, what: object = "The table") -> None:
    for count, limit, unit, way_out in (
        (n_rows, MAX_ROWS, "rows", "Use a sample of the rows."),
        (n_columns, MAX_COLUMNS, "columns", "Keep fewer columns."),
        (n_rows * n_columns, MAX_CELLS, "cells", "Keep fewer rows or columns."),
    ):
        if count > limit:
            raise InputError(f"{what} has {count:,} {unit}; the limit is {limit:,}. {way_out}")


def require_bytes(n_bytes: int, what: object) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"{what} is larger than the limit of {MAX_BYTES // 10**6} MB. Save only the rows and "
            "columns that the analysis needs."
        )
