"""Our resamples as scikit-learn's `cv=`."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from circumflex.arrays import Ints
from circumflex.data.dataset import read_dataset
from circumflex.data.labels import Label
from circumflex.errors import InputError
from circumflex.rcompat.stream import open_stream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.training.planning import draw_resamples
from circumflex.types import ColumnLike, TableLike


class _Splitter(BaseCrossValidator):  # type: ignore[misc]
    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def _resamples(self, y: Any, groups: Any) -> Resamples:
        raise NotImplementedError

    def split(
        self, X: TableLike, y: ColumnLike | None = None, groups: ColumnLike | None = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """The training and the held-out rows of each resample.

        Parameters
        ----------
        X : table
            Not used.
        y : array-like, optional
            The outcome of each row. It is required.
        groups : array-like, optional
            Each row's subject or site. No resample splits a group.
        """
        resamples = self._resamples(y, groups)
        for position in range(len(resamples)):
            yield resamples.training_rows(position), resamples.held_out[position]

    def get_n_splits(
        self,
        X: TableLike | None = None,
        y: ColumnLike | None = None,
        groups: ColumnLike | None = None,
    ) -> int:
        """The number of resamples.

        Parameters
        ----------
        X : table, optional
            Not used.
        y : array-like, optional
            The outcome of each row. It is required.
        groups : array-like, optional
            Each row's subject or site.
        """
        return len(self._resamples(y, groups))


def _split(control: Resampling, y: Any, groups: Any, event: object, seed: int) -> Resamples:
    if y is None:
        raise InputError("These resamples depend on the outcome. Pass y.")
    if not control.scheme.scores_held_out_rows:
        raise InputError(f"{control.method!r} is not a list of splits. Use 'cv' or 'boot'.")
    data = read_dataset(
        np.zeros((len(y), 1)), np.asarray(y) if not hasattr(y, "cat") else y, event, groups=groups
    )
    return draw_resamples(control, data, open_stream(seed))


class LeavePairOut(_Splitter):
    """A scikit-learn splitter that holds out each pair of an event and a non-event.

    With `scoring="roc_auc"`, the mean over the splits is the leave-pair-out AUC.

    Parameters
    ----------
    max_pairs : int, optional
        Use a sample of at most this many pairs.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    seed : int, default 1
        R's seed for that sample.

    Examples
    --------
    >>> import circumflex as cx
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> splitter = cx.LeavePairOut()
    >>> splitter.get_n_splits(y=y), len(list(splitter.split(None, y)))
    (9, 9)
    """

    def __init__(
        self, max_pairs: int | None = None, *, event: Label | None = None, seed: int = 1
    ) -> None:
        self.max_pairs, self.event, self.seed = max_pairs, event, seed

    def _resamples(self, y: Any, groups: Any) -> Resamples:
        event = (
            np.max(y) if self.event is None and np.asarray(y).dtype.kind in "iuf" else self.event
        )
        return _split(Resampling("lpocv", max_pairs=self.max_pairs), y, groups, event, self.seed)


class CaretSplit(_Splitter):
    """A scikit-learn splitter with the resamples that `train` uses under a control and seed.

    Parameters
    ----------
    control : Resampling
        A `TrainControl`.
    seed : int
        R's seed.
    event : label, optional
        The class that counts as positive. It becomes the first level.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> splitter = cx.CaretSplit(cx.TrainControl("cv", 3), seed=1)
    >>> splitter.get_n_splits(x, y), [len(held_out) for _, held_out in splitter.split(x, y)]
    (3, [111, 111, 111])
    """

    def __init__(self, control: Resampling, seed: int, *, event: Label | None = None) -> None:
        self.control, self.seed, self.event = control, seed, event

    def _resamples(self, y: Any, groups: Any) -> Resamples:
        return _split(self.control, y, groups, self.event, self.seed)
