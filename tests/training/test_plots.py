"""The plots of resamples, of predictors and of lift show the numbers that they should."""

import numpy as np
import pytest
from matplotlib import pyplot

import circumflex as cx
from tests.support import assert_close, simulated
from validation.plain_r import in_r

X, NUMBERS = simulated(2, 60, 3)
Y = NUMBERS.map({0: "no", 1: "yes"})


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


def compared(seeds, number=5):
    control = cx.TrainControl("cv", number)
    fits = zip(("glm", "lda", "qda"), seeds, strict=True)
    return cx.resamples({m: cx.train(X, Y, m, control=control, seed=seed) for m, seed in fits})


@pytest.mark.live_r
def test_fits_on_different_folds_are_summarised_and_drawn_as_in_r():
    theirs = in_r(
        """local({
          fits <- Map(function(method, seed) {
            set.seed(seed)
            train(input$x, factor(input$y), method, trControl = trainControl("cv", 5))
          }, c("glm", "lda", "qda"), 1:3)
          both <- resamples(fits)
          kappa <- both$values[["glm~Kappa"]]
          dots <- dotplot(both, metric = "Kappa")$panel.args[[1]]
          list(summary = c(t(do.call(rbind, summary(both)$statistics))), kappa = kappa,
               dots = sort(dots$x[dots$y == "glm"]), width = bw.nrd0(kappa))
        })""",
        x=X,
        y=Y,
    )
    apart = compared([1, 2, 3])
    assert_close(apart.summary().iloc[:, 2:].to_numpy().ravel(), theirs["summary"])
    assert "different resamples" in str(apart)
    with pytest.raises(cx.InputError, match="different resamples"):
        apart.diff()
    dots = apart.plot("Kappa", "dot").axes[0]
    lower, upper = dots.collections[0].get_segments()[0][:, 0]
    assert_close([lower, dots.lines[0].get_xdata()[0], upper], theirs["dots"])
    across, heights = apart.plot("Kappa", "density").axes[0].lines[0].get_data()
    width = theirs["width"][0]
    bumps = np.exp(-0.5 * ((across[:, None] - theirs["kappa"]) / width) ** 2)
    assert_close(heights, bumps.mean(axis=1) / width / np.sqrt(2 * np.pi))
    with pytest.warns(cx.CircumflexWarning, match="by name alone"):
        points = apart.plot("Kappa", "scatter").axes[0].lines[0]
    assert_close(points.get_xdata(), theirs["kappa"])


def test_fits_with_other_numbers_of_resamples_lack_no_values():
    fits = [cx.train(X, Y, "glm", control=cx.TrainControl("cv", k), seed=1) for k in (3, 10)]
    summary = cx.resamples(fits).summary().query("metric == 'Accuracy'")
    assert summary["NA's"].tolist() == [0, 0]
    assert_close(summary["Mean"], [fit.estimate for fit in fits])


def test_the_matrix_and_the_parallel_plot_have_a_point_per_resample():
    paired = compared([1, 1, 1])
    values = paired.by_metric["Accuracy"]
    across, up = paired.plot(kind="matrix").axes[2].lines[0].get_data()
    assert (across.tolist(), up.tolist()) == (values["qda"].tolist(), values["glm"].tolist())
    lines = paired.plot(kind="parallel", models=["qda", "glm"]).axes[0].lines
    assert_close([line.get_ydata() for line in lines], values[["qda", "glm"]])
    with pytest.raises(cx.InputError, match="one metric, and two models"):
        paired.plot(kind="scatter", models=["glm"])


@pytest.mark.parametrize(
    ("kind", "n_panels"), [(None, 3), ("box", 3), ("density", 3), ("pairs", 9), ("ellipse", 9)]
)
def test_feature_plot_has_a_panel_for_each_predictor_or_pair(kind, n_panels):
    figure = cx.feature_plot(X.assign(x1=X.x1.mask(X.x0 > 1), x2=1.0), Y, kind)
    figure.canvas.draw()
    assert len(figure.axes) == n_panels


def test_feature_plot_shows_each_class_its_own_rows():
    strips = cx.feature_plot(X, Y).axes[0]
    assert [label.get_text() for label in strips.get_xticklabels()] == ["no", "yes"]
    assert strips.lines[1].get_ydata().tolist() == X.x0[Y == "yes"].tolist()
    points = cx.feature_plot(X[["x1"]], X.x0).axes[0].lines[0]
    assert_close(points.get_xydata(), X[["x1", "x0"]])
    with pytest.raises(cx.InputError, match="for a regression outcome"):
        cx.feature_plot(X[["x1"]], X.x0, "box")
    with pytest.raises(cx.InputError, match="hold categories"):
        cx.feature_plot(X.assign(site=Y), NUMBERS)


def test_the_gain_curve_runs_through_the_table():
    curves = cx.lift("y ~ p", {"y": [1, 0, 1, 0], "p": [0.9, 0.6, 0.4, 0.2]})
    points = curves.plot().axes[0].lines[0].get_xydata().tolist()
    assert points[2:6] == [[25, 50], [50, 50], [75, 100], [100, 100]]
