"""A call of circumflex that can be run and written out, so the script does what was checked."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import circumflex as cx

_WIDTH = 100


class Named(NamedTuple):
    """A value that the script knows under an expression of ours."""

    text: str
    value: Any


class UnknownSeed(NamedTuple):
    """Stands for a seed that was not found, in a call whose numbers should not depend on it."""

    rounding: bool = False
    start: int = 1_234_567_891
    """Not a usual seed, whose draws could be the original's by chance."""

    def stream(self) -> cx.RStream:
        """One in progress, so that the result claims no seed."""
        stream = cx.RStream(self.start, "Rounding" if self.rounding else "Rejection")
        stream.runif(1)
        return stream


@dataclass(frozen=True)
class Call:
    function: str
    positional: tuple[Any, ...] = ()
    named: dict[str, Any] = field(default_factory=dict)
    """An argument that is None is left out."""

    def changed(self, **named: Any) -> "Call":
        return replace(self, named=self.named | named)

    def run(self) -> Any:
        named = {name: _value(each) for name, each in self.named.items() if each is not None}
        return getattr(cx, self.function)(*map(_value, self.positional), **named)

    def text(self, indent: str = "") -> str:
        inner = indent + "    "
        parts = [_text(each, inner) for each in self.positional]
        for name, each in self.named.items():
            if isinstance(each, UnknownSeed):
                each = Named("saved.stream_before_r_3_6()", None) if each.rounding else None
            if each is not None:
                parts.append(f"{name}={_text(each, inner)}")
        if len(", ".join(parts)) + len(inner) < _WIDTH - 30:
            return f"cx.{self.function}({', '.join(parts)})"
        lines = "".join(f"{inner}{part},\n" for part in parts)
        return f"cx.{self.function}(\n{lines}{indent})"


def _value(argument: Any) -> Any:
    if isinstance(argument, Call):
        return argument.run()
    if isinstance(argument, UnknownSeed):
        return argument.stream()
    return argument.value if isinstance(argument, Named) else argument


def _text(argument: Any, indent: str) -> str:
    """Everything that came from the file is written by repr, and so stays data."""
    if isinstance(argument, Call):
        return argument.text(indent)
    return argument.text if isinstance(argument, Named) else repr(argument)
