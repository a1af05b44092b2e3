"""From visit records to converters and stable subjects: the time windows of Pereira 2018."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.frames import as_frame
from circumflex.data.labels import (
    Label,
    find_column,
    label_text,
    plain,
    require_one_spelling,
    spelling,
)
from circumflex.data.times import elapsed, is_dated, read_times
from circumflex.data.words import some_rows
from circumflex.errors import InputError, known_fields, listing, place, warn
from circumflex.types import Option, TableLike

_ROUNDING = 1e-9
_OTHER_DIAGNOSIS = "another diagnosis at baseline"
_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}


@dataclass(frozen=True)
class Visits:
    """How to read a table with a row per visit.

    Parameters
    ----------
    subject : str
        The column that identifies a subject.
    time : str
        The column of times: numbers in the unit of the window, or dates, and then windows are in
        years.
    converted : str
        The column that says whether the visit shows dementia or, with `onset`, whether the subject
        ever has it.
    onset : str, optional
        The column of when dementia began, on the scale of `time`. It decides the label of such a
        subject.
    eligible : str, optional
        A column. Only subjects for whom it is true at their first visit are labelled.
    event : label, optional
        The value of `converted` that means dementia, unless it is 1, True or "yes".
    stable : list of label, optional
        With `event`, the values that count as stable. Others, such as a return to normal, do not,
        and a subject who has one at baseline is left out.
    tolerance : float, default 0.0
        A visit this far past the window still converts, and this far short is still stable.
    date_format : str, optional
        How the dates are written, such as "%d/%m/%Y", where that is in doubt.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.Visits("id", "date", "diagnosis", event="dementia").event
    'dementia'
    """

    subject: str
    time: str
    converted: str
    onset: str | None = None
    eligible: str | None = None
    event: Label | None = None
    stable: Sequence[Label] = ()
    tolerance: float = 0.0
    date_format: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < math.inf:
            raise InputError(f"tolerance must be 0 or more, not {self.tolerance!r}.")


def _is_among(cells: "pd.Series[Any]", values: Sequence[Any]) -> "pd.Series[bool]":
    wanted = {spelling(label_text(plain(value))) for value in values}
    return cells.isin(
        [cell for cell in cells.dropna().unique() if spelling(label_text(plain(cell))) in wanted]
    )


def yes_label(cells: "pd.Series[Any]") -> Label | None:
    """Of a column's two labels, the one that says yes, true or 1, if the other says the reverse."""
    labels = pd.Series(cells.dropna().unique())
    says_yes, says_no = _is_among(labels, list(_YES)), _is_among(labels, list(_NO))
    if len(labels) == 2 and says_yes.any() and says_no.any():
        return plain(labels[says_yes].iloc[0])
    return None


def _flags(cells: "pd.Series[Any]", way_out: str) -> "pd.Series[bool]":
    odd = cells[cells.notna() & ~_is_among(cells, [*_YES, *_NO])]
    if len(odd):
        raise InputError(
            f"Column {cells.name!r} must say yes or no, but has {listing(odd.unique().tolist())}. "
            f"{way_out}"
        )
    return _is_among(cells, list(_YES))


def _statuses(
    cells: "pd.Series[Any]", options: Visits
) -> tuple["pd.Series[bool]", "pd.Series[bool]"]:
    """Which rows say dementia, and which say stable."""
    if options.event is None:
        demented = _flags(
            cells, "Name the value that means dementia with event (--event for init)."
        )
        return demented, ~demented
    demented = _is_among(cells, [options.event])
    values = cells.dropna().unique().tolist()
    for value in (options.event, *options.stable):
        if not _is_among(cells, [value]).any():
            raise InputError(
                f"Column {cells.name!r} never says {value!r}. It has {listing(values)}."
            )
    others = {spelling(str(value)) for value in cells[~demented].dropna().unique()}
    if not options.stable and len(others) > 1:
        raise InputError(
            f"Column {cells.name!r} has {listing(values)}. Say which of them count as stable with "
            "stable (for init, --stable once for each)."
        )
    return demented, _is_among(cells, options.stable) if options.stable else ~demented


def _onsets(
    subject: "pd.Series[Any]",
    ever: "pd.Series[bool]",
    times: "pd.Series[Any]",
    onsets: "pd.Series[Any]",
) -> "pd.Series[Any]":
    """For each row, its subject's earliest onset. It is missing for a subject without dementia."""
    if onsets.notna().any() and is_dated(times) != is_dated(onsets):
        raise InputError(f"{times.name!r} and {onsets.name!r} must both be dates, or both numbers.")
    if not ever.any():
        return times.where(ever)
    earliest = onsets.where(ever).groupby(subject, observed=True).transform("min")
    lacking = np.flatnonzero(ever & earliest.isna())
    if len(lacking):
        raise InputError(
            f"{onsets.name!r} is missing at {place(lacking[0])}, for a subject with dementia. "
            "Fill it in."
        )
    return earliest


@dataclass(frozen=True, eq=False)
class History:
    """What the visits say of each subject, with times counted from the first visit."""

    subjects: pd.DataFrame
    skipped_visits: dict[str, int]
    label_columns: tuple[str, ...]
    options: Visits

    def labels(self, window: float) -> "pd.Series[Any]":
        if (
            isinstance(window, bool)
            or not isinstance(window, int | float | np.number)
            or not 0 < window < math.inf
        ):
            raise InputError(f"window must be a length of time above 0, not {window!r}.")
        subjects = self.subjects
        slack = self.options.tolerance + _ROUNDING
        converts = subjects["converts_at"] <= window + slack
        stays = subjects["stable_until"] >= window - slack
        reasons = {
            "no usable visit": subjects["first_row"].isna(),
            "not eligible at baseline": ~subjects["eligible"].eq(True),
            "dementia at baseline": subjects["converts_at"] <= 0,
            _OTHER_DIAGNOSIS: ~subjects["starts_stable"].eq(True),
            "no follow-up": (subjects["last_seen"] == 0) & subjects["converts_at"].isna(),
            "converted at an unknown time": ~converts & ~stays & subjects["converts_at"].notna(),
            "follow-up too short": ~converts & ~stays & (subjects["last_seen"] < window - slack),
            "no longer stable": ~converts & ~stays,
        }
        if not self.options.stable:
            del reasons[_OTHER_DIAGNOSIS]
        why = np.select(list(reasons.values()), list(reasons), default="")
        labels = converts.astype("boolean").mask(why != "").rename("converted")
        labels.attrs = {
            "exclusions": {reason: int((why == reason).sum()) for reason in reasons},
            "skipped_visits": self.skipped_visits,
            "stable_after_dementia": int(subjects["reverts"].eq(True).sum()),
            "defined_by": self.label_columns,
        }
        return labels


def read_history(frame: pd.DataFrame, options: Visits) -> History:
    frame = frame.reset_index(drop=True)
    subject, time, status = (
        frame[find_column(name, frame.columns)]
        for name in (options.subject, options.time, options.converted)
    )
    if subject.isna().any():
        raise InputError(
            f"Column {subject.name!r} is missing at {place(subject.isna().argmax())}. Every "
            "visit needs a subject."
        )
    require_one_spelling(subject, str(subject.name))
    times = read_times(time, options.date_format)
    (demented, stable) = _statuses(status, options)
    defining = [str(status.name)]
    onsets = None
    if options.onset is not None:
        defining.append(find_column(options.onset, frame.columns))
        given = read_times(frame[defining[1]], options.date_format)
        onsets = _onsets(subject, demented, times, given)
        began = times >= onsets
        demented, stable = began & demented, ~began & (stable | demented)
    eligible = (
        True
        if options.eligible is None
        else _flags(frame[find_column(options.eligible, frame.columns)], "Recode it.")
    )
    visits = pd.DataFrame(
        {
            "subject": subject,
            "time": times,
            "demented": demented,
            "stable": stable,
            "eligible": eligible,
        }
    )
    if onsets is not None:
        visits["onset"] = onsets
    visits = visits[times.notna() & status.notna()].sort_values("time", kind="stable")
    repeated = visits.index[visits.duplicated(["subject", "time"])]
    if len(repeated):
        raise InputError(
            f"Subject {subject.tolist()[repeated[0]]!r} has two visits at one time, the second at "
            f"{place(repeated[0])}. Keep one."
        )
    subjects = _by_subject(visits).reindex(pd.Index(subject.unique(), name=subject.name))
    if (
        options.onset is None
        and (subjects["converts_at"] == 0).sum() > 1
        and not (subjects["converts_at"] > 0).any()
    ):
        warn(
            f"Nobody converts after baseline. If {status.name!r} says whether a subject ever has "
            "dementia, give onset too."
        )
    skipped = {
        "no time": int(times.isna().sum()),
        "no diagnosis": int((times.notna() & status.isna()).sum()),
    }
    return History(subjects, skipped, tuple(defining), options)


def _by_subject(visits: pd.DataFrame) -> pd.DataFrame:
    """From visits in order of time. The first diagnosis of dementia wins over any later one."""
    groups = visits.groupby("subject", observed=True)
    baseline = groups["time"].transform("first")
    since = pd.Series(elapsed(baseline, visits["time"]), visits.index)
    had_dementia = groups["demented"].cummax().astype(bool)
    figures = visits.assign(
        first_row=visits.index,
        starts_stable=visits["stable"],
        last_seen=since,
        converts_at=since.where(visits["demented"]),
        stable_until=since.where(visits["stable"] & ~had_dementia),
        reverts=had_dementia & ~visits["demented"],
    )
    if "onset" in visits:
        onset = pd.Series(elapsed(baseline, visits["onset"]), visits.index)
        figures["converts_at"] = onset
        figures["stable_until"] = onset.fillna(figures["stable_until"])
    totals = {
        "starts_stable": "first",
        "first_row": "first",
        "eligible": "first",
        "last_seen": "max",
        "converts_at": "min",
        "stable_until": "max",
        "reverts": "any",
    }
    return figures.groupby("subject", observed=True).agg(totals)


def conversion_labels(
    visits: TableLike, *, subject: str, time: str, converted: str, window: float, **options: Option
) -> pd.Series:
    """Label each subject by whether dementia began within a window of the first visit.

    The label is True for dementia at a visit within the window, False for a stable visit at or
    after its end, and otherwise NA. With `onset`, a subject who has one is True or False as it lies
    within the window or after it.

    Parameters
    ----------
    visits : table
        A row per visit.
    subject : str
        The column that identifies a subject.
    time : str
        The column of times or dates.
    converted : str
        The column that says whether the visit shows dementia.
    window : float
        The length of the window, in the unit of `time`, or in years for dates.
    **options
        The other fields of `Visits`, such as `onset`, `eligible` or `event`.

    Returns
    -------
    Series
        A label per subject. Its `.attrs["exclusions"]` counts the reasons for NA.

    Examples
    --------
    >>> import circumflex as cx
    >>> visits = {"id": [1, 1, 2, 2], "year": [0, 2, 0, 5], "ill": [0, 1, 0, 0]}
    >>> cx.conversion_labels(visits, subject="id", time="year", converted="ill", window=4).tolist()
    [True, False]
    """
    return read_history(as_frame(visits), _options(subject, time, converted, options)).labels(
        window
    )


def _options(subject: str, time: str, converted: str, options: dict[str, Any]) -> Visits:
    return Visits(subject, time, converted, **known_fields(options, Visits, "option"))


def predictor_columns(
    frame: pd.DataFrame, options: Visits, history: History, asked: Sequence[str]
) -> list[str]:
    """Those asked for or, by default, all that can be. Columns that define the label cannot."""
    subject, time = (find_column(name, frame.columns) for name in (options.subject, options.time))
    names = [find_column(name, frame.columns) for name in asked]
    refused = [name for name in names if name in (subject, *history.label_columns)]
    if refused:
        raise InputError(
            f"{listing(refused)} define the label or the subject, so they cannot be predictors."
        )
    first_times = frame[time].iloc[history.subjects["first_row"].dropna().astype(int)]
    is_age = (
        first_times.dtype.kind in "iuf"
        and options.date_format is None
        and first_times.nunique() > 1
    )
    unusable = [subject, *history.label_columns]
    if not is_age:
        unusable.append(time)
    if options.eligible:
        unusable.append(find_column(options.eligible, frame.columns))
    return names or [name for name in frame.columns if name not in unusable]


def baseline_table(
    visits: TableLike,
    *,
    subject: str,
    time: str,
    converted: str,
    window: float,
    predictors: Sequence[str] = (),
    **options: Option,
) -> tuple[pd.DataFrame, pd.Series]:
    """The first visits and the labels of the subjects that `conversion_labels` labels.

    Parameters
    ----------
    visits : table
        A row per visit.
    subject : str
        The column that identifies a subject.
    time : str
        The column of times or dates.
    converted : str
        The column that says whether the visit shows dementia.
    window : float
        The length of the window, in the unit of `time`, or in years for dates.
    predictors : list of str, optional
        The columns to keep, by default all that do not define the label.
    **options
        The other fields of `Visits`, such as `onset`, `eligible` or `event`.

    Returns
    -------
    tuple[DataFrame, Series]
        The predictors `x` and the labels `y`, with a row per subject.

    Examples
    --------
    >>> import circumflex as cx
    >>> x, y = cx.baseline_table(cx.simulated_visits(60), subject="id", time="date",
    ...                          converted="diagnosis", event="dementia", window=4)
    >>> len(x) == len(y)
    True
    """
    frame = as_frame(visits)
    described = _options(subject, time, converted, options)
    history = read_history(frame, described)
    y = history.labels(window).dropna().astype(bool)
    rows = history.subjects.loc[y.index, "first_row"].astype(int)
    x = frame[predictor_columns(frame, described, history, predictors)]
    return some_rows(x, rows).set_axis(y.index), y
