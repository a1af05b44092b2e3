"""How results show themselves, as text and as HTML in notebooks."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

_MOST_ROWS = 60


@dataclass(frozen=True)
class Display:
    title: str
    facts: Sequence[str] = ()
    table: pd.DataFrame | None = None
    notes: Sequence[str] = ()

    def text(self) -> str:
        parts = ["\n".join([self.title, *map(_wrapped, self.facts)])]
        if self.table is not None and len(self.table):
            parts.append(
                self.table.to_string(index=False, max_rows=_MOST_ROWS, float_format=_number)
            )
        if self.notes:
            parts.append("\n".join(map(_wrapped, self.notes)))
        return "\n\n".join(parts)

    def without_notes(self) -> str:
        return replace(self, notes=()).text()

    def html(self) -> str:
        parts = [f"<p><strong>{html.escape(self.title)}</strong></p>", _paragraph(self.facts)]
        if self.table is not None and len(self.table):
            parts.append(self.table.to_html(index=False, max_rows=_MOST_ROWS, float_format=_number))
        return f"<div>{''.join(parts)}{_paragraph(self.notes)}</div>"


class Displayed:
    """Gives a result its `repr` and its HTML."""

    def display(self) -> Display:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.display().text()

    def _repr_html_(self) -> str:
        return self.display().html()


def _number(value: float) -> str:
    return f"{value:.7g}"


def _wrapped(line: str) -> str:
    return textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False)


def _paragraph(lines: Sequence[str]) -> str:
    return f"<p>{'<br>'.join(map(html.escape, lines))}</p>" if lines else ""
