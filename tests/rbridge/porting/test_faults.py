"""A fault that is planted in our result must fail the stage that compares it, and none before."""

from dataclasses import replace

import numpy as np
import pytest

import rbridge
from circumflex.models.registry import METHODS
from circumflex.training.evaluation import Evaluation
from circumflex.training.model import FittedModel
from rbridge.porting.comparing import compare_with_saved

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]


def failures(result, path):
    stages = compare_with_saved(result, rbridge.read_caret(path)).stages
    return [f"{stage.name}: {stage.what}" for stage in stages if not stage.agrees]


def other_rows(fit, patch):
    kind = type(fit.evaluation.resamples)
    rows = kind.training_rows
    patch.setattr(kind, "training_rows", lambda self, i: rows(self, i)[::-1])
    return fit


def other_seed(fit, patch):
    return replace(fit, plan=replace(fit.plan, final_seed=fit.plan.final_seed + 1))


def other_grid(fit, patch):
    return replace(fit, plan=replace(fit.plan, grid=fit.plan.grid * 1.001))


def other_probabilities(fit, patch):
    fit.evaluation.predictions.probabilities[:, 0] += 1e-6
    return fit


def other_class(fit, patch):
    fit.evaluation.predictions.predicted[:, 0] += 1
    return fit


def other_results(fit, patch):
    table = Evaluation.table
    patch.setattr(Evaluation, "table", lambda self: table(self) + 1e-6)
    return fit


def scores_of_other_resamples(fit, patch):
    fit.evaluation.scores[:] = np.roll(fit.evaluation.scores, 1, axis=2)
    return fit


def other_winner(fit, patch):
    return replace(fit, winner=1 - fit.winner)


@pytest.mark.parametrize(
    ("plant", "first"),
    [
        (other_rows, "resamples"),
        (other_seed, "seeds"),
        (other_grid, "grid"),
        (other_probabilities, "predictions: held-out probabilities"),
        (other_class, "predictions: held-out predictions"),
        (other_results, "metrics: 2 rows of results"),
        (scores_of_other_resamples, "metrics: by resample"),
        (other_winner, "choice"),
    ],
)
def test_each_stage_of_train_can_fail(folder, monkeypatch, plant, first):
    path = folder / "formula_classes.rds"
    fit = rbridge.port(path, seed=1).result
    assert not failures(fit, path)
    assert failures(plant(fit, monkeypatch), path)[0].startswith(first)


def test_each_stage_of_rfe_can_fail(folder):
    path = folder / "rfe_formula.rds"
    profile = rbridge.port(path, data=folder / "births.rds").result
    state = dict(profile.model.state) | {"coefficients": profile.model.state["coefficients"] * 1.01}
    for change, first in [
        ({"importance": profile.importance * 1.001}, "importance"),
        ({"opt_size": profile.opt_size + 1}, "choice"),
        ({"opt_variables": profile.opt_variables[::-1]}, "selected features"),
        ({"model": replace(profile.model, state=state)}, "final model"),
    ]:
        assert failures(replace(profile, **change), path)[0].startswith(first)


@pytest.mark.parametrize(
    "method", sorted(set(METHODS) - {"knn", "lda2", "ranger", "treebag", "xgbTree"})
)
def test_each_methods_final_predictions_can_fail(folder, monkeypatch, method):
    path = min(folder.glob(f"{method} *.rds"))
    fit, predict = rbridge.port(path, seed=1).result, FittedModel.predict_table

    def with_one_wrong_row(self, table):
        out = predict(self, table)
        out.predicted[0, -1] += 0.01
        out.probabilities[0, -1] += 0.01
        return out

    monkeypatch.setattr(FittedModel, "predict_table", with_one_wrong_row)
    (failure,) = failures(fit, path)
    assert failure.startswith("final model: its predictions")


@pytest.mark.parametrize(
    ("method", "part", "what"),
    [
        ("glm", "coefficients", "coefficients"),
        ("glmnet", "coefficients", "coefficients"),
        ("nnet", "weights", "weights"),
        ("rf", "gini", "importance"),
        ("knn", "x", "preprocessed rows"),
    ],
)
def test_the_final_parameters_can_fail(folder, method, part, what):
    path = folder / f"{method} two.rds"
    fit = rbridge.port(path, seed=1).result
    fit.model.state[part][...] *= 1.001
    assert failures(fit, path)[-1].startswith(f"final model: its {what}")


@pytest.mark.parametrize(
    ("name", "tolerance"), [("glm two", 1e-8), ("glm numbers", 1e-8), ("separated", 1e-4)]
)
def test_only_a_separated_glm_gets_the_wider_tolerance(folder, name, tolerance):
    stages = rbridge.port(folder / f"{name}.rds", seed=1).report.stages
    assert max(stage.tolerance for stage in stages) == tolerance


@pytest.mark.parametrize("resample", [0, -1])
def test_the_first_and_the_last_resample_are_compared(folder, resample):
    path = folder / "formula_classes.rds"
    fit = rbridge.port(path, seed=1).result
    place = fit.evaluation.resamples.held_out.sizes.cumsum()[resample] - 1
    fit.evaluation.scores[:, :, resample] += 1e-6
    fit.evaluation.predictions.probabilities[:, place] += 1e-6
    found = " ".join(failures(fit, path))
    assert ("held-out probabilities" in found, "by resample" in found) == (True, True)


def test_the_choice_is_shown_but_confirms_nothing(folder):
    stages = rbridge.port(folder / "formula_classes.rds", seed=1).report.stages
    (choice,) = (stage for stage in stages if stage.name == "choice")
    assert (bool(choice.ours), choice.confirms) == (True, False)
    assert "final model" in {stage.name for stage in stages}


@pytest.mark.parametrize(
    ("name", "parameters", "confirms"),
    [
        ("glm two", "coefficients", True),
        ("through_zero", "coefficients", True),
        ("with_a_factor", "coefficients", True),
        ("rf two", "importance", True),
        ("knn two", "preprocessed rows", False),
    ],
)
def test_parameters_are_compared_and_predictions_wherever_they_are_stored(
    folder, name, parameters, confirms
):
    report = rbridge.port(folder / f"{name}.rds", seed=1).report
    stage = report.stages[-1]
    assert (stage.agrees, stage.what, stage.confirms) == (True, f"its {parameters}", confirms)
    assert any("predictions are not compared" in note for note in report.notes) is not confirms


def test_a_coefficient_of_the_wrong_sign_fails(folder):
    path = folder / "glm two.rds"
    fit = rbridge.port(path, seed=1).result
    fit.model.state["coefficients"][...] *= -1
    assert failures(fit, path)[-1].startswith("final model: its coefficients")
