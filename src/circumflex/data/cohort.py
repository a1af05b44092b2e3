"""The rules by which Grassi 2018 gets from a table to a cohort."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.frames import as_frame
from circumflex.data.identifiers import require_no_identifier, require_one_row_each
from circumflex.data.labels import Label, find_column, whole_if_possible
from circumflex.data.outcome import Outcome, read_outcome
from circumflex.data.table import Column, Table, read_predictors
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, listing
from circumflex.types import TableLike

ONE_ROW_EACH = "Keep one row for each subject, or describe the rows as visits in a Pereira study."


@dataclass(frozen=True, repr=False, eq=False)
class Cohort(Displayed):
    """What `prepare_cohort` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> cohort = cx.prepare_cohort(cx.simulated_cohort(), "converted", "yes", exclude=["id"])
    >>> cohort.excluded("variable")["name"].tolist()
    ['id', 'apoe4']
    """

    data: Dataset
    """The variables and subjects that stay, on their own scales."""
    rows: Ints
    """Where those subjects are in the table given."""
    exclusions: pd.DataFrame
    """A row for each variable or subject left out: `kind`, `name` and `reason`."""
    candidates: Table
    """Every row of the table given, with all the variables that were not excluded by name."""
    labelled: Ints
    """The rows that have an outcome."""
    labels: Outcome
    """The outcomes of those rows."""

    def excluded(self, kind: str) -> pd.DataFrame:
        """The rows of `exclusions` of one kind.

        Parameters
        ----------
        kind : str
            "variable" or "subject".
        """
        return self.exclusions[self.exclusions["kind"] == kind]

    def display(self) -> Display:
        n_subjects = len(self.excluded("subject"))
        facts = [
            self.data.describe(),
            f"{n_subjects:,} of {self.candidates.n_rows:,} rows were left out.",
        ]
        return Display("Cohort", facts, self.exclusions)


def prepare_cohort(
    table: TableLike,
    outcome: str,
    event: Label | None = None,
    *,
    exclude: Iterable[str] = (),
    categorical: Iterable[str] = (),
    max_missing: float = 0.2,
    independent: Iterable[str] = (),
) -> Cohort:
    """Drop variables with more than `max_missing` missing in either class, then incomplete rows.

    Rows without an outcome go first, and variables that are then constant go last.

    Parameters
    ----------
    table : table
        A row per subject.
    outcome : str
        The name of the outcome's column.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    exclude : list of str, optional
        Columns that are not predictors, such as identifiers.
    categorical : list of str, optional
        Columns of numbers that are codes, not amounts.
    max_missing : float, default 0.2
        The largest share of missing values that a variable may have in a class.
    independent : list of str, optional
        Unused columns whose repeated values do not mark rows of one subject, such as matched sets.

    Returns
    -------
    Cohort
        What stays, and why the rest was left out.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.prepare_cohort(cx.simulated_cohort(), "converted", "yes", exclude=["id"]).rows.size
    123
    """
    frame = as_frame(table).reset_index(drop=True)
    if not 0 <= max_missing <= 1:
        raise InputError(f"max_missing must be a share from 0 to 1, not {max_missing!r}.")
    outcome = find_column(outcome, frame.columns)
    named = [find_column(name, frame.columns) for name in exclude]
    require_one_row_each(frame, named, ONE_ROW_EACH, outcome=outcome, independent=independent)
    require_no_identifier(frame.drop(columns=[outcome, *named]))
    frame = frame.astype({find_column(name, frame.columns): "category" for name in categorical})
    labelled = np.flatnonzero(frame[outcome].notna())
    labels = read_outcome(whole_labels(frame[outcome].iloc[labelled]), event)
    labels.require_two_classes("The study")
    candidates = read_predictors(frame.drop(columns=[outcome, *named]))
    names = np.array(candidates.names)
    missing = np.isnan(candidates.values[:, labelled])

    reasons = dict.fromkeys(named, "excluded by name") | _too_sparse(
        names, missing, labels, max_missing
    )
    stays = ~np.isin(names, list(reasons))
    complete = ~missing[stays].any(axis=0)
    kept = candidates.take(labelled[complete])
    if len(np.unique(labels.codes[complete])) < 2:
        worst = names[stays][np.argsort(-missing[stays].sum(axis=1), kind="stable")[:3]].tolist()
        raise InputError(
            f"Only {complete.sum()} rows are complete, and they lack a class. Exclude the "
            f"variables with the most gaps ({listing(worst)}), or lower max_missing."
        )
    constant = stays & (kept.values == kept.values[:, :1]).all(axis=1)
    reasons |= dict.fromkeys(names[constant].tolist(), "constant in the cohort")
    if len(reasons.keys() - named) > len(names) - 2:
        raise InputError(f"Fewer than two variables are left. Those dropped: {reasons}.")

    subjects = dict.fromkeys(np.setdiff1d(frame.index, labelled).tolist(), "no outcome")
    for place in np.flatnonzero(~complete):
        subjects[labelled[place]] = "missing " + ", ".join(names[stays & missing[:, place]])
    exclusions = [("variable", name, reason) for name, reason in reasons.items()]
    exclusions += [("subject", f"row {row + 1}", subjects[row]) for row in sorted(subjects)]
    variables = _with_plain_levels(kept.select(names[stays & ~constant].tolist()))
    return Cohort(
        data=Dataset(variables, labels.take(np.flatnonzero(complete))),
        rows=labelled[complete],
        exclusions=pd.DataFrame(exclusions, columns=["kind", "name", "reason"]),
        candidates=candidates,
        labelled=labelled,
        labels=labels,
    )


def whole_labels(labels: "pd.Series[Any]") -> "pd.Series[Any]":
    """Gaps turn a column of 0 and 1 into floats; without them it can be whole again."""
    if labels.dtype.kind != "f":
        return labels
    return pd.Series(whole_if_possible(labels.to_numpy(float)), labels.index, name=labels.name)


def _too_sparse(names: Any, missing: Bools, labels: Outcome, max_missing: float) -> dict[str, str]:
    shares = np.array([missing[:, labels.codes == code].mean(axis=1) for code in range(2)])
    return {
        str(name): f"{max(by_class):.1%} missing among {labels.levels[np.argmax(by_class)]!r}"
        for name, by_class in zip(names, shares.T, strict=True)
        if max(by_class) > max_missing
    }


def _with_plain_levels(table: Table) -> Table:
    """Factors unordered, so that they get treatment dummies, and without levels that no row has."""
    columns: list[Column] = []
    values = table.values.copy()
    for column, cells in zip(table.columns, values, strict=True):
        if column.levels:
            used, cells[:] = np.unique(cells, return_inverse=True)
            levels = tuple(column.levels[int(code)] for code in used)
            column = replace(column, levels=levels, ordered=False, unused=())
        columns.append(column)
    return Table(tuple(columns), values)
