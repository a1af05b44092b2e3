import pytest
from hypothesis import settings

import circumflex as cx
from tests.support import frame_from_r

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")

FROM_R = {"sonar", "asah", "iris"}


def pytest_collection_modifyitems(items):
    for item in items:
        if FROM_R & set(item.fixturenames):
            item.add_marker("live_r")


@pytest.fixture(scope="session")
def ad():
    return cx.ad_data()


@pytest.fixture(scope="session")
def x6(ad):
    return ad[["tau", "Ab_42", "p_tau", "age", "MMP10", "VEGF"]], ad["Class"]


@pytest.fixture(scope="session")
def sonar():
    return frame_from_r("{ data(Sonar, package = 'mlbench'); Sonar }")


@pytest.fixture(scope="session")
def asah():
    return frame_from_r("pROC::aSAH").astype({"wfns": float})


@pytest.fixture(scope="session")
def iris():
    return frame_from_r("iris")
