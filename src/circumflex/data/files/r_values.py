"""R's values as inert data: nothing in them can be evaluated."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from circumflex.arrays import Floats

MISSING_INTEGER = -(2**31)


class Kind(IntEnum):
    """R's types, under the numbers that its files give them."""

    SYMBOL = 1
    PAIRS = 2
    CLOSURE = 3
    ENVIRONMENT = 4
    PROMISE = 5
    CALL = 6
    SPECIAL = 7
    BUILTIN = 8
    CHARACTERS = 9
    LOGICAL = 10
    INTEGER = 13
    DOUBLE = 14
    COMPLEX = 15
    TEXT = 16
    DOTS = 17
    LIST = 19
    EXPRESSIONS = 20
    BYTECODE = 21
    POINTER = 22
    WEAK_REFERENCE = 23
    RAW = 24
    S4 = 25
    PACKAGE_VECTOR = 238
    """A vector in a form that only its package can read. The value is the package's name."""
    NAMESPACE = 249
    NULL = 254


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A vector's `value` is an array or a list. Pairs and calls are lists with names."""

    kind: int
    value: Any = None
    attributes: dict[str, "Node"] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.kind != Kind.NULL

    def attribute(self, name: str) -> "Node":
        """An attribute, or a slot of an S4 object."""
        return self.attributes.get(name, NULL)

    @property
    def classes(self) -> list[str]:
        return self.attribute("class").texts

    @property
    def package(self) -> str | None:
        """The package in which a function was defined, if any."""
        home = self.attribute("environment")
        return str(home.value[0]) if home.kind == Kind.NAMESPACE else None

    @property
    def parts(self) -> list["Node"]:
        """The elements of a list, or the function and the arguments of a call."""
        return self.value if self.kind in (Kind.LIST, Kind.PAIRS, Kind.CALL) else []

    def items(self) -> Iterator[tuple[str, "Node"]]:
        names = self.attribute("names").texts or [""] * len(self.parts)
        return zip(names, self.parts, strict=False)

    def __getitem__(self, name: str) -> "Node":
        return next((node for each, node in self.items() if each == name), NULL)

    @property
    def texts(self) -> list[str]:
        """With None for what is missing."""
        return list(self.value) if self.kind == Kind.TEXT else []

    @property
    def numbers(self) -> Floats:
        """As floats, with NaN for what is missing."""
        if self.kind == Kind.DOUBLE:  # R's NA is a NaN of its own, which numpy warns of.
            return np.where(np.isnan(self.value), np.nan, self.value)
        if self.kind in (Kind.LOGICAL, Kind.INTEGER):
            return np.where(self.value == MISSING_INTEGER, np.nan, self.value)
        return np.empty(0)

    @property
    def array(self) -> Floats:
        """Its numbers in the shape of its dimensions."""
        shape = self.attribute("dim").numbers.astype(int).tolist()
        return self.numbers.reshape(shape or -1, order="F")

    @property
    def scalar(self) -> Any:
        """Its one value as Python's, or None."""
        values = self.texts or self.numbers.tolist()
        if len(values) != 1 or values[0] != values[0]:
            return None
        return bool(values[0]) if self.kind == Kind.LOGICAL else values[0]


NULL = Node(Kind.NULL)
