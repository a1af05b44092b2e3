"""Samples with probabilities, and normal numbers, against R's."""

import numpy as np
import pytest

import circumflex as cx
from validation.plain_r import in_r

CASES = """
cases <- expand.grid(n = c(1, 2, 3, 7, 40, 200, 201, 260, 1500), shape = 1:5, draws = 1:4,
                     kind = c("Rejection", "Rounding"), stringsAsFactors = FALSE)
answers <- lapply(seq_len(nrow(cases)), function(seed) with(cases[seed, ], {
  set.seed(seed)
  prob <- switch(shape, runif(n), rep(1, n), rep(0.1, n), c(1, rpois(n - 1, 1)), rexp(n)^4)
  size <- c(60, 1, sum(prob > 0), 1)[draws]
  suppressWarnings(set.seed(seed, sample.kind = kind))
  list(prob = prob, kind = kind, replace = draws < 3,
       drawn = sample.int(n, size, draws < 3, prob), following = runif(1))
}))
setNames(answers, seq_along(answers))
"""


@pytest.mark.live_r
def test_samples_and_the_stream_after_them_are_rs():
    answers = in_r(f"local({{ {CASES} }})")
    assert len(answers) == 360
    for seed, case in answers.items():
        stream, prob = cx.RStream(int(seed), case["kind"][0]), case["prob"]
        drawn = stream.sample(len(prob), len(case["drawn"]), bool(case["replace"][0]), prob)
        assert (drawn + 1).tolist() == list(case["drawn"]), seed
        assert stream.runif(1)[0] == case["following"][0], seed


@pytest.mark.parametrize(
    ("prob", "words"),
    [
        ([1, 2], "a number for each of the 3"),
        (["a", "b", "c"], "a number for each"),
        ([1, -1, 2], "at least 0"),
        ([1, np.nan, 2], "finite"),
        ([1, 0, 0], "too few"),
    ],
)
def test_impossible_probabilities_are_refused(prob, words):
    with pytest.raises(cx.InputError, match=words):
        cx.RStream(1).sample(3, 2, prob=prob)


@pytest.mark.live_r
def test_normal_numbers_are_rs():
    theirs = in_r("local({ set.seed(8); c(rnorm(2000, 3, 2), rnorm(2, 5, 0), runif(1)) })")
    stream = cx.RStream(8)
    ours = [*stream.rnorm(2000, 3, 2), *stream.rnorm(2, 5, 0), *stream.runif(1)]
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-13)
