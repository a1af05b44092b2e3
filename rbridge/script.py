"""Write an analysis as an R script and its data.

A script is `analysis.R` and `data.rds`, and `helpers.R` if it needs more than caret. The check adds
`check.R`, which runs `analysis.R` and reads the stages from its results.

Users' text reaches code only through `quoted`, as a string in which everything odd is escaped.
"""

import re
import textwrap
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from rbridge.loops import Row, grouped, loop_lines, renamed, unused

_WORD = re.compile(r"[A-Za-z0-9_.<>-]+")
_WIDTH = 100
_OPENING = """\
# An analysis in plain R, written by circumflex. Run it with: Rscript analysis.R
launched <- sub("^--file=", "", grep("^--file=.*analysis[.]R$", commandArgs(), value = TRUE))
folder <- dirname(c(gsub("~+~", " ", launched, fixed = TRUE), ".")[1])
input <- readRDS(file.path(folder, "data.rds"))
if (capabilities("ICU")) icuSetCollate(locale = "root")  # The order of labels decides the folds."""
_READERS = ("common", "study", "formula", "corrections", "results", "stages")


@dataclass(frozen=True)
class Code:
    """R code that this package wrote, such as the name of a variable."""

    text: str

    def __getitem__(self, member: str) -> "Code":
        return Code(f"{self.text}${_word(member)}")

    def __str__(self) -> str:
        return self.text


def _word(text: str) -> str:
    if not _WORD.fullmatch(text):
        raise ValueError(f"{text!r} must travel as data, not as code.")
    return text


def quoted(text: str) -> Code:
    """Any text as an R string, in ASCII."""

    def escaped(character: str) -> str:
        if character in '"\\':
            return f"\\{character}"
        return character if " " <= character <= "~" else f"\\U{{{ord(character):04x}}}"

    return Code(f'"{"".join(map(escaped, text))}"')


def literal(value: Any) -> str:
    match value:
        case Code(text):
            return text
        case None:
            return "NULL"
        case bool() | np.bool_():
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
            return call("list", **value).text
        case (tuple(), *_):  # The rows of a matrix.
            return call("rbind", *value).text
    return literal(value[0]) if len(value) == 1 else call("c", *value).text


def call(function: str, /, *positional: Any, **named: Any) -> Code:
    """`function(...)`. A named argument that is None is left out."""
    pairs = [
        f"{_word(name)} = {literal(value)}" for name, value in named.items() if value is not None
    ]
    return Code(f"{_word(function)}({', '.join([*map(literal, positional), *pairs])})")


def wrapped(statement: str) -> str:
    """Break long lines after their commas, never within a string."""
    lines = []
    for line in statement.splitlines() or [""]:
        indent = " " * (len(line) - len(line.lstrip()))
        if line.startswith(f"{indent}# "):
            lines += textwrap.wrap(line, _WIDTH, subsequent_indent=f"{indent}# ")
            continue
        first, *rest = re.findall(r'(?:"(?:\\.|[^"\\])*"|#.*|[^,])+,?', line) or [line]
        lines.append(first)
        for piece in rest:
            if len(lines[-1]) + len(piece) <= _WIDTH:
                lines[-1] += piece
            else:
                lines.append(f"{indent}    {piece.lstrip()}")
    return "\n".join(lines)


@dataclass
class Script:
    libraries: list[str] = field(default_factory=lambda: ["common"])
    """The files in R/ that make up helpers.R."""
    steps: dict[str, str] = field(default_factory=dict)
    """The variables whose values are the answer, and their code."""
    data: dict[str, Any] = field(default_factory=dict)
    attached: list[str] = field(default_factory=list)
    """The packages that the script attaches."""
    required: list[str] = field(default_factory=list)
    """The packages that those will load."""
    readers: dict[str, Code] = field(default_factory=dict)
    """For a step whose value is an object of caret's, the call that reads its stages."""
    reported_versions: Sequence[str] = ()
    _current: dict[str, Sequence[str]] = field(default_factory=dict)
    _leading: dict[str, list[str]] = field(default_factory=dict)
    _pending: list[str] = field(default_factory=list)
    _sent: dict[Hashable, Code] = field(default_factory=dict)
    _loops: dict[str, list[Row]] = field(default_factory=dict)
    _open_row: tuple[Row, dict[str, Any], Code] | None = None
    """The row being written, its part of the data, and that part's name in R."""

    def use(self, *libraries: str) -> None:
        self.libraries = list(dict.fromkeys([*self.libraries, "common", *libraries]))

    def use_caret_helpers(self) -> None:
        self.use("study", "formula", "resamples", "corrections", "results")

    def send(self, name: str, value: Any, key: Hashable = None) -> Code:
        """Put frames, arrays, or dicts and lists of them, in the data file; once for each `key`."""
        if key is None or key not in self._sent:
            data, in_r = self._open_row[1:] if self._open_row else (self.data, Code("input"))
            name = unused(name, data)
            data[name], self._sent[key] = value, in_r[name]
        return self._sent[key]

    def say(self, *statements: str) -> None:
        """Add statements or comments that lead up to the next step."""
        self._pending += statements

    def say_once(self, topic: str, *statements: str) -> None:
        """As `say`, unless these are the last statements that were made on that topic."""
        if self._current.get(topic) != statements:
            self._current[topic] = statements
            self.say(*statements)

    def step(self, name: str, code: Code) -> Code:
        """Add `name <- code`, under a name that is still free, and return that name."""
        free = unused(name, self.steps)
        self.steps[free] = code.text
        if self._open_row:
            row = self._open_row[0]
            # A turn must not overwrite the result of a step outside the loops.
            row.variables[free] = unused(name, [*self._leading, *row.variables.values()])
            self.say(f"{free} <- {code}")
        else:
            self._leading[free], self._pending = self._pending, []
        return Code(free)

    @contextmanager
    def row(self, loop: str, label: str, comment: str) -> Iterator[None]:
        """Make what is written meanwhile one turn of a loop, which stands where it was begun.

        The turn's results are kept as `loop[[label]]`. It must not depend on another turn, and
        its label must be our own text, not a user's.
        """
        self.use()
        row = Row(quoted(label).text)
        if loop not in self._loops:
            self._leading[loop], self._pending = [*self._pending, "", f"# {comment}"], []
        self._loops.setdefault(loop, []).append(row)
        sent: dict[str, Any] = {}
        self._open_row = row, sent, Code(f"input${_word(loop)}[[{row.label}]]")
        waiting, self._pending, self._current = self._pending, row.statements, {}
        yield
        self._open_row, self._pending, self._current = None, waiting, {}
        if sent:
            self.data.setdefault(loop, {})[label] = sent

    def call(self, name: str, function: str, /, *positional: Any, **named: Any) -> Code:
        """Add the step `name <- function(...)`, where the function is one of the helpers."""
        self.use()
        return self.step(name, call(function, *positional, **named))

    def mentions(self, text: str) -> bool:
        statements = [*self.steps.values(), *(" ".join(each) for each in self._leading.values())]
        statements += [" ".join(row.statements) for rows in self._loops.values() for row in rows]
        return any(text in statement for statement in statements)

    def text(self) -> str:
        lines = [_OPENING, *(f"library({name})" for name in dict.fromkeys(self.attached))]
        if self.libraries:
            lines.append('source(file.path(folder, "helpers.R"), local = TRUE)')
        kept, groups = self._kept_names(), self._groups()
        loop_of = {step: loop for loop, rows in self._loops.items() for step in rows[0].variables}
        results = dict.fromkeys(
            loop_of.get(name, name) for name in self.steps if name in loop_of or name not in kept
        )
        for name in results:
            statements = list(self._leading.get(name, []))
            if name in groups:
                statements.append(f"{name} <- list()")
                statements += [line for rows in groups[name] for line in loop_lines(name, rows)]
                lines += map(wrapped, statements)
            elif name in self._leading:
                statements.append(f"{name} <- {self.steps[name]}")
                lines += [wrapped(renamed(statement, kept)) for statement in statements]
            else:
                lines.append(f"{name} <- {self.steps[name]}")
        lines += self._pending
        if self.libraries:
            lines += ["", wrapped(f"show_results({', '.join(results)})")]
        else:
            lines += [f"print({name})" for name in self.steps]
        return "\n".join([*lines, ""])

    def _kept_names(self) -> dict[str, str]:
        """Where the result of each step in a loop is found once the loop has run."""
        return {
            step: f"{loop}[[{row.label}]]${variable}"
            for loop, rows in self._loops.items()
            for row in rows
            for step, variable in row.variables.items()
        }

    def _groups(self) -> dict[str, list[list[Row]]]:
        kept = self._kept_names()

        def as_run(row: Row) -> Row:
            names = kept | row.variables
            return replace(row, statements=[renamed(each, names) for each in row.statements])

        return {loop: grouped([*map(as_run, rows)]) for loop, rows in self._loops.items()}

    def files(self) -> list[str]:
        return ["analysis.R", "data.rds", *(["helpers.R"] if self.libraries else [])]

    def write(self, folder: Path) -> None:
        from rbridge.rds import write_rds

        write_rds(folder / "data.rds", self.data)
        (folder / "analysis.R").write_text(self.text(), "utf-8")
        if self.libraries:
            (folder / "helpers.R").write_text(_joined(self.libraries), "utf-8")

    def write_check(self, folder: Path) -> None:
        """Add check.R, which leaves what it has read in the variable `answer`."""
        rows = [row for groups in self._groups().values() for rows in groups for row in rows]
        looped = {step: variable for row in rows for step, variable in row.variables.items()}
        readers = {
            name: call("quote", Code(renamed(self.readers.get(name, Code(name)).text, looped)))
            for name in self.steps
        }
        ending = call(
            "run_analysis",
            readers,
            looped=looped or None,
            required=list(dict.fromkeys(self.required)) or None,
            reported=self.reported_versions or None,
        )
        (folder / "check.R").write_text(f"{_joined(_READERS)}\nanswer <- {ending}\n", "utf-8")


def _joined(libraries: Sequence[str]) -> str:
    folder = Path(__file__).with_name("R")
    return "\n".join((folder / f"{name}.R").read_text("utf-8") for name in libraries)
