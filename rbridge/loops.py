"""Fold the repeated parts of a study's script into a table and a loop.

Each part, such as a model with its interval, is first written out as a row of statements. Rows
that differ only in their numbers and strings then share one loop, and those go into its table.
"""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

_STRING = r'"(?:\\.|[^"\\])*"'
_VALUE = re.compile(rf"(#.*|(?<![\w.$])[A-Za-z][\w.]*)|({_STRING}|(?<![\w.$])\d[\w.]*(?:[+-]\d+)?)")
_VARIABLE = re.compile(rf"#.*|{_STRING}|\$?[\w.]+(?: =(?!=))?")
_SLOT = "\0"
_FEWEST_COLUMNS_IN_A_GRID = 3


@dataclass
class Row:
    """What one turn of a loop does."""

    label: str
    """As an R string."""
    statements: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """For each of its steps, the variable that holds the result during the turn."""


def unused(name: str, taken: Container[str]) -> str:
    """The name, with the first number that makes it free if it is taken."""
    number, free = 1, name
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def renamed(code: str, names: Mapping[str, str]) -> str:
    """Rename variables, but no argument, member, string or comment."""
    return _VARIABLE.sub(lambda found: names.get(found[0], found[0]), code)


def grouped(rows: list[Row]) -> list[list[Row]]:
    """The rows that can share a loop, in the order in which they will run."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(_split(row)[0], []).append(row)
    return list(groups.values())


def _split(row: Row) -> tuple[str, list[str]]:
    """The row's code with a slot for each number and string, and those values."""
    code = "\n".join(row.statements)
    values = [found[2] for found in _VALUE.finditer(code) if found[2]]
    return _VALUE.sub(lambda found: found[1] or _SLOT, code), values


def loop_lines(results: str, rows: list[Row]) -> list[str]:
    """The table and the loop for one group of rows, which keeps each turn in the list `results`."""
    labels = [row.label for row in rows]
    body, *pieces = _split(rows[0])[0].split(_SLOT)
    slots = zip(*(_split(row)[1] for row in rows), strict=True)
    columns: dict[tuple[str, ...], str] = {}
    for values, piece in zip(slots, pieces, strict=True):
        if list(values) == labels:
            body += "name"
        elif len(set(values)) == 1:
            body += values[0]
        else:
            argument = re.findall(r"(\w+)(?: = |\()", body)[-1]
            body += "row$" + columns.setdefault(values, unused(argument, columns.values()))
        body += piece
    kept = f"{results}[[name]] <- together({', '.join(rows[0].variables.values())})"
    turn = [*(f"  {line}" for line in [*body.splitlines(), kept]), "}"]
    if not columns:
        return [f"for (name in c({', '.join(labels)})) {{", *turn]
    return [
        *_table_lines(labels, {name: values for values, name in columns.items()}),
        "for (name in rownames(rows)) {",
        "  row <- as.list(rows[name, , drop = FALSE])",
        *turn,
    ]


def _table_lines(labels: list[str], columns: Mapping[str, tuple[str, ...]]) -> list[str]:
    if len(columns) < _FEWEST_COLUMNS_IN_A_GRID:
        vectors = {"row.names": labels, **columns}.items()
        arguments = ", ".join(f"{name} = c({', '.join(values)})" for name, values in vectors)
        return [f"rows <- data.frame({arguments})"]
    cells = [["", *labels], *([name, *values] for name, values in columns.items())]
    aligned = [[cell.ljust(max(map(len, column))) for cell in column] for column in cells]
    lines = [f"  {'  '.join(line)}".rstrip() for line in zip(*aligned, strict=True)]
    return ["rows <- read.table(header = TRUE, text = '", *lines[:-1], f"{lines[-1]}')"]
