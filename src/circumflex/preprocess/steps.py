"""caret's preProcess steps. Each learns from a fold's training rows and changes all its rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.jit import kernel
from circumflex.errors import one_of
from circumflex.preprocess.folds import Folds, is_constant
from circumflex.rcompat.summaries import mean, standard_deviation

FREQUENCY_CUT = 95 / 5
UNIQUE_CUT = 10.0


@dataclass(frozen=True)
class Step:
    learn: Callable[[Folds], Floats]
    """One number for each fold and column."""
    apply: Callable[[Folds, Floats], Folds]
    """Changes the block in place, or returns another."""
    imputes: bool = False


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


def _learner(fill: Callable[[Folds, Floats], None], neutral: float) -> Callable[[Folds], Floats]:
    def learn(folds: Folds) -> Floats:
        learned = np.full(folds.numeric.shape, neutral)
        fill(folds, learned)
        return np.where(folds.numeric, learned, neutral)

    return learn


def _sorted_training_values(folds: Folds) -> Floats:
    """[fold, column, rank], with NaN after the last training value."""
    is_training = np.arange(folds.x.shape[2]) < folds.n_train[:, None, None]
    return np.sort(np.where(is_training, folds.x, np.nan))


def _medians(folds: Folds) -> Floats:
    ordered = _sorted_training_values(folds)
    count = np.count_nonzero(~np.isnan(ordered), axis=2, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], 2), 2)
    return np.asarray(middle.mean(axis=2))


@kernel
def _flag_rare_variation(ordered: Floats, n_rows: int, flags: Floats) -> None:
    for column in range(len(ordered)):
        values = ordered[column]
        n_distinct = commonest = second = run = 0
        for i in range(n_rows):
            if np.isnan(values[i]):
                break
            run += 1
            if i + 1 == n_rows or values[i + 1] != values[i]:
                second = max(second, min(run, commonest))
                commonest = max(commonest, run)
                n_distinct, run = n_distinct + 1, 0
        is_lopsided = commonest > FREQUENCY_CUT * second
        flags[column] = n_distinct < 2 or (is_lopsided and 100 * n_distinct / n_rows <= UNIQUE_CUT)


def _flag_near_constants(folds: Folds, flags: Floats) -> None:
    for fold, ordered in enumerate(_sorted_training_values(folds)):
        _flag_rare_variation(ordered, folds.n_train[fold], flags[fold])


def _drop(folds: Folds, flags: Floats) -> Folds:
    if not flags.any():
        return folds
    kept = (flags == 0) & (np.arange(flags.shape[1]) < folds.n_columns[:, None])
    place = np.arange(len(kept))[:, None], np.argsort(~kept, axis=1, kind="stable")
    folds.x[:] = folds.x[place]
    return folds._replace(
        n_columns=kept.sum(axis=1), n_levels=folds.n_levels[place], numeric=folds.numeric[place]
    )


def _subtract(folds: Folds, means: Floats) -> Folds:
    np.subtract(folds.x, means[:, :, None], out=folds.x)
    return folds


def _divide(folds: Folds, deviations: Floats) -> Folds:
    np.divide(folds.x, deviations[:, :, None], out=folds.x)
    return folds


def _fill_missing(folds: Folds, medians: Floats) -> Folds:
    np.copyto(folds.x, medians[:, :, None], where=np.isnan(folds.x))
    return folds


STEPS = {  # In the order in which caret runs them, whatever order is asked for.
    "zv": Step(_learner(_flag_constants, 0.0), _drop),
    "nzv": Step(_learner(_flag_near_constants, 0.0), _drop),
    "center": Step(_learner(_fill_means, 0.0), _subtract),
    "scale": Step(_learner(_fill_deviations, 1.0), _divide),
    "medianImpute": Step(_medians, _fill_missing, imputes=True),
}


def read_steps(names: str | Iterable[str] | None) -> tuple[str, ...]:
    asked = [names] if isinstance(names, str) else list(names if names is not None else ())
    known = {one_of(name, STEPS, "pre_process step") for name in asked}
    return tuple(name for name in STEPS if name in known)


def learn_and_apply(folds: Folds, steps: Sequence[str]) -> tuple[Folds, tuple[Floats, ...]]:
    """Preprocess a block. Each step learns from what the steps before it left."""
    learned = []
    for name in steps:
        learned.append(STEPS[name].learn(folds))
        folds = STEPS[name].apply(folds, learned[-1])
    return folds, tuple(learned)


def apply_learned(folds: Folds, steps: Sequence[str], learned: Sequence[Floats]) -> Folds:
    for name, numbers in zip(steps, learned, strict=True):
        folds = STEPS[name].apply(folds, numbers)
    return folds
