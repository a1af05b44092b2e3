"""Steps that work on whole rows: imputation from neighbours, components and the spatial sign."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.lanes import aligned_zeros
from circumflex.data.table import Column
from circumflex.errors import InputError
from circumflex.preprocess.folds import Folds
from circumflex.preprocess.neighbours import nearest
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat.summaries import mean, standardisation


class ColumnError(Exception):
    """A step knows a column only by its `Folds.source`. The pipeline puts the name in."""

    def __init__(self, message: str, source: int) -> None:
        super().__init__(message, source)

    def named(self, columns: Sequence[Column]) -> InputError:
        message, source = self.args
        return InputError(message.format(column=repr(columns[source].name)))


def complete_rows(folds: Folds, options: StepOptions) -> Floats:
    """[fold, column, row]: the training rows without a gap, and NaN in place of the others."""
    counts = (folds.numeric & folds.in_use())[:, :, None]
    is_complete = ~(np.isnan(folds.x) & counts).any(axis=1, keepdims=True)
    return np.where(is_complete & folds.in_training()[:, None], folds.x * counts, np.nan)


def find_donors(folds: Folds, options: StepOptions) -> Floats:
    """As in caret, a gap in a factor also bars a row, though only its numbers are read."""
    has_gap = (np.isnan(folds.x) & folds.in_use()[:, :, None]).any(axis=1, keepdims=True)
    return np.where(has_gap, np.nan, complete_rows(folds, options))


def _rows_of(complete: Floats, fewest: int, step: str, fold: Folds) -> Floats:
    rows = complete[:, ~np.isnan(complete).all(axis=0)]
    if rows.shape[1] < fewest:
        n_gaps = np.isnan(fold.x[0, : fold.n_columns[0]]).sum(axis=1)
        raise ColumnError(
            f"{step} needs {fewest} training rows without a missing value, but there are "
            f"{rows.shape[1]}. Drop the columns with the most gaps, starting with {{column}}.",
            fold.source[0, n_gaps.argmax()],
        )
    return np.ascontiguousarray(rows)


def fill_from_neighbours(folds: Folds, complete: Floats, options: StepOptions) -> Folds:
    """A gap takes the mean of the nearest complete rows, measured on what the row does have."""
    for fold, counts in enumerate(folds.numeric & folds.in_use()):
        x = folds.x[fold]
        gaps = np.isnan(x) & counts[:, None]
        if not gaps.any():
            continue
        donors = _rows_of(complete[fold], options.k, "knnImpute", folds.only(fold))
        for row in np.flatnonzero(gaps.any(axis=0)):
            known = counts & ~gaps[:, row]
            if known.any():
                chosen = nearest(donors, np.where(known, x[:, row], np.nan), options.k)
                x[gaps[:, row], row] = [mean(each) for each in donors[np.ix_(gaps[:, row], chosen)]]
    return folds


def _standardised(rows: Floats, sources: Ints) -> Floats:
    is_constant = (rows == rows[0]).all(axis=0)
    if is_constant.any():
        raise ColumnError(
            "pca cannot scale column {column}, which is constant in the training rows. Add "
            "'zv' or 'nzv' to the steps.",
            sources[is_constant.argmax()],
        )
    centres, scales = np.array([standardisation(each) for each in rows.T.copy()]).T
    has_no_scale = (scales == 0) | ~np.isfinite(scales)
    if has_no_scale.any():
        raise ColumnError(
            "pca cannot scale column {column}: its values are too large or too small for their "
            "variance to be computed. Express it in other units.",
            sources[has_no_scale.argmax()],
        )
    standard: Floats = (rows - centres) / scales
    return standard


def learn_components(folds: Folds, options: StepOptions) -> Floats:
    """[fold, component, column], and NaN for the components that are not kept."""
    n_folds, n_columns, n_rows = folds.x.shape
    loadings = np.full((n_folds, min(n_columns, n_rows), n_columns), np.nan)
    complete = complete_rows(folds, options)
    for fold, counts in enumerate(folds.numeric & folds.in_use()):
        if counts.sum() < 2:
            continue
        rows = _rows_of(complete[fold, counts], 2, "pca", folds.only(fold)).T
        standard = _standardised(rows, folds.source[fold, counts])
        _, sizes, axes = np.linalg.svd(standard, full_matrices=False)
        enough = np.argmax(np.cumsum(sizes**2 / (sizes**2).sum()) > options.thresh) + 1
        kept = axes[: options.pca_comp or max(2, int(enough))]
        loadings[fold, : len(kept)] = 0
        loadings[fold][: len(kept), counts] = kept
    return loadings[:, : max(1, int((~np.isnan(loadings[:, :, 0])).sum(axis=1).max()))]


def project(folds: Folds, loadings: Floats, options: StepOptions, beside: bool = False) -> Folds:
    """Put the components last, in place of the numeric columns or `beside` them.

    Components that stand beside the columns are left out of later steps.
    """
    if beside:
        room = [(0, 0), (0, loadings.shape[1])]
        wider = aligned_zeros(len(folds.x), folds.x.shape[1] + loadings.shape[1], folds.x.shape[2])
        wider[:, : folds.x.shape[1]] = folds.x
        by_column: dict[str, Any] = {
            name: np.pad(getattr(folds, name), room) for name in ("n_levels", "numeric", "source")
        }
        folds = folds._replace(x=wider, **by_column)
    for fold, in_use in enumerate(folds.in_use()):
        axes = loadings[fold, ~np.isnan(loadings[fold, :, 0])]
        if len(axes):
            counts = np.flatnonzero(in_use & folds.numeric[fold])
            others = in_use & (beside | ~folds.numeric[fold])
            scores = axes[:, counts] @ folds.x[fold, counts]
            stop = folds.n_columns[fold] = others.sum() + len(axes)
            folds.x[fold, :stop] = np.vstack([folds.x[fold, others], scores])
            for kept, new in (
                (folds.n_levels, np.zeros(len(axes))),
                (folds.numeric, np.full(len(axes), not beside)),
                (folds.source, -1 - np.arange(len(axes))),
            ):
                kept[fold, :stop] = np.append(kept[fold, others], new)
    return folds


def to_sphere(folds: Folds, learned: Floats, options: StepOptions) -> Folds:
    counts = folds.numeric & folds.in_use()
    counts = (counts & (counts.sum(axis=1, keepdims=True) > 1))[:, :, None]
    squares = np.nansum(np.where(counts, folds.x, 0) ** 2, 1, np.longdouble, keepdims=True)
    lengths = np.sqrt(squares.astype(np.float64))
    np.divide(folds.x, lengths, out=folds.x, where=counts & (lengths > 0))
    return folds
