"""Our resamples as scikit-learn's `cv=`."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from circumflex.arrays import Ints
from circumflex.data.dataset import read_dataset
from circumflex.errors import InputError
from circumflex.rcompat.stream import open_stream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.training.planning import draw_resamples


class _Splitter(BaseCrossValidator):  # type: ignore[misc]
    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def _resamples(self, y: Any, groups: Any) -> Resamples:
        raise NotImplementedError

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """The training and the held-out rows of each resample."""
        resamples = self._resamples(y, groups)
        for position in range(len(resamples)):
            yield resamples.training_rows(position), resamples.held_out[position]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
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
    """One split for each (event, non-event) pair. With `scoring="roc_auc"` the mean is its AUC.

    max_pairs: use a sample of at most this many, drawn from `seed`.
    """

    def __init__(
        self, max_pairs: int | None = None, *, event: object = None, seed: int = 1
    ) -> None:
        self.max_pairs, self.event, self.seed = max_pairs, event, seed

    def _resamples(self, y: Any, groups: Any) -> Resamples:
        event = (
            np.max(y) if self.event is None and np.asarray(y).dtype.kind in "iuf" else self.event
        )
        return _split(Resampling("lpocv", max_pairs=self.max_pairs), y, groups, event, self.seed)


class CaretSplit(_Splitter):
    """The resamples that `train` uses under this control and seed."""

    def __init__(self, control: Resampling, seed: int, *, event: object = None) -> None:
        self.control, self.seed, self.event = control, seed, event

    def _resamples(self, y: Any, groups: Any) -> Resamples:
        return _split(self.control, y, groups, self.event, self.seed)
