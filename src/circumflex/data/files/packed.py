"""A file's bytes, unpacked if it is compressed, and refused once they pass the limit."""

import bz2
import gzip
import io
import lzma
from pathlib import Path
from typing import Any

from circumflex.data.limits import require_bytes

_BYTES_AT_ONCE = 2**22
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}


def unpacked(path: Path) -> bytes:
    with path.open("rb") as file:
        opener = next((_OPENERS[mark] for mark in _OPENERS if file.peek().startswith(mark)), None)
        source, content = opener(file) if opener else file, io.BytesIO()
        while content.write(source.read(_BYTES_AT_ONCE)):
            require_bytes(content.tell(), f"{path}, unpacked,")
    return content.getvalue()
