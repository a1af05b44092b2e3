"""A file's bytes, unpacked if it is compressed, and refused once they pass the limit."""

import bz2
import gzip
import lzma
from pathlib import Path
from typing import Any

from circumflex.data.limits import MAX_BYTES, require_bytes

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}


def unpacked(path: Path) -> bytes:
    with path.open("rb") as file:
        opener = next((_OPENERS[mark] for mark in _OPENERS if file.peek().startswith(mark)), None)
        content: bytes = (opener(file) if opener else file).read(MAX_BYTES + 1)
    require_bytes(len(content), f"{path}, unpacked,")
    return content
