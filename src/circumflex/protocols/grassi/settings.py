"""The settings of the study. The defaults are the paper's and, where it is silent, ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from circumflex.assessment.permutation import MAX_PERMUTATIONS
from circumflex.errors import InputError, one_of, whole_number
from circumflex.models.contract import MAX_CANDIDATES
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.schemes import MAX_PAIRS
from circumflex.selection.repeated import MAX_RUNS
from circumflex.types import Release

METHODS = {
    "EN": "glmnet",
    "EN-poly": "glmnet",
    "SVM": "svmRadial",
    "GP": "gaussprRadial",
    "kNN": "knn",
    "LR": "glm",
}
SELECTIONS = ("all", "EN", "RFE")


class Entry(NamedTuple):
    """A row of Table 2."""

    learner: str
    features: str

    @property
    def name(self) -> str:
        return (
            self.learner if self.features == "all" else f"{self.learner} ({self.features} features)"
        )


ENTRIES = tuple(
    Entry(learner, features)
    for learner, method in METHODS.items()
    for features in (("all",) if method == "glmnet" else SELECTIONS)
)


@dataclass(frozen=True)
class Grassi:
    """The settings of `grassi`. The defaults are those of Grassi et al. 2018.

    Parameters
    ----------
    exclude : list of str, optional
        Columns that are not predictors, such as identifiers.
    categorical : list of str, optional
        Columns of numbers that are codes.
    independent : list of str, optional
        Excluded columns whose repeated values do not mark rows of one subject.
    max_missing : float, default 0.2
        A variable with a larger share missing in either class is dropped.
    subgroup : str, optional
        A column by which Table 3 is repeated.
    subgroups : dict, optional
        Named sets of that column's values; by default each value is a subgroup.
    domains : dict, optional
        Named sets of variables, by which Table 4 and Figure 2 are grouped.
    learners : list of str, optional
        The models to compare, by default all the paper's: "EN", "EN-poly", "SVM", "GP", "kNN",
        "LR".
    selections : list of str, optional
        The sets of features to try: "all", those of the elastic net ("EN"), and those of repeated
        rfe ("RFE").
    candidates : int, default 200
        The number of tuning candidates for each model.
    max_pairs : int, optional
        For a large cohort: score all models on one seeded sample of this many pairs.
    n_boot : int, default 10000
        The number of bootstrap resamples.
    rfe_runs : int, default 100
        The number of runs of rfe.
    rfe_folds : int, default 10
        The number of folds in each run.
    rfe_trees : int, default 500
        The number of trees in each of rfe's forests.
    rfe_sizes : list of int, optional
        The numbers of variables that rfe tries, by default every number.
    outer_folds : int, default 5
        The number of folds of the nested estimate. 0 leaves it out.
    inner_max_pairs : int, optional
        The most pairs used within an outer fold, by default a third of the cohort's.
    inner_rfe_runs : int, optional
        The number of rfe runs within an outer fold, by default a quarter of `rfe_runs`.
    permutations : int, default 0
        The number of permutations in a test of the whole search. 0 leaves it out.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give that release's numbers, bugs included.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.Grassi(exclude=["id"], rfe_runs=20).candidates
    200
    """

    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    independent: Sequence[str] = ()
    max_missing: float = 0.2
    subgroup: str | None = None
    subgroups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    domains: Mapping[str, Sequence[str]] = field(default_factory=dict)
    learners: Sequence[str] = tuple(METHODS)
    selections: Sequence[str] = SELECTIONS
    candidates: int = 200
    max_pairs: int | None = None
    n_boot: int = 10_000
    rfe_runs: int = 100
    rfe_folds: int = 10
    rfe_trees: int = 500
    rfe_sizes: Sequence[int] = ()
    outer_folds: int = 5
    inner_max_pairs: int | None = None
    inner_rfe_runs: int | None = None
    permutations: int = 0
    as_in: Release | None = None

    def __post_init__(self) -> None:
        for name in ("exclude", "categorical", "independent", "learners", "selections"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        object.__setattr__(
            self, "rfe_sizes", tuple(whole_number(size, "A size") for size in self.rfe_sizes)
        )
        for learner in self.learners:
            one_of(learner, METHODS, "learner")
        for selection in self.selections:
            one_of(selection, SELECTIONS, "selection")
        if not self.entries:
            raise InputError("These learners and selections leave no model to fit.")
        if "EN" in self.selections and "EN" not in self.learners:
            raise InputError(
                "The selection 'EN' needs the learner 'EN'. Add the one or drop the other."
            )
        if self.subgroups and self.subgroup is None:
            raise InputError("subgroups lists values of a column; name that column with subgroup.")
        for name, (least, most) in _BOUNDS.items():
            if getattr(self, name) is not None and (name, getattr(self, name)) != (
                "outer_folds",
                0,
            ):
                whole_number(getattr(self, name), name, least, most)
        rules_for(self.as_in)

    @property
    def entries(self) -> list[Entry]:
        """The elastic nets select for themselves, so they take all features in any case."""
        return [
            entry
            for entry in ENTRIES
            if entry.learner in self.learners
            and (entry.features in self.selections or METHODS[entry.learner] == "glmnet")
        ]

    @property
    def uses_rfe(self) -> bool:
        return any(entry.features == "RFE" for entry in self.entries)


_BOUNDS = {
    "candidates": (1, MAX_CANDIDATES),
    "n_boot": (2, 1_000_000),
    "rfe_runs": (1, MAX_RUNS),
    "rfe_folds": (2, None),
    "rfe_trees": (1, 1_000_000),
    "outer_folds": (2, None),
    "max_pairs": (1, MAX_PAIRS),
    "inner_max_pairs": (1, None),
    "inner_rfe_runs": (1, MAX_RUNS),
    "permutations": (0, MAX_PERMUTATIONS),
}
