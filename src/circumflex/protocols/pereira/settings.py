"""The settings of the study: those of the ensemble, and where its subjects come from."""

from collections.abc import Sequence
from dataclasses import dataclass

from circumflex.data.visits import Visits
from circumflex.errors import InputError, whole_number
from circumflex.selection.ensemble.settings import Ensemble

MAX_WINDOWS = 20


@dataclass(frozen=True)
class Pereira(Ensemble):
    """The settings of `pereira`: all those of `Ensemble`, and these.

    Parameters
    ----------
    visits : Visits, optional
        How to read a table with a row per visit. Without it, the table has a row per subject.
    windows : list of float, optional
        The lengths of follow-up. The study is run once for each.
    predictors : list of str, optional
        The columns to select from, by default all that do not define the label.
    exclude : list of str, optional
        Columns that are not predictors, such as identifiers.
    categorical : list of str, optional
        Columns of numbers that are codes.
    independent : list of str, optional
        Unused columns whose repeated values do not mark rows of one subject.
    describe : list of str, optional
        The variables of Table 2; by default all.
    outer_folds : int, default 5
        The number of folds of the nested estimate. 0 leaves it out.
    inner_repeats : int, optional
        The rounds of cross-validation within an outer fold, by default a fifth of `repeats`.

    Examples
    --------
    >>> import circumflex as cx
    >>> visits = cx.Visits("id", "date", "diagnosis", event="dementia")
    >>> cx.Pereira(visits=visits, windows=[2, 4]).outer_folds
    5
    """

    visits: Visits | None = None
    windows: Sequence[float] = ()
    predictors: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    independent: Sequence[str] = ()
    describe: Sequence[str] = ()
    outer_folds: int = 5
    inner_repeats: int | None = None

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
