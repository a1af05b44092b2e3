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


def bar_or_dot_values(axes):
    drawn = [value for line in axes.lines for value in line.get_xdata()]
    drawn += [bar.get_width() for bar in axes.patches]
    return drawn + [x for dots in axes.collections for x, _ in dots.get_offsets()]


def test_the_tools_that_read_fits_plot_their_own_numbers():
    x, y = simulated(0)
    fits = {name: cx.train(x, y, name, control=FOLDS, seed=1) for name in ("glm", "lda", "knn")}
    importance, compared = cx.var_imp(fits["glm"]), cx.resamples(fits)
    assert set(importance.importance["Overall"]) <= set(
        bar_or_dot_values(importance.plot().axes[0])
    )
    assert {tick.get_text() for tick in compared.plot().axes[0].get_yticklabels()} == set(fits)
    assert len(compared.diff().plot().axes[0].get_yticklabels()) == 3
    cells = cx.confusion_matrix([0, 0, 0, 0, 0, 1, 1], [0, 1, 0, 1, 0, 1, 1]).plot().axes[0].texts
    assert sorted(cell.get_text() for cell in cells) == ["0", "2", "2", "3"]
