import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from validation.plain_r import in_r


def test_uniforms_are_those_of_set_seed():
    assert cx.RStream(42).runif(2).tolist() == [0.9148060434963554, 0.9370754132978618]
    assert cx.RStream(0).runif(1).tolist() == [0.8966972001362592]
    assert cx.RStream(-1).runif(1).tolist() == [0.48666717973537743]


@pytest.mark.live_r
@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
@pytest.mark.parametrize("seed", [1, -7, 2**31 - 1])
def test_a_run_of_samples_equals_r(kind, seed):
    calls = [(1, 3, True), (10, 10, False), (32768, 5, True), (32769, 700, False)]
    calls += [(65536, 5, True), (2**31 - 1, 1, False), (20_000_000, 20_000, False)]
    stream = cx.RStream(seed, kind)
    ours = [
        *(stream.sample(*call) + 1 for call in calls),
        stream.runif(2, 3, 3),
        stream.runif(4, -5, 10),
    ]
    samples = ", ".join(f"sample.int({n}, {k}, {str(again).upper()})" for n, k, again in calls)
    theirs = in_r(
        f"start_stream(list(seed = {seed}, kind = '{kind}'));"
        f"c({samples}, runif(2, 3, 3), runif(4, -5, 10))"
    )
    assert np.concatenate(ours).tolist() == theirs.tolist()


@given(st.integers(-(2**31) + 1, 2**31 - 1), st.integers(1, 700))
def test_a_snapshot_resumes_exactly(seed, n):
    stream = cx.RStream(seed)
    assert stream.snapshot().seed == seed
    assert sorted(stream.sample(n)) == list(range(n))
    here = stream.snapshot()
    assert here.seed is None
    assert here.resume().runif(5).tolist() == stream.runif(5).tolist()


@pytest.mark.parametrize("seed", [1.5, "42", 2**31, True])
def test_a_seed_that_r_could_not_take_is_refused(seed):
    with pytest.raises(cx.InputError, match="seed must be a whole number"):
        cx.RStream(seed)
