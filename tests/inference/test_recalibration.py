"""Risks from held-out probabilities, alone and in the models that studies save."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import circumflex as cx
from circumflex.inference.recalibration import LEAST_SLOPE, fit_recalibration


def test_a_known_distortion_is_undone():
    random = np.random.default_rng(0)
    risks = expit(random.normal(-2.5, 1.5, 20_000))
    fitted = fit_recalibration(expit(2 * logit(risks) + 3)[None], random.random(20_000) < risks)
    assert (fitted.intercept, fitted.slope) == pytest.approx((-1.5, 0.5), abs=0.05)


IS_EVENT = np.arange(40) < 10
HARD = {
    "separated": np.where(IS_EVENT, 0.6, 0.4),
    "barely separated": np.where(IS_EVENT, 0.5 + 1e-9, 0.5),
    "certain and right": IS_EVENT * 1.0,
    "certain and often wrong": (IS_EVENT ^ (np.arange(40) % 5 == 0)) * 1.0,
    "reversed": np.linspace(0, 1, 40),
    "constant": np.ones(40),
    "with failed fits": np.where(np.arange(40) % 4, np.linspace(1, 0, 40), np.nan),
}


@pytest.mark.parametrize("kind", HARD)
def test_risks_rise_stay_short_of_certainty_and_average_the_prevalence(kind):
    fitted = fit_recalibration(HARD[kind][None], IS_EVENT)
    risks = fitted.risks(HARD[kind][~np.isnan(HARD[kind])])
    assert (risks.mean(), fitted.threshold) == pytest.approx((0.25, 0.25))
    assert 0 < risks.min() <= risks.max() < 0.99
    assert fitted.slope >= LEAST_SLOPE
    assert ("of no use" in fitted.describe(1)) == (kind in ("reversed", "constant"))


def cohort(seed, n_rows, n_columns=3, effect=1.2, n_events=None):
    is_event = np.arange(n_rows) < (n_events or n_rows // 10)
    x = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    x[:, :2] += effect * is_event[:, None]
    return pd.DataFrame(x).add_prefix("x").assign(y=np.where(is_event, "yes", "no"))


@pytest.mark.parametrize("classifier", ["glm", "naive_bayes", "rpart", "svmRadial"])
def test_a_pereira_model_gives_new_subjects_the_cohorts_prevalence(tmp_path, classifier):
    options = {"classifiers": [classifier], "rankers": ["MIM"], "repeats": 2, "outer_folds": 0}
    study = cx.pereira(cohort(0, 300), "y", "yes", seed=1, **options)
    study.windows["all"].selection.save(tmp_path / "model.cxm")
    model, new = cx.load(tmp_path / "model.cxm"), cohort(1, 3000)
    risks = model.predict_proba(new)["yes"]
    assert risks.mean() == pytest.approx(0.1, abs=0.025)
    assert ((model.predict(new) == "yes") == (risks >= 0.1)).all()
    assert "at a risk of 0.1 or more" in " ".join(str(model).split())


def test_folds_on_the_other_side_of_the_limit_for_smote_do_as_the_final_model():
    table = cohort(0, 201, effect=0.3, n_events=60)  # 70.1% are not events; in most folds, 70.2%.
    options = {"classifiers": ["glm"], "rankers": ["MIM"], "repeats": 2, "smote_above": 0.7016}
    result = cx.ensemble_select(table.drop(columns="y"), table.y, event="yes", seed=1, **options)
    assert result.predict_proba(table)["yes"].mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("selection", ["EN", "RFE"])
def test_a_grassi_model_is_not_flattered_by_its_selection(selection):
    """On noise, the selected variables look good on the pairs, and are of no use."""
    options = {
        "learners": ["EN", "LR"],
        "selections": [selection],
        "candidates": 10,
        "max_pairs": 60,
    }
    options |= {
        "rfe_runs": 1,
        "rfe_trees": 30,
        "rfe_folds": 2,
        "rfe_sizes": [3, 6],
        "outer_folds": 0,
    }
    honest, flattered = [], []
    for seed in range(4):
        study = cx.grassi(cohort(seed, 60, 25, 0, 20), "y", "yes", seed=seed, **options)
        best = study.search.best
        if best.entry.features == selection:
            honest.append(study.recalibration.slope)
            on_pairs = fit_recalibration(best.fit.probabilities[None], best.fit.outcome.is_event)
            flattered.append(on_pairs.slope)
    assert honest
    assert np.mean(honest) < np.mean(flattered) / 2
