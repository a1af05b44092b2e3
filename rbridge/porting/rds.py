"""Read an .rds file as inert data ("R Internals", section 1.8). R is not involved, so nothing runs.

The libraries that read .rds files stop at the compiled functions inside every caret object.
"""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import IO, Any

import numpy as np

from circumflex.errors import InputError

MAX_BYTES = 4_000_000_000
MISSING_INTEGER = -(2**31)
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_LATIN1 = 1 << 14


class Kind(IntEnum):
    SYMBOL = 1
    PAIRS = 2
    CLOSURE = 3
    ENVIRONMENT = 4
    PROMISE = 5
    CALL = 6
    CHARACTERS = 9
    LOGICAL = 10
    INTEGER = 13
    DOUBLE = 14
    TEXT = 16
    DOTS = 17
    LIST = 19
    BYTECODE = 21
    POINTER = 22
    NULL = 254


_CELLS = (Kind.PAIRS, Kind.CLOSURE, Kind.PROMISE, Kind.CALL, Kind.DOTS)
_NUMBERS = {Kind.LOGICAL: ">i4", Kind.INTEGER: ">i4", Kind.DOUBLE: ">f8", 15: ">c16", 24: "u1"}
_BUILTINS, _LISTS, _WEAK_REFERENCE, _S4 = (7, 8), (Kind.LIST, 20), 23, 25
_SINGLETONS, _NAMED_ELSEWHERE = (241, 242, 250, 251, 252, 253, Kind.NULL), (247, 248, 249)
_COMPACT, _REFERENCE = 238, 255
_SHARED, _SHARING, _WITH_ATTRIBUTES = 243, 244, (239, 240)


@dataclass(eq=False)
class Node:
    """A vector's `value` is an array or a list. Pairs and calls are lists with names."""

    kind: int
    value: Any = None
    attributes: dict[str, "Node"] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.kind != Kind.NULL

    def attribute(self, name: str) -> "Node":
        return self.attributes.get(name, NULL)

    def items(self) -> Iterator[tuple[str, "Node"]]:
        is_list = self.kind in (*_LISTS, Kind.PAIRS, Kind.CALL)
        return zip(self.attribute("names").texts, self.value if is_list else (), strict=False)

    def __getitem__(self, name: str) -> "Node":
        return next((node for each, node in self.items() if each == name), NULL)

    @property
    def texts(self) -> list[str]:
        return list(self.value) if self.kind == Kind.TEXT else []

    @property
    def numbers(self) -> Any:
        """As floats, with NaN for what is missing."""
        if self.kind not in (Kind.LOGICAL, Kind.INTEGER, Kind.DOUBLE):
            return np.empty(0)
        is_missing = (
            np.isnan(self.value) if self.kind == Kind.DOUBLE else self.value == MISSING_INTEGER
        )
        return np.where(is_missing, np.nan, self.value)

    @property
    def scalar(self) -> Any:
        """Its one value as Python's, or None."""
        values = self.texts or self.numbers.tolist()
        if len(values) != 1 or values[0] != values[0]:
            return None
        return bool(values[0]) if self.kind == Kind.LOGICAL else values[0]


NULL = Node(Kind.NULL)


class _Reader:
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.left = file, MAX_BYTES
        self.seen: list[Node] = []

    def take(self, count: int) -> bytes:
        self.left -= count
        if count < 0 or self.left < 0:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES:,} bytes")
        content = self.file.read(count)
        if len(content) < count:
            raise EOFError("it ends too soon")
        return content

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "big", signed=True)

    def item(self, flags: int | None = None) -> Node:
        flags = self.integer() if flags is None else flags
        kind = flags & 0xFF
        if kind in _SINGLETONS:
            return NULL if kind == Kind.NULL else Node(kind)
        if kind == _REFERENCE:
            return self.seen[(flags >> 8 or self.integer()) - 1]
        if kind in _CELLS:
            return self._cells(flags)
        if kind == _COMPACT:
            return self._compact()
        node = Node(kind)
        if kind in (
            Kind.SYMBOL,
            Kind.ENVIRONMENT,
            Kind.POINTER,
            _WEAK_REFERENCE,
            *_NAMED_ELSEWHERE,
        ):
            self.seen.append(node)
        node.value = self._value(kind, flags)
        if flags & 0x200:
            node.attributes = dict(self.item().items())
        return node

    def _value(self, kind: int, flags: int) -> Any:
        if kind in _NUMBERS:
            size = np.dtype(_NUMBERS[kind]).itemsize
            return np.frombuffer(self.take(self.integer() * size), _NUMBERS[kind])
        if kind in (Kind.CHARACTERS, *_BUILTINS):
            length = self.integer()
            return (
                None
                if length < 0
                else self.take(length).decode(
                    "latin-1" if flags & _LATIN1 else "utf-8", "backslashreplace"
                )
            )
        if kind == Kind.SYMBOL:
            return self.item().value
        if kind in (Kind.TEXT, *_LISTS):
            parts = [self.item() for _ in range(self.integer())]
            return [part.value for part in parts] if kind == Kind.TEXT else parts
        self._pass_over(kind)
        return None

    def _pass_over(self, kind: int) -> None:
        if kind in (Kind.ENVIRONMENT, Kind.BYTECODE, *_NAMED_ELSEWHERE):
            self.integer()
        if kind == Kind.BYTECODE:
            return self._bytecode()
        counts: dict[int, int] = {Kind.ENVIRONMENT: 4, Kind.POINTER: 2, _WEAK_REFERENCE: 0, _S4: 0}
        for _ in range(self.integer() if kind in _NAMED_ELSEWHERE else counts[kind]):
            self.item()
        return None

    def _cells(self, flags: int) -> Node:
        node, names = Node(flags & 0xFF, []), []
        while flags & 0xFF in _CELLS:
            if flags & 0x200:
                node.attributes = dict(self.item().items()) | node.attributes
            tag = self.item() if flags & 0x400 else NULL
            names.append(tag.value if tag.kind == Kind.SYMBOL else "")
            node.value.append(self.item())
            flags = self.integer()
        if last := self.item(flags):
            node.value.append(last)
        node.attributes["names"] = Node(Kind.TEXT, names)
        return node

    def _compact(self) -> Node:
        """R's other forms of a vector: a range, numbers yet to become text, or a wrapped one."""
        form, state, attributes = self.item().value[0].value, self.item(), dict(self.item().items())
        if form in ("compact_intseq", "compact_realseq"):
            count, first, step = state.numbers
            if count > MAX_BYTES / 8:
                raise ValueError(f"it has a vector of {count:,.0f} numbers")
            kind = Kind.INTEGER if form == "compact_intseq" else Kind.DOUBLE
            return Node(kind, first + step * np.arange(count), attributes)
        if form == "deferred_string":
            texts = [None if np.isnan(each) else f"{each:.15g}" for each in state.value[0].numbers]
            return Node(Kind.TEXT, texts, attributes)
        if not form.startswith("wrap_"):
            raise ValueError(
                f"it has a vector of the kind {form!r}, which only its package can read"
            )
        return Node(state.value[0].kind, state.value[0].value, attributes)

    def _bytecode(self) -> None:
        self.item()
        for _ in range(self.integer()):
            kind = self.integer()
            if kind == Kind.BYTECODE:
                self._bytecode()
            else:
                self._compiled_constant(kind)

    def _compiled_constant(self, kind: int) -> None:
        while kind in (Kind.PAIRS, Kind.CALL, _SHARING, *_WITH_ATTRIBUTES):
            if kind == _SHARING:
                _, kind = self.integer(), self.integer()
            for _ in range(1 + (kind in _WITH_ATTRIBUTES)):
                self.item()
            self._compiled_constant(self.integer())
            kind = self.integer()
        if kind == _SHARED:
            self.integer()
        else:
            self.item()


def read_rds(path: Path) -> Node:
    try:
        with path.open("rb") as raw, _OPENERS.get(raw.peek(2)[:2], lambda file: file)(raw) as file:
            reader = _Reader(file)
            if reader.take(2) != b"X\n":
                raise ValueError("save it in R with saveRDS(object, file), not with save()")
            version, _, _ = (reader.integer() for _ in range(3))
            reader.take(reader.integer() if version == 3 else 0)
            return reader.item()
    except (
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        RecursionError,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path} as an .rds file: {reason}.") from None
