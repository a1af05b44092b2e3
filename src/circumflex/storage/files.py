"""Write files whole or not at all."""

import errno
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_FORMULA_START = re.compile(r" *[-=+@\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+]\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block has ended without an error."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        flush(scratch)
        scratch.replace(path)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        way_out = "Free some space, and run the same again." if is_full else "Check its folder."
        raise type(error)(f"Cannot write {path}: {error.strerror}. {way_out}") from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def flush(path: Path) -> None:
    """Put a file on the disk itself, so that a power cut cannot leave it empty."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def array_bytes(arrays: Iterable[Any]) -> bytes:
    """One after another in numpy's own format, which holds no code."""
    content = io.BytesIO()
    for array in arrays:
        np.save(content, array, allow_pickle=False)
    return content.getvalue()


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def guarded(cell: Any) -> Any:
        is_risky = isinstance(cell, str) and _FORMULA_START.match(cell)
        return f"'{cell}" if is_risky and not _SIGNED_NUMBER.fullmatch(cell) else cell

    return (
        table.astype(object)
        .map(guarded)
        .rename(columns=guarded)
        .to_csv(index=False, lineterminator="\n")
    )
