"""Restate a linear model of preprocessed columns in the units that the user gave."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.preprocess.design import Design
from circumflex.preprocess.pipeline import LearnedPipeline
from circumflex.preprocess.steps import STEPS


def in_original_units(values: Floats, pipeline: LearnedPipeline) -> tuple[Floats, list[str]]:
    """Undo scaling and pca in linear functions, given as [function, term] with the intercept first.

    With them come the labels of the columns. A step that is not linear cannot be undone, nor can
    any before it; the label of a column that such a step changes says so.
    """
    design = pipeline.columns_after()
    labels = design.names
    if "spatialSign" in pipeline.steps:  # It comes last, and mixes the columns.
        is_mixed = design.folds.numeric[0]
        return values, [
            _wrapped("spatialSign", *each) for each in zip(labels, is_mixed, strict=False)
        ]
    for place in reversed(range(len(pipeline.steps))):
        name = pipeline.steps[place]
        before = pipeline.columns_after(place)
        if name == "pca":
            values = _undo_components(values, design.sources, pipeline.learned[place][0], before)
            design = before
            labels = before.names
        elif name in STEPS and (STEPS[name].centres_and_scales or STEPS[name].bends):
            step, learned = STEPS[name], pipeline.learned[place][0][_positions_in(before, design)]
            if step.bends:
                labels = [
                    _wrapped(name, *each) for each in zip(labels, step.bends(learned), strict=True)
                ]
            elif "cubic terms" in pipeline.steps[place:]:
                labels = _powers_of_scaled(labels, design.origins, learned[:, 2], before.names)
            elif step.centres_and_scales:
                values = _undo_scaling(values, *step.centres_and_scales(learned))
    return values, labels


def _wrapped(step: str, label: str, is_changed: bool) -> str:
    return f"{step.split()[-1]}({label})" if is_changed else label


def _positions_in(before: Design, design: Design) -> Ints:
    """Where the columns of `design` stood at an earlier step."""
    if before.columns != design.columns:  # They were coded since. No step drops one before that.
        return design.origins
    return np.flatnonzero(np.isin(before.sources, design.sources))


def _powers_of_scaled(
    labels: list[str], origins: Ints, is_scaled: Floats, names: list[str]
) -> list[str]:
    return [
        label.replace(names[origin], _wrapped("scale", names[origin], scaled), 1)
        for label, origin, scaled in zip(labels, origins, is_scaled, strict=True)
    ]


def _undo_scaling(values: Floats, centres: Floats | float, scales: Floats | float) -> Floats:
    """From functions of (x - centre) / scale to the same functions of x."""
    slopes = values[:, 1:] / scales
    shifts = np.broadcast_to(np.nan_to_num(centres), slopes.shape[1])
    return np.column_stack([values[:, 0] - slopes @ shifts, slopes])


def _undo_components(values: Floats, sources: Ints, loadings: Floats, before: Design) -> Floats:
    slopes = values[:, 1:]
    is_component = sources < 0
    undone = slopes[:, is_component] @ loadings[-1 - sources[is_component], : len(before.sources)]
    undone[:, np.isin(before.sources, sources)] = slopes[:, ~is_component]
    return np.column_stack([values[:, 0], undone])
