"""What the caller knows about how a text file or a sheet is written."""

from dataclasses import dataclass
from typing import Literal

DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class Spelling:
    decimal: DecimalMark | None = None
    as_text: frozenset[str] = frozenset()
