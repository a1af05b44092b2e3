"""caret's preProcess steps. Each learns from a fold's training rows and changes all its rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.jit import kernel
from circumflex.errors import InputError, one_of
from circumflex.preprocess import filters, powers, projections
from circumflex.preprocess.folds import Folds, is_constant
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.summaries import mean, standard_deviation

Learn = Callable[[Folds, StepOptions], Floats]
Apply = Callable[[Folds, Floats, StepOptions], Folds]
_DEFAULTS = StepOptions()


@dataclass(frozen=True)
class Step:
    learn: Learn
    """An array with an entry for each fold."""
    apply: Apply
    """Changes the block in place, or returns another."""
    imputes: bool = False
    needs_one_scale: bool = False
    """It implies center and scale, unless range is asked for."""
    departures: Callable[[Floats], list[Departure]] = lambda learned: []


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


STEPS = {  # In the order in which caret runs them, whatever order is asked for.
    "zv": Step(_learner(_flag_constants, 0.0), _drop),
    "nzv": Step(_flag_near_constants, _drop),
    "corr": Step(_flag_correlated, _drop),
    "BoxCox": Step(
        powers.learn_box_cox, _in_place(powers.apply_box_cox), departures=powers.box_cox_departures
    ),
    "YeoJohnson": Step(powers.learn_yeo_johnson, _in_place(powers.apply_yeo_johnson)),
    "center": Step(_learner(_fill_means, 0.0), _in_place(_subtract)),
    "scale": Step(_learner(_fill_deviations, 1.0), _in_place(_divide)),
    "range": Step(_ranges, _in_place(_rescale)),
    "knnImpute": Step(projections.complete_rows, projections.fill_from_neighbours, True, True),
    "medianImpute": Step(_medians, _in_place(_fill_missing), imputes=True),
    "pca": Step(projections.learn_components, projections.project, needs_one_scale=True),
    "spatialSign": Step(
        lambda folds, options: np.empty(0), projections.to_sphere, needs_one_scale=True
    ),
}
_AT_ODDS = [("range", "center"), ("range", "scale"), ("range", "BoxCox")]
_AT_ODDS += [("knnImpute", "medianImpute")]


def read_steps(names: str | Iterable[str] | None, n_numbers: int = 2) -> tuple[str, ...]:
    """The steps that run on a table with `n_numbers` numeric columns, in their order."""
    asked = [names] if isinstance(names, str) else list(names if names is not None else ())
    known = {one_of(name, STEPS, "pre_process step") for name in asked}
    for one, other in _AT_ODDS:
        if {one, other} <= known:
            raise InputError(f"The steps {one!r} and {other!r} exclude each other. Keep one.")
    if n_numbers < 2:
        known -= {"pca", "spatialSign"}
    if "range" not in known and any(STEPS[name].needs_one_scale for name in known):
        known |= {"center", "scale"}
    return tuple(name for name in STEPS if name in known)


def learn_and_apply(
    folds: Folds, steps: Sequence[str], options: StepOptions = _DEFAULTS
) -> tuple[Folds, tuple[Floats, ...]]:
    """Preprocess a block. Each step learns from what the steps before it left.

    Only imputation waits for the step after it, so that pca learns from complete rows alone.
    """
    learned: list[Floats] = []
    n_applied = 0
    for name in steps:
        learned.append(STEPS[name].learn(folds, options))
        if not STEPS[name].imputes or len(learned) == len(steps):
            folds = apply_learned(folds, steps[n_applied:], learned[n_applied:], options)
            n_applied = len(learned)
    return folds, tuple(learned)


def apply_learned(
    folds: Folds, steps: Sequence[str], learned: Sequence[Floats], options: StepOptions
) -> Folds:
    """Apply as many of the steps as have learned."""
    for name, numbers in zip(steps, learned, strict=False):
        if name == "pca" and "spatialSign" in steps:  # caret then gives both.
            folds = projections.project(folds, numbers, options, beside=True)
        else:
            folds = STEPS[name].apply(folds, numbers, options)
    return folds
