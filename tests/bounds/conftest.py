"""These tests run all kernels with their indices checked, which is what `make bounds` turns on."""

import numba
import pytest


@pytest.fixture(autouse=True)
def _needs_bounds_checks():
    if not numba.config.BOUNDSCHECK:
        pytest.skip("needs NUMBA_BOUNDSCHECK=1")
