import matplotlib
import pytest
from matplotlib import pyplot

import circumflex as cx
from circumflex.report.page import as_bytes
from tests.support import simulated

matplotlib.use("agg")
FOLDS = cx.TrainControl("cv", 3, search="random")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    ("method", "label"), [("glm", "ROC"), ("knn", "k"), ("svmRadial", "C"), ("glmnet", "lambda")]
)
def test_a_fit_plots_what_was_tuned(method, label):
    figure = cx.train(
        *simulated(0), method, metric="ROC", control=FOLDS, tune_length=8, seed=1
    ).plot()
    assert figure.axes[0].get_xlabel() == label
    assert as_bytes(figure, "png").startswith(b"\x89PNG")


def test_rfe_and_roc_plot_their_own_numbers():
    x, y = simulated(0)
    profile = cx.rfe(x, y, [1, 2], functions="lr", seed=1)
    curve = cx.roc(y.map({0: "a", 1: r"$\oops$"}), x.x0, event=r"$\oops$")
    assert (
        profile.plot().axes[0].lines[0].get_ydata().tolist() == profile.results["Accuracy"].tolist()
    )
    assert curve.plot().axes[0].lines[0].get_ydata().tolist() == curve.sensitivities.tolist()
    assert rb"$\oops$" in as_bytes(curve.plot(), "svg")
