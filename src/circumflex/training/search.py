"""The one search: candidates predict held-out rows, block by block, and are scored.

train, rfe, sbf and the ensemble differ only in what a candidate is and how it predicts a block.
Here are the loop over the blocks, the sharing of work, progress, checkpoints and failures.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.errors import FitError, InputError
from circumflex.inference.scoring import Scoring
from circumflex.models.contract import Predictions
from circumflex.rcompat.departures import Departure, as_array, from_array
from circumflex.rcompat.stream import RStream
from circumflex.resampling.resamples import Resamples
from circumflex.running.runner import Arrays, Identity, Runner
from circumflex.training.evaluation import Evaluation

MAX_PREDICTIONS = 200_000_000


class Block(NamedTuple):
    """Some candidates in the resamples from `first` up to `stop`."""

    first: int
    stop: int
    candidates: Ints


class FitOutput(NamedTuple):
    """What the fits of a block, or of a whole search, found."""

    predictions: Predictions
    departures: Collection[Departure] = ()
    importance: Floats | None = None
    """A selection's score of each predictor. A search stacks those of its blocks."""


@dataclass(frozen=True, eq=False)
class Search:
    label: str
    data: Dataset
    resamples: Resamples
    scoring: Scoring
    pooled: bool
    """The held-out predictions are scored all together, and not resample by resample."""
    n_candidates: int
    blocks: Sequence[Block]
    """Any (candidate, resample) cell that no block covers is left out."""
    predict: Callable[[Block, Runner], FitOutput]
    """It may run in another process. A `FitError` from it ends the search."""
    identity: Identity = ()
    """With one, a checkpoint keeps each block's answer."""
    stream: RStream | None = None
    """If one random stream runs through all the fits, as in rfe, the blocks go in turn."""

    def run(self, runner: Runner) -> Evaluation:
        return self.evaluate(self.predict_all(runner))

    def predict_all(self, runner: Runner) -> Arrays:
        """The blocks' answers as one. A worker can return it, and a checkpoint keep it."""
        held_out = self.resamples.held_out
        out = Predictions.blank(self.n_candidates, held_out.sizes, len(self.data.outcome.levels))
        departures = set[Departure]()
        importance = dict[int, Floats]()
        for number, answer in self._answers(runner):
            (first, stop, candidates) = self.blocks[number]
            found = self._unpacked(answer)
            rows = held_out.span(first, stop)
            out.predicted[candidates, rows] = found.predictions.predicted
            out.probabilities[candidates, rows] = found.predictions.probabilities
            out.failures[candidates, first:stop] = found.predictions.failures
            departures.update(found.departures)
            if found.importance is not None:
                importance[number] = found.importance
        stacked = np.array([importance[number] for number in sorted(importance)])
        return self._packed(FitOutput(out, departures, stacked if importance else None))

    def evaluate(self, answer: Arrays) -> Evaluation:
        """Score what `predict_all` gave."""
        found = self._unpacked(answer)
        evaluated = np.zeros((self.n_candidates, len(self.resamples)), np.bool_)
        for first, stop, candidates in self.blocks:
            evaluated[candidates, first:stop] = True
        return Evaluation(
            self.data,
            self.resamples,
            found.predictions,
            evaluated,
            self.scoring,
            self.pooled,
            frozenset(found.departures),
            found.importance,
        )

    def _answers(self, runner: Runner) -> Iterator[tuple[int, Arrays]]:
        if self.stream is None:
            return runner.as_finished(self._answer, self.blocks, self.label, self.identity)
        return enumerate(runner.in_turn(self._answer, self.blocks, self.label, self.identity))

    def _answer(self, block: Block, runner: Runner) -> Arrays:
        try:
            return self._packed(self.predict(block, runner))
        except FitError as error:
            resample = self.resamples.names[block.first]
            raise FitError(f"{self.label} stopped in {resample}. {error}") from None

    def _packed(self, found: FitOutput) -> Arrays:
        """The predictions, any importance, the departures, and where any stream stands."""
        importance = () if found.importance is None else (found.importance,)
        state = () if self.stream is None else (self.stream.state.copy(),)
        return *found.predictions, *importance, as_array(found.departures), *state

    def _unpacked(self, answer: Arrays) -> FitOutput:
        """An answer from a checkpoint or a worker also moves the stream on."""
        if self.stream is not None:
            self.stream.state[:], answer = answer[-1], answer[:-1]
        predicted, probabilities, failures, *importance, departures = answer
        predictions = Predictions(predicted, probabilities, failures)
        return FitOutput(predictions, from_array(departures), *importance)


def one_block_each(resamples: Resamples, n_candidates: int) -> list[Block]:
    """All the candidates, in one resample at a time."""
    candidates = np.arange(n_candidates)
    return [Block(resample, resample + 1, candidates) for resample in range(len(resamples))]


def require_room(
    n_held: int, n_candidates: int, way_out: str = "Use fewer candidates or resamples."
) -> None:
    if n_held * n_candidates > MAX_PREDICTIONS:
        raise InputError(
            f"{n_candidates:,} candidates x {n_held:,} held-out rows are more predictions than the "
            f"limit of {MAX_PREDICTIONS:,}. {way_out}"
        )
