"""The data as the user gave them, kept so that R can start from those and not from our reading."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.omission import Omission


@dataclass(frozen=True, eq=False)
class Given:
    frame: pd.DataFrame
    """`x`, or the frame of a formula, without the columns of weights and groups."""
    outcome: "pd.Series[Any] | None"
    """`y`, or None if the formula names the outcome."""
    formula: str | None
    event: object
    rows: Ints | None = None
    """The positions of the rows in use, or None for all."""
    omission: Omission | None = None
    """What `na_action="omit"` found, if it dropped any row."""

    @property
    def is_every_complete_row(self) -> bool:
        """Rows were omitted, and no others have been left out since."""
        return self.omission is not None and self.rows is self.omission.kept

    @property
    def rows_in_use(self) -> pd.DataFrame:
        return self.frame if self.rows is None else self.frame.iloc[self.rows]

    def take(self, rows: Ints) -> "Given":
        return replace(self, rows=rows if self.rows is None else self.rows[rows])
