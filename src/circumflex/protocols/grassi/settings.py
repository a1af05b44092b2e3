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
    exclude: Sequence[str] = ()
    """Columns that are not predictors, such as identifiers."""
    categorical: Sequence[str] = ()
    """Columns of numbers that are codes."""
    independent: Sequence[str] = ()
    """Excluded columns whose repeated values do not mark rows of one subject."""
    max_missing: float = 0.2
    subgroup: str | None = None
    """A column by which Table 3 is repeated."""
    subgroups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Named sets of that column's values; by default each value is a subgroup."""
    domains: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Named sets of variables, by which Table 4 and Figure 2 are grouped."""
    learners: Sequence[str] = tuple(METHODS)
    selections: Sequence[str] = SELECTIONS
    candidates: int = 200
    max_pairs: int | None = None
    """For a large cohort: score all models on one seeded sample of this many pairs."""
    n_boot: int = 10_000
    rfe_runs: int = 100
    rfe_folds: int = 10
    rfe_trees: int = 500
    rfe_sizes: Sequence[int] = ()
    """By default every size."""
    outer_folds: int = 5
    """0 leaves out the nested estimate."""
    inner_max_pairs: int | None = None
    """By default a third of the cohort's pairs."""
    inner_rfe_runs: int | None = None
    """By default a quarter of `rfe_runs`."""
    permutations: int = 0
    as_in: str | None = None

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
