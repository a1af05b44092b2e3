"""Read what R's saveRDS and save write ("R Internals", section 1.8). Nothing in it is run.

The libraries that read these files stop at compiled functions, which every caret object holds.
"""

import encodings
import lzma
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from circumflex.data.files.packed import unpacked
from circumflex.data.files.r_streams import NUMBERS, AsciiStream, BinaryStream
from circumflex.data.files.r_values import NULL, Kind, Node
from circumflex.data.limits import MAX_BYTES, MAX_CELLS
from circumflex.errors import InputError

_CELLS = (Kind.PAIRS, Kind.CLOSURE, Kind.PROMISE, Kind.CALL, Kind.DOTS)
_SINGLETONS = (241, 242, 250, 251, 252, 253)  # Such as the global environment.
_NAMED_ELSEWHERE = (247, 248, Kind.NAMESPACE)
_REMEMBERED = (Kind.SYMBOL, Kind.ENVIRONMENT, Kind.POINTER, Kind.WEAK_REFERENCE, *_NAMED_ELSEWHERE)
_N_HIDDEN_PARTS: dict[int, int] = {
    Kind.ENVIRONMENT: 4,
    Kind.POINTER: 2,
    Kind.WEAK_REFERENCE: 0,
    Kind.S4: 0,
}
_REFERENCE = 255
_SHARED = 243
_SHARING = 244
_WITH_ATTRIBUTES = (239, 240)
_HAS_ATTRIBUTES = 0x200
_HAS_TAG = 0x400

Step = Generator["Step", Any, Any]
"""The reading of one value. It yields the reading of each value within it, and is sent the result.

R nests a formula of n terms n deep, which is too deep for functions that call each other.
"""


class RFile(NamedTuple):
    objects: dict[str, Node]
    """By name. The one object of an .rds file is named after the file."""
    is_workspace: bool


def read_r_file(path: Path, most_bytes: int = MAX_BYTES) -> RFile:
    def require_room(n_bytes: int, what: str) -> None:
        if n_bytes > most_bytes:
            raise InputError(
                f"{what} is larger than the limit of {most_bytes // 10**6:,} MB. Save only what "
                "the analysis needs."
            )

    try:
        content = unpacked(path, require_room)
        is_workspace = content.startswith(b"RD")
        stream = _open(content, content.find(b"\n") + 1 if is_workspace else 0)
        root = _run(_Reader(stream).item())
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        raise _damaged(path, error) from None
    except (LookupError, TypeError, AttributeError):
        raise _damaged(path, "its parts do not fit together") from None
    return RFile(dict(root.items()) if is_workspace else {path.stem: root}, is_workspace)


def _damaged(path: Path, reason: object) -> InputError:
    return InputError(
        f"Cannot read {path}, which is damaged or was not written by R's saveRDS or save: "
        f"{reason}. Save it again."
    )


def _open(content: bytes, start: int) -> BinaryStream:
    form = content[start : start + 3]
    start = content.find(b"\n", start) + 1
    if form.startswith((b"A\n", b"A\r\n")):
        stream: BinaryStream = AsciiStream(content, start)
    elif form.startswith((b"X\n", b"B\n")):
        stream = BinaryStream(content, start, ">" if form.startswith(b"X") else "<")
    else:
        raise ValueError("it does not begin as their files do")
    version, _, _ = (stream.integer() for _ in range(3))
    if version not in (2, 3):
        raise ValueError(f"its format has version {version}, and versions 2 and 3 are known")
    if version == 3:
        known = encodings.search_function(str(stream.text()).lower())
        if known and known.name != "ascii":
            stream.encoding = known.name
    return stream


def _run(first: Step) -> Any:
    waiting = [first]
    result = None
    while waiting:
        try:
            waiting.append(waiting[-1].send(result))
            result = None
        except StopIteration as finished:
            waiting.pop()
            result = finished.value
    return result


class _Reader:
    def __init__(self, stream: BinaryStream) -> None:
        self.stream = stream
        self.integer = stream.integer
        self.seen: list[Node] = []
        self.n_expanded = 0

    def item(self, flags: int | None = None) -> Step:
        flags = self.integer() if flags is None else flags
        kind = flags & 0xFF
        if kind == Kind.NULL:
            return NULL
        if kind in _SINGLETONS:
            return Node(kind)
        if kind == _REFERENCE:
            return self.seen[(flags >> 8 or self.integer()) - 1]
        if kind in _CELLS:
            return (yield self._cells(flags))
        if kind == Kind.PACKAGE_VECTOR:
            return (yield self._compact())
        node = Node(kind)
        if kind in _REMEMBERED:
            self.seen.append(node)
        node.value = yield from self._value(kind, flags)
        if flags & _HAS_ATTRIBUTES:
            node.attributes = dict((yield self.item()).items())
        return node

    def _value(self, kind: int, flags: int) -> Step:
        if kind in NUMBERS:
            return self.stream.numbers(kind, self.integer())
        if kind == Kind.TEXT:
            return [self.stream.text(self.integer()) for _ in range(self.integer())]
        if kind in (Kind.CHARACTERS, Kind.SPECIAL, Kind.BUILTIN):
            return self.stream.text(flags)
        if kind == Kind.SYMBOL:
            return self.stream.text(self.integer())
        if kind in (Kind.LIST, Kind.EXPRESSIONS):
            return (yield self._items(self.integer()))
        if kind in _NAMED_ELSEWHERE:
            self.integer()
            return [part.value for part in (yield self._items(self.integer()))]
        yield self._pass_over(kind)
        return None

    def _items(self, count: int) -> Step:
        parts = []
        for _ in range(count):
            part = yield self.item()
            parts.append(part)
        return parts

    def _pass_over(self, kind: int) -> Step:
        if kind in (Kind.ENVIRONMENT, Kind.BYTECODE):
            self.integer()
        if kind == Kind.BYTECODE:
            yield self._bytecode()
        else:
            yield self._items(_N_HIDDEN_PARTS[kind])

    def _cells(self, flags: int) -> Step:
        node = Node(flags & 0xFF, [])
        names = []
        while flags & 0xFF in _CELLS:
            if flags & _HAS_ATTRIBUTES:
                node.attributes = dict((yield self.item()).items()) | node.attributes
            tag = (yield self.item()) if flags & _HAS_TAG else NULL
            if flags & 0xFF == Kind.CLOSURE:
                node.attributes["environment"] = tag
            names.append(tag.value if tag.kind == Kind.SYMBOL else "")
            node.value.append((yield self.item()))
            flags = self.integer()
        if last := (yield self.item(flags)):
            node.value.append(last)
        node.attributes["names"] = Node(Kind.TEXT, names)
        return node

    def _compact(self) -> Step:
        """R's other forms of a vector: a range, numbers yet to become text, or a wrapped one."""
        description, state, attached = yield self._items(3)
        form, package = (part.value for part in description.parts[:2])
        attributes = dict(attached.items())
        if form in ("compact_intseq", "compact_realseq"):
            count, first, step = state.numbers
            if count > MAX_CELLS - self.n_expanded:
                raise InputError(f"The file's ranges hold over {MAX_CELLS:,} numbers, the limit.")
            self.n_expanded += max(count, 0)
            kind = Kind.INTEGER if form == "compact_intseq" else Kind.DOUBLE
            return Node(kind, first + step * np.arange(count), attributes)
        if form == "deferred_string":
            numbers, preference = state.parts
            texts = [
                _as_text(each, numbers.kind, preference.scalar) for each in numbers.numbers.tolist()
            ]
            return Node(Kind.TEXT, texts, attributes)
        if form.startswith("wrap_"):
            return Node(state.parts[0].kind, state.parts[0].value, attributes)
        return Node(Kind.PACKAGE_VECTOR, package, attributes)

    def _bytecode(self) -> Step:
        yield self.item()
        for _ in range(self.integer()):
            kind = self.integer()
            yield self._bytecode() if kind == Kind.BYTECODE else self._compiled_constant(kind)

    def _compiled_constant(self, kind: int) -> Step:
        while kind in (Kind.PAIRS, Kind.CALL, _SHARING, *_WITH_ATTRIBUTES):
            if kind == _SHARING:
                _, kind = self.integer(), self.integer()
            if kind in _WITH_ATTRIBUTES:
                yield self.item()
            yield self.item()
            yield self._compiled_constant(self.integer())
            kind = self.integer()
        if kind == _SHARED:
            self.integer()
        else:
            yield self.item()


def _as_text(number: float, kind: int, scipen: float) -> str | None:
    """As R's `as.character`: 15 digits, in the shorter of the two notations."""
    if np.isnan(number):
        return None
    if np.isinf(number):
        return "Inf" if number > 0 else "-Inf"
    number = float(f"{number:.15g}") + 0.0
    fixed = np.format_float_positional(number, trim="-")
    scientific = np.format_float_scientific(number, trim="-")
    return fixed if kind == Kind.INTEGER or len(fixed) <= len(scientific) + scipen else scientific
