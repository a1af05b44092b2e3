"""The one search, with candidates whose predictions are known in advance."""

import numpy as np
import pytest

import circumflex as cx
from circumflex.data.dataset import read_dataset
from circumflex.inference.scoring import read_scoring
from circumflex.models.contract import Predictions
from circumflex.running.runner import Runner
from circumflex.training.rules import choose
from circumflex.training.search import Block, FitOutput, Search
from tests.support import simulated


def search_of(blocks, fails_in=None):
    """Candidate 0 is always wrong, 1 always says the event, and 2 is always right."""
    data = read_dataset(*simulated(0))
    resamples = cx.TrainControl("cv", 4).split(data, cx.RStream(1))

    def predict(block, runner):
        if block.first == fails_in:
            raise cx.FitError("No luck.")
        truth = data.outcome.codes[resamples.held_out.rows[resamples.held_out.span(*block[:2])]]
        out = Predictions.blank(
            len(block.candidates), resamples.held_out.sizes[slice(*block[:2])], 2
        )
        out.predicted[:] = np.array([1 - truth, 0 * truth, truth])[block.candidates]
        return FitOutput(out)

    scoring = read_scoring("Accuracy", "two-class")
    return Search("trial", data, resamples, scoring, False, 3, blocks, predict)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cells_that_no_block_covers_are_marked_and_never_averaged(n_jobs):
    blocks = [Block(0, 1, np.arange(3)), Block(1, 4, np.arange(2))]
    search = search_of(blocks)
    evaluation = search.run(Runner(n_jobs))
    assert evaluation.evaluated.tolist() == [[True] * 4, [True] * 4, [True, False, False, False]]
    np.testing.assert_array_equal(evaluation.table()["Accuracy"], [0, 0.5, np.nan])
    assert choose(evaluation.table(), search.scoring, "best", 4) == 1
    assert evaluation.notes() == []


def test_an_error_names_its_resample():
    blocks = [Block(i, i + 1, np.arange(3)) for i in range(4)]
    with pytest.raises(cx.FitError, match=r"trial stopped in Fold3\. No luck"):
        search_of(blocks, fails_in=2).run(Runner())
