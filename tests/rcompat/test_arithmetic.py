import numpy as np
import pytest
from numba import njit

from circumflex.rcompat import summaries
from circumflex.rcompat.collation import collated
from circumflex.rcompat.sorting import STACK_SIZE, quicksort
from validation.plain_r import in_r

pytestmark = pytest.mark.live_r


@njit
def quick_order(values):
    order = np.empty(len(values), np.int64)
    quicksort(values.copy(), order, np.empty(STACK_SIZE, np.int64))
    return order


def test_quicksort_leaves_ties_in_r_order():
    rng = np.random.default_rng(0)
    vectors = [rng.integers(0, 4, n).astype(float) for n in [*range(1, 40), 111, 500, 3000]]
    theirs = in_r(
        "lapply(input$v, function(v) sort.int(v, method = 'quick', index.return = TRUE)$ix)",
        v=vectors,
    )
    for vector, order in zip(vectors, theirs, strict=True):
        assert (quick_order(vector) + 1).tolist() == order.tolist()


def test_means_deviations_and_quantiles_equal_r_to_the_last_bit():
    rows = np.random.default_rng(1).integers(0, 14, (200, 10)) / 13
    theirs = in_r(
        "t(apply(input$m, 1, function(v) c(mean(v), sd(v), quantile(v, c(.1, .9)))))", m=rows
    )
    ours = [
        [
            summaries.exact_mean(v),
            summaries.standard_deviation(v),
            *summaries.quantiles(v, [0.1, 0.9]),
        ]
        for v in rows
    ]
    assert ours == theirs.tolist()


def test_text_sorts_as_in_r():
    rng = np.random.default_rng(2)
    letters = list("aAbBeEzZ019 _-.,()[]/+<%'éÉèâäñøßçβ")
    words = sorted({"".join(rng.choice(letters, rng.integers(1, 5))) for _ in range(1500)})
    assert collated(words) == in_r("sort(input$words)", words=np.array(words))
