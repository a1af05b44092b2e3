"""A file's bytes, unpacked if it is compressed, and refused once they pass the limit."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from circumflex.data.limits import require_bytes

_BYTES_AT_ONCE = 2**22
_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}


def unpacked(path: Path, require_room: Callable[[int, str], None] = require_bytes) -> bytes:
    with path.open("rb") as file:
        opener = next((_OPENERS[mark] for mark in _OPENERS if file.peek().startswith(mark)), None)
        source = opener(file) if opener else file
        content = io.BytesIO()
        while content.write(source.read(_BYTES_AT_ONCE)):
            require_room(content.tell(), f"{path}, unpacked,")
    return content.getvalue()
