"""The settings of the study: those of the ensemble, and where its subjects come from."""

from collections.abc import Sequence
from dataclasses import dataclass

from circumflex.data.visits import Visits
from circumflex.errors import InputError, whole_number
from circumflex.selection.ensemble.settings import Ensemble

MAX_WINDOWS = 20


@dataclass(frozen=True)
class Pereira(Ensemble):
    visits: Visits | None = None
    """How to read a table with a row per visit. Without it, the table has a row per subject."""
    windows: Sequence[float] = ()
    predictors: Sequence[str] = ()
    """By default every column that does not define the label."""
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    """Columns of numbers that are codes."""
    independent: Sequence[str] = ()
    """Unused columns whose repeated values do not mark rows of one subject."""
    describe: Sequence[str] = ()
    """The variables of Table 2; by default all."""
    outer_folds: int = 5
    """0 leaves out the nested estimate."""
    inner_repeats: int | None = None
    """By default a fifth of `repeats`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("predictors", "exclude", "categorical", "independent", "describe"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        object.__setattr__(self, "windows", tuple(sorted(set(self.windows))))
        if (self.visits is None) == bool(self.windows) or len(self.windows) > MAX_WINDOWS:
            raise InputError(
                f"visits and windows (at most {MAX_WINDOWS}) go together: give both or neither."
            )
        if self.outer_folds:
            whole_number(self.outer_folds, "outer_folds", 2)
        if self.inner_repeats is not None:
            whole_number(self.inner_repeats, "inner_repeats", 1, 1000)
