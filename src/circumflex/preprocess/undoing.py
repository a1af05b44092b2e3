"""Restate a linear model of preprocessed columns in the units that the user gave."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.preprocess.folds import Folds
from circumflex.preprocess.options import StepOptions
from circumflex.preprocess.powers import changes_values
from circumflex.preprocess.steps import apply_learned


class LinearForms(NamedTuple):
    """Several linear functions of the same columns."""

    values: Floats
    """[function, term], with the intercept first."""
    sources: Ints
    """For each column, its `Folds.source`."""
    labels: list[str]


def in_original_units(
    values: Floats,
    blank: Folds,
    names: Sequence[str],
    steps: Sequence[str],
    learned: Sequence[Floats],
    options: StepOptions,
) -> LinearForms:
    """Undo center, scale, range and pca. A column that another step bends is labelled with it.

    `values` are [function, term] after the steps, and `blank` is a fold without rows before them.
    """

    def columns_after(n_steps: int) -> Folds:
        copy = Folds._make([*(part.copy() for part in blank[:-1]), blank.n_classes])
        return apply_learned(copy, steps, learned[:n_steps], options)

    def sources_of(folds: Folds) -> Ints:
        return folds.source[0, : folds.n_columns[0]]

    last = columns_after(len(steps))
    sources = sources_of(last)
    if "spatialSign" in steps:  # It comes last and mixes the columns, so nothing can be undone.
        labels = [
            f"spatialSign({names[source]})" if is_changed else column_label(source, names)
            for source, is_changed in zip(sources, last.numeric[0], strict=False)
        ]
        return LinearForms(values, sources, labels)
    bent = {}
    for place in reversed(range(len(steps))):
        step, before = steps[place], columns_after(place)
        if step == "pca":
            values = _undo_components(values, sources, learned[place][0], before)
            sources = sources_of(before)
        elif step in ("center", "scale", "range", "BoxCox", "YeoJohnson"):
            numbers = learned[place][0][np.flatnonzero(np.isin(sources_of(before), sources))]
            if step == "center":
                values = undo_standardising(values, numbers, np.ones_like(numbers))
            elif step == "scale":
                values = undo_standardising(values, np.zeros_like(numbers), numbers)
            elif step == "range":
                values = undo_standardising(values, numbers[:, 0], numbers[:, 1])
            else:
                bent[step] = numbers[:, 0] if step == "BoxCox" else numbers
    labels = [names[source] for source in sources]
    for step, powers in reversed(bent.items()):
        for column, power in enumerate(powers):
            if changes_values(power) if step == "BoxCox" else not np.isnan(power):
                labels[column] = f"{step}({labels[column]})"
    return LinearForms(values, sources, labels)


def column_label(source: int, names: Sequence[str]) -> str:
    """The name of a preprocessed column, from its `Folds.source`."""
    return names[source] if source >= 0 else f"PC{-source}"


def undo_standardising(values: Floats, centres: Floats, scales: Floats) -> Floats:
    """From functions of (x - centre) / scale to the same functions of x."""
    slopes = values[:, 1:] / scales
    return np.column_stack([values[:, 0] - slopes @ np.nan_to_num(centres), slopes])


def _undo_components(values: Floats, sources: Ints, loadings: Floats, before: Folds) -> Floats:
    earlier, slopes = before.source[0, : before.n_columns[0]], values[:, 1:]
    components = sources < 0
    undone = slopes[:, components] @ loadings[-1 - sources[components], : len(earlier)]
    undone[:, np.isin(earlier, sources)] = slopes[:, ~components]
    return np.column_stack([values[:, 0], undone])
