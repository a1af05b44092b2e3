"""Write files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block has ended without an error."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def guarded(cell: Any) -> Any:
        is_risky = isinstance(cell, str) and cell.lstrip(" ").startswith(
            ("=", "+", "-", "@", "\t", "\r")
        )
        return f"'{cell}" if is_risky else cell

    return (
        table.astype(object)
        .map(guarded)
        .rename(columns=guarded)
        .to_csv(index=False, lineterminator="\n")
    )
