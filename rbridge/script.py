"""Write an analysis as an R script and its data.

Only numbers and words from our own vocabulary are written into code. Data, names and labels go
into data.rds.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

_WORD = re.compile(r"[A-Za-z0-9_.<>-]+")
_WIDTH = 100


@dataclass(frozen=True)
class Code:
    """R code that this package wrote, such as the name of a variable."""

    text: str

    def __getitem__(self, member: str) -> "Code":
        return Code(f"{self.text}${_word(member)}")


def _word(text: str) -> str:
    if not _WORD.fullmatch(text):
        raise ValueError(f"{text!r} must travel as data, not as code.")
    return text


def literal(value: Any) -> str:
    match value:
        case Code(text):
            return text
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case int() | np.integer():
            return str(value)
        case float() if np.isinf(value):
            return "Inf"
        case float():  # R reads some long decimals a bit wrong, but never hexadecimal.
            return f"{value:g}" if float(f"{value:g}") == value else value.hex()
        case str():
            return f'"{_word(value)}"'
        case Mapping():
            return f"list({', '.join(_arguments((), value))})"
    return f"c({', '.join(map(literal, value))})"


def _arguments(positional: Sequence[Any], named: Mapping[str, Any]) -> list[str]:
    pairs = [
        f"{_word(name)} = {literal(value)}" for name, value in named.items() if value is not None
    ]
    return [*map(literal, positional), *pairs]


def call(function: str, /, *positional: Any, **named: Any) -> Code:
    return Code(f"{_word(function)}({', '.join(_arguments(positional, named))})")


@dataclass
class Script:
    libraries: list[str] = field(default_factory=lambda: ["common"])
    """The files in R/ whose functions the steps call."""
    steps: dict[str, str] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)

    def use(self, *libraries: str) -> None:
        self.libraries += [name for name in libraries if name not in self.libraries]

    def send(self, name: str, value: Any) -> Code:
        """Put arrays, or dicts and lists of them, in the data file."""
        name = _unused(name, self.data)
        self.data[name] = value
        return Code("input")[name]

    def call(self, name: str, function: str, /, *positional: Any, **named: Any) -> Code:
        """Add the step `name <- function(...)`, whose value is part of the answer."""
        name = _unused(name, self.steps)
        text = call(function, *positional, **named).text
        if len(name) + len(text) > _WIDTH - 4:
            text = f"{function}(\n  " + ",\n  ".join(_arguments(positional, named)) + "\n)"
        self.steps[name] = text
        return Code(name)

    def text(self) -> str:
        folder = Path(__file__).with_name("R")
        definitions = [(folder / f"{name}.R").read_text("utf-8") for name in self.libraries]
        steps = "".join(f"{name} <- {code}\n" for name, code in self.steps.items())
        answer = literal({name: Code(name) for name in self.steps})
        ending = f"answer <- {answer}\nshow_answer(answer)\n"
        return "\n".join([*definitions, f"# The analysis {'-' * 20}\n", steps, ending])

    def write(self, folder: Path) -> None:
        import rdata

        rdata.write_rds(folder / "data.rds", self.data, compression=None)
        (folder / "analysis.R").write_text(self.text(), "utf-8")


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(each for each in numbered if each not in taken)
