"""Steps that learn from a fold's training rows and change all its rows: caret's, and a few more."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from circumflex.arrays import Bools, Floats
from circumflex.compiled.jit import kernel
from circumflex.errors import InputError, one_of
from circumflex.preprocess import as_text, filters, powers, projections
from circumflex.preprocess.folds import Folds, is_constant
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.summaries import mean, standard_deviation, standardisation

UNBOUNDED_BOX_COX = "unbounded BoxCox"
Learn = Callable[[Folds, StepOptions], Floats]
Apply = Callable[[Folds, Floats, StepOptions], Folds]


@dataclass(frozen=True)
class Step:
    learn: Learn
    """An array with an entry for each fold."""
    apply: Apply
    """Changes the block in place, or returns another."""
    imputes: bool = False
    can_leave_gaps: bool = False
    """A value can be missing or infinite after it."""
    needs_one_scale: bool = False
    """It implies center and scale, unless range is asked for."""
    departures: Callable[[Floats], list[Departure]] = lambda learned: []
    centres_and_scales: Callable[[Floats], tuple[Any, Any]] | None = None
    """If it is (x - centre) / scale: those two, from what it learned of one fold's columns."""
    bends: Callable[[Floats], Bools] | None = None
    """If it is not linear: which columns it changes, from the same."""


@kernel
def _fill_means(folds: Folds, means: Floats) -> None:
    for fold in range(len(folds.x)):
        for column in range(folds.n_columns[fold]):
            means[fold, column] = mean(folds.x[fold, column, : folds.n_train[fold]])


@kernel
def _fill_deviations(folds: Folds, deviations: Floats) -> None:
    for fold in range(len(folds.x)):
        for column in range(folds.n_columns[fold]):
            found = standard_deviation(folds.x[fold, column, : folds.n_train[fold]])
            deviations[fold, column] = found if found > 0 else 1.0


@kernel
def _flag_constants(folds: Folds, flags: Floats) -> None:
    for fold in range(len(folds.x)):
        for column in range(folds.n_columns[fold]):
            flags[fold, column] = is_constant(folds.x[fold, column, : folds.n_train[fold]])


def _learner(fill: Callable[[Folds, Floats], None], neutral: float) -> Learn:
    def learn(folds: Folds, options: StepOptions) -> Floats:
        learned = np.full(folds.numeric.shape, neutral)
        fill(folds, learned)
        return np.where(folds.numeric, learned, neutral)

    return learn


def _training_values(folds: Folds) -> Floats:
    """[fold, column, row], with NaN after the last training value."""
    return np.where(folds.in_training()[:, None], folds.x, np.nan)


def _medians(folds: Folds, options: StepOptions) -> Floats:
    """As in caret, a column without any training value is filled with 0."""
    ordered = np.sort(_training_values(folds))
    count = np.count_nonzero(~np.isnan(ordered), axis=2, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], 2), 2)
    return np.where(count[:, :, 0] > 0, middle.mean(axis=2), 0.0)


def _means_and_modes(folds: Folds, options: StepOptions) -> Floats:
    """Each number's mean and each factor's commonest level; 0 for a column with no values."""
    typical = np.zeros(folds.numeric.shape)
    _fill_means(folds, typical)
    for fold, column in np.argwhere(folds.n_levels):
        values = folds.x[fold, column, : folds.n_train[fold]]
        counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=1)
        typical[fold, column] = counts.argmax()
    return np.nan_to_num(typical)


def is_continuous(values: Floats) -> bool:
    """A number with two values at most is a category."""
    return len(np.unique(values[~np.isnan(values)])) > 2


def _moments_if_continuous(folds: Folds, options: StepOptions) -> Floats:
    """[fold, column, centre or scale or whether it is continuous], as R's `scale` finds them."""
    moments = np.zeros((*folds.numeric.shape, 3))
    moments[:, :, 1] = 1
    for fold, column in np.argwhere(folds.n_levels == 0):
        values = folds.x[fold, column, : folds.n_train[fold]]
        if is_continuous(values):
            moments[fold, column] = *standardisation(values[~np.isnan(values)]), True
    return moments


def _standardise(folds: Folds, moments: Floats, options: StepOptions) -> Folds:
    """Later steps, too, apply to the continuous columns alone."""
    _rescale(folds, moments)
    return folds._replace(numeric=moments[:, :, 2] > 0)


def _flag_any_constants(folds: Folds, options: StepOptions) -> Floats:
    flags = np.zeros(folds.numeric.shape)
    _flag_constants(folds, flags)
    return flags


def _ranges(folds: Folds, options: StepOptions) -> Floats:
    """[fold, column, start or width]. A constant column stays, and an empty one stays empty."""
    values = _training_values(folds)
    low, high = np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2)
    changes = folds.numeric & (low != high)
    return np.stack([np.where(changes, low, 0), np.where(changes, high - low, 1)], axis=2)


def _flag_near_constants(folds: Folds, options: StepOptions) -> Floats:
    flags = [
        filters.variation(x[:, :n_train], options.freq_cut, options.unique_cut)["nzv"]
        for x, n_train in zip(folds.x, folds.n_train, strict=True)
    ]
    return np.where(folds.numeric, flags, 0.0)


def _flag_correlated(folds: Folds, options: StepOptions) -> Floats:
    flags = np.zeros(folds.numeric.shape)
    for fold, counts in enumerate(folds.numeric & folds.in_use()):
        if counts.sum() > 1:
            matrix = filters.correlations(folds.x[fold, counts, : folds.n_train[fold]])
            dropped = filters.redundant_columns(matrix, options.cutoff)
            flags[fold, np.flatnonzero(counts)[dropped]] = 1
    return flags


def _drop(folds: Folds, flags: Floats, options: StepOptions) -> Folds:
    if not flags.any():
        return folds
    kept = (flags == 0) & folds.in_use()
    place = np.arange(len(kept))[:, None], np.argsort(~kept, axis=1, kind="stable")
    folds.x[:] = folds.x[place]
    return folds._replace(
        n_columns=kept.sum(axis=1),
        n_levels=folds.n_levels[place],
        numeric=folds.numeric[place],
        source=folds.source[place],
    )


def _in_place(change: Callable[[Folds, Floats], None]) -> Apply:
    def apply(folds: Folds, learned: Floats, options: StepOptions) -> Folds:
        change(folds, learned)
        return folds

    return apply


def _subtract(folds: Folds, centres: Floats) -> None:
    folds.x[...] -= centres[:, :, None]


def _divide(folds: Folds, scales: Floats) -> None:
    folds.x[...] /= scales[:, :, None]


def _rescale(folds: Folds, ranges: Floats) -> None:
    _subtract(folds, ranges[:, :, 0])
    _divide(folds, ranges[:, :, 1])


def _fill_missing(folds: Folds, medians: Floats) -> None:
    np.copyto(folds.x, medians[:, :, None], where=np.isnan(folds.x))


def _fill_numbers(folds: Folds, medians: Floats) -> None:
    """A factor keeps its gaps, for a method that takes them."""
    _fill_missing(folds, np.where(folds.numeric, medians, np.nan))


def _first_two(learned: Floats) -> tuple[Floats, Floats]:
    return learned[:, 0], learned[:, 1]


def _nothing(folds: Folds, options: StepOptions) -> Floats:
    return np.empty(0)


CARET_STEPS = {  # In the order in which caret runs them, whatever order is asked for.
    "zv": Step(_learner(_flag_constants, 0.0), _drop),
    "nzv": Step(_flag_near_constants, _drop),
    "corr": Step(_flag_correlated, _drop),
    "BoxCox": Step(
        powers.learn_box_cox,
        _in_place(lambda folds, learned: powers.apply_box_cox(folds, learned, True)),
        can_leave_gaps=True,
        departures=powers.box_cox_departures,
        bends=lambda learned: np.array([powers.changes_values(each) for each in learned[:, 0]]),
    ),
    "YeoJohnson": Step(
        powers.learn_yeo_johnson,
        _in_place(powers.apply_yeo_johnson),
        can_leave_gaps=True,
        bends=lambda lambdas: ~np.isnan(lambdas),
    ),
    "center": Step(
        _learner(_fill_means, 0.0),
        _in_place(_subtract),
        centres_and_scales=lambda means: (means, 1.0),
    ),
    "scale": Step(
        _learner(_fill_deviations, 1.0),
        _in_place(_divide),
        centres_and_scales=lambda deviations: (0.0, deviations),
    ),
    "range": Step(_ranges, _in_place(_rescale), centres_and_scales=_first_two),
    "knnImpute": Step(
        projections.find_donors,
        projections.fill_from_neighbours,
        imputes=True,
        can_leave_gaps=True,
        needs_one_scale=True,
    ),
    "medianImpute": Step(_medians, _in_place(_fill_numbers), imputes=True, can_leave_gaps=True),
    "pca": Step(projections.learn_components, projections.project, needs_one_scale=True),
    "spatialSign": Step(_nothing, projections.to_sphere, needs_one_scale=True),
}
STEPS = CARET_STEPS | {
    UNBOUNDED_BOX_COX: replace(
        CARET_STEPS["BoxCox"],
        apply=_in_place(lambda folds, learned: powers.apply_box_cox(folds, learned, False)),
        departures=lambda learned: [],
    ),
    "seven digits": Step(_nothing, as_text.through_text),
    "mean or mode": Step(_means_and_modes, _in_place(_fill_missing), imputes=True),
    "standardise": Step(_moments_if_continuous, _standardise, centres_and_scales=_first_two),
    "drop constants": Step(
        _flag_any_constants,
        _drop,
        departures=lambda flags: [Departure.CONSTANT_COLUMN] if flags.any() else [],
    ),
}
_AT_ODDS = [("range", "center"), ("range", "scale"), ("range", "BoxCox")]
_AT_ODDS += [("knnImpute", "medianImpute")]


def read_steps(names: str | Iterable[str] | None, n_numbers: int = 2) -> tuple[str, ...]:
    """The steps that run on a table with `n_numbers` numeric columns, in their order."""
    asked = [names] if isinstance(names, str) else list(names if names is not None else ())
    known = {one_of(name, CARET_STEPS, "pre_process step") for name in asked}
    for one, other in _AT_ODDS:
        if {one, other} <= known:
            raise InputError(f"The steps {one!r} and {other!r} exclude each other. Keep one.")
    if n_numbers < 2:
        known -= {"pca", "spatialSign"}
    if "range" not in known and any(STEPS[name].needs_one_scale for name in known):
        known |= {"center", "scale"}
    return tuple(name for name in CARET_STEPS if name in known)
