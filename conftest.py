"""What the examples in docstrings need."""

import subprocess
import sys

import pytest

from rbridge import environment

READ_A_SAVED_FIT = {"port", "Ported", "read_caret", "SavedCaret"}
ASK_R = {"check", "status", "Report", *READ_A_SAVED_FIT}
SAVE_A_FIT = """
suppressMessages(library(caret))
set.seed(1)
fit <- train(Species ~ Petal.Length, iris, method = "knn", tuneGrid = data.frame(k = 5),
             trControl = trainControl("cv", 3))
saveRDS(fit, "fit.rds")
"""


def documented_name(item):
    """The name whose example this is, or None for an ordinary test."""
    return item.name.rpartition(".")[2] if isinstance(item, pytest.DoctestItem) else None


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name.startswith("rbridge.") and documented_name(item) in ASK_R:
            item.add_marker("live_r")


@pytest.fixture(scope="session")
def folder_with_saved_fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    rscript = environment.prefix() / "bin" / "Rscript"
    subprocess.run([rscript, "-e", SAVE_A_FIT], cwd=folder, check=True)
    return folder


@pytest.fixture(autouse=True)
def surroundings_of_an_example(request):
    name = documented_name(request.node)
    if name in READ_A_SAVED_FIT:
        folder = request.getfixturevalue("folder_with_saved_fit")
        request.getfixturevalue("monkeypatch").chdir(folder)
    yield
    if name and "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
