"""The switches between right answers and those of a given caret release."""

from dataclasses import dataclass, replace

from circumflex.errors import one_of


@dataclass(frozen=True)
class Rules:
    constant_column_stops_scaling: bool = False
    """One constant column makes kernlab leave every column unscaled."""
    absent_level_fails_fit: bool = False
    """An x/y glm fails in a resample whose held-out rows have a level its training rows lack."""
    formula_skips_yeo_johnson: bool = False
    """YeoJohnson does nothing to the matrix that a formula makes, unless sampling comes first."""
    class_pairs_are_mixed_up: bool = False
    """kernlab's coupling and filterVarImp misplace the pairs of four classes or more."""
    precision_recall_skips_first_step: bool = False
    """The area under the precision-recall curve starts at the first threshold, not at recall 0."""
    rsquared_is_always_computed: bool = False
    """Rsquared is a number even for two rows, or for predictions that differ only by rounding."""
    small_class_weighs_one: bool = False
    """rpart's probabilities take a class whose weights sum below 1 to weigh 1."""
    box_cox_leaves_gaps: bool = False
    """A held-out value for which BoxCox is undefined becomes missing or infinite."""
    labels_become_numbers: bool = False
    """In an x/y call, some methods read a factor's labels as numbers if they all look so."""
    rounding: bool = False
    """Samples follow R's rule before 3.6."""
    importance_in_every_forest: bool = True
    """rfe's forests all compute importance, which spends draws, not just the first and last."""
    groups_draw_their_folds: bool = True
    """groupKFold draws a fold for each group, instead of running createFolds on the groups."""


_STOCK = Rules(
    constant_column_stops_scaling=True,
    absent_level_fails_fit=True,
    formula_skips_yeo_johnson=True,
    class_pairs_are_mixed_up=True,
    precision_recall_skips_first_step=True,
    rsquared_is_always_computed=True,
    small_class_weighs_one=True,
    box_cox_leaves_gaps=True,
    labels_become_numbers=True,
)
RELEASES = {
    "caret-7.0": _STOCK,
    "caret-6.0-80": replace(
        _STOCK, rounding=True, importance_in_every_forest=False, groups_draw_their_folds=False
    ),
}


def rules_for(as_in: str | None) -> Rules:
    return Rules() if as_in is None else RELEASES[one_of(as_in, RELEASES, "as_in")]
