"""The numbers and the text in R's files, which are binary or, with `ascii = TRUE`, written out."""

import codecs
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from circumflex.data.files.r_values import MISSING_INTEGER, Kind

_TYPES: dict[int, str] = {
    Kind.LOGICAL: "i4",
    Kind.INTEGER: "i4",
    Kind.DOUBLE: "f8",
    Kind.COMPLEX: "c16",
    Kind.RAW: "u1",
}
NUMBERS = tuple(_TYPES)
_LATIN1, _UTF8 = 1 << 14, 1 << 15


class BinaryStream:
    def __init__(self, content: bytes, start: int, byte_order: str = ">") -> None:
        self.content, self.position, self.byte_order = content, start, byte_order
        self.encoding = "utf-8"
        """That of the R session which wrote the file."""

    def _advance(self, count: int) -> int:
        start = self.position
        if not 0 <= count <= len(self.content) - start:
            raise EOFError("it ends too soon")
        self.position += count
        return start

    def integer(self) -> int:
        return int(struct.unpack_from(f"{self.byte_order}i", self.content, self._advance(4))[0])

    def numbers(self, kind: int, count: int) -> NDArray[Any]:
        dtype = np.dtype(self.byte_order + _TYPES[kind])
        return np.frombuffer(self.content, dtype, count, self._advance(count * dtype.itemsize))

    def characters(self, count: int) -> bytes:
        return self.content[self._advance(count) : self.position]

    def text(self, flags: int = 0) -> str | None:
        length = self.integer()
        if length < 0:
            return None
        # R too takes Latin-1 to be Windows-1252.
        encoding = "cp1252" if flags & _LATIN1 else "utf-8" if flags & _UTF8 else self.encoding
        return self.characters(length).decode(encoding, "backslashreplace")


class AsciiStream(BinaryStream):
    """A value on each line."""

    def _line(self) -> bytes:
        start = self._advance(self.content.find(b"\n", self.position) + 1 - self.position or -1)
        return self.content[start : self.position].strip()

    def integer(self) -> int:
        line = self._line()
        return MISSING_INTEGER if line == b"NA" else int(line)

    def _double(self) -> float:
        line = self._line().decode()
        if line == "NA":
            return np.nan
        return float.fromhex(line) if "x" in line else float(line)

    def numbers(self, kind: int, count: int) -> NDArray[Any]:
        if kind == Kind.RAW:
            return np.array([int(self._line(), 16) for _ in range(count)], np.uint8)
        if kind == Kind.COMPLEX:
            return self.numbers(Kind.DOUBLE, 2 * count).view(np.complex128)
        read = self._double if kind == Kind.DOUBLE else self.integer
        return np.array([read() for _ in range(count)], _TYPES[kind])

    def characters(self, count: int) -> bytes:
        escaped = self._line().replace(b"\\\\", b"\\134").replace(b"\\?", b"?")
        return codecs.decode(escaped, "unicode_escape").encode("latin-1")
