"""The labelled subjects of each time window."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.cohort import ONE_ROW_EACH, whole_labels
from circumflex.data.dataset import Dataset, read_two_classes
from circumflex.data.identifiers import require_no_identifier, require_one_row_each
from circumflex.data.labels import Label, find_column
from circumflex.data.visits import predictor_columns, read_history
from circumflex.data.words import some_rows
from circumflex.errors import InputError
from circumflex.protocols.pereira.settings import Pereira

WHOLE_TABLE = "all"
CONVERTER = "converter"
STABLE = "stable"


@dataclass(frozen=True, eq=False)
class WindowCohort:
    name: str
    data: Dataset
    rows: Ints
    """Where each subject's predictors are in the table given."""
    n_table_rows: int
    left_out: dict[str, int]
    """Subjects without a label, by reason."""
    remarks: tuple[str, ...] = ()


def read_cohorts(
    frame: pd.DataFrame, outcome: str | None, event: Label | None, settings: Pereira
) -> list[WindowCohort]:
    if (outcome is None) == (settings.visits is None) or (event is not None and outcome is None):
        raise InputError(
            "Give either an outcome (and its event), or visits and windows, but not both."
        )
    frame = frame.reset_index(drop=True)
    if outcome is not None:
        labels = frame[find_column(outcome, frame.columns)]
        names = [
            find_column(name, frame.columns) for name in settings.predictors
        ] or frame.columns.drop([labels.name]).tolist()
        excluded = [find_column(name, frame.columns) for name in settings.exclude]
        used = [name for name in names if name not in excluded]
        unused = frame.columns.drop(used).tolist()
        require_one_row_each(
            frame, unused, ONE_ROW_EACH, outcome=str(labels.name), independent=settings.independent
        )
        present = whole_labels(labels.dropna())
        return [
            _cohort(
                WHOLE_TABLE,
                frame,
                names,
                present,
                event,
                {"no outcome": int(labels.isna().sum())},
                (),
                settings,
            )
        ]
    assert settings.visits is not None
    history = read_history(frame, settings.visits)
    names = predictor_columns(frame, settings.visits, history, settings.predictors)
    cohorts = []
    for window in settings.windows:
        labels = history.labels(window)
        known = labels.dropna()
        facts = labels.attrs
        y = pd.Series(
            np.where(known, CONVERTER, STABLE),
            history.subjects.loc[known.index, "first_row"].astype(int),
            name="conversion",
        )
        if y.nunique() < 2:
            raise InputError(
                f"The window {window:g} has {known.sum()} converters and "
                f"{len(known) - known.sum()} stable subjects. Check its length and the unit of "
                f"time. {sum(facts['exclusions'].values())} subjects have no label."
            )
        cohorts.append(
            _cohort(
                f"{window:g}",
                frame,
                names,
                y,
                CONVERTER,
                facts["exclusions"],
                _remarks(facts),
                settings,
            )
        )
    return cohorts


def _remarks(facts: Any) -> tuple[str, ...]:
    counts = {
        f"Visits skipped for having {reason}": n for reason, n in facts["skipped_visits"].items()
    }
    counts["Subjects recorded without dementia after a diagnosis, which stands"] = facts[
        "stable_after_dementia"
    ]
    return tuple(f"{what}: {count:,}." for what, count in counts.items() if count)


def _cohort(
    name: str,
    frame: pd.DataFrame,
    names: list[str],
    y: "pd.Series[Any]",
    event: Label | None,
    left_out: dict[str, int],
    remarks: tuple[str, ...],
    settings: Pereira,
) -> WindowCohort:
    """`y` is indexed by row."""
    excluded, coded = (
        [find_column(each, frame.columns) for each in listed]
        for listed in (settings.exclude, settings.categorical)
    )
    x = frame[[each for each in names if each not in excluded]]
    require_no_identifier(x)
    x = some_rows(x.astype({each: "category" for each in coded if each in x.columns}), y.index)
    x = x.assign(**{each: x[each].cat.remove_unused_categories() for each in coded if each in x})
    return WindowCohort(
        name,
        read_two_classes(x, y, event, "The study"),
        y.index.to_numpy(),
        len(frame),
        left_out,
        remarks,
    )
