"""Risks from the best model, recalibrated on subjects that its selection did not see."""

from dataclasses import replace

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.errors import FitError, UndefinedError
from circumflex.inference.recalibration import fit_recalibration
from circumflex.preprocess.features import Features
from circumflex.protocols.grassi.search import (
    Model,
    Search,
    features_for,
    select_by_rfe,
    selected_by_net,
)
from circumflex.protocols.grassi.settings import Entry
from circumflex.rcompat.stream import RStream
from circumflex.resampling.control import Resampling
from circumflex.running.runner import Runner
from circumflex.training.call import TrainControl
from circumflex.training.model import FittedModel
from circumflex.training.planning import draw_seeds
from circumflex.training.tuning import run_train

FOLDS = 5
MOST_RFE_RUNS = 3


def recalibrated_best(search: Search, stream: RStream, runner: Runner) -> FittedModel:
    """Cross-validate the best model, with its scaling and its selection redone in each fold.

    Its tuning values stay, since they set the scale of its probabilities. A fold that is left
    without a model predicts the share of events.
    """
    data = search.data
    is_event = search.data.outcome.is_event
    resamples = Resampling("cv", FOLDS).split(data, stream)
    seeds = draw_seeds(stream, FOLDS)
    probabilities = np.full(data.n_rows, is_event.mean())
    for fold, own in enumerate(runner.split([1] * FOLDS)):
        training = data.take(resamples.training_rows(fold))
        rows = resamples.held_out[fold]
        try:
            model = _redo_best(
                search, training, stream.reseeded(seeds[fold]), replace(own, share=0)
            )
        except (FitError, UndefinedError):
            continue
        finally:
            own.finish("recalibration")
        predictions = model.final.predict_table(data.predictors.take(rows))
        probabilities[rows] = predictions.probabilities[0, :, 0]
    recalibration = fit_recalibration(probabilities[None], is_event)
    return replace(search.best.final, recalibration=recalibration)


def _redo_best(search: Search, training: Dataset, stream: RStream, runner: Runner) -> Model:
    features = Features.learn(training.predictors)
    best = search.best
    names = features.names
    if best.entry.features == "RFE":
        seeds = draw_seeds(stream, min(search.settings.rfe_runs, MOST_RFE_RUNS))
        streams = [stream.reseeded(seed) for seed in seeds]
        names = select_by_rfe(search.settings, training, features, streams, runner).selected
    elif best.entry.features == "EN":
        net = next(model for model in search.models if model.entry == Entry("EN", "all"))
        names = selected_by_net(_refit(net, features, training, stream, runner), training)
    return _refit(best, features_for(best.entry, features, names), training, stream, runner)


def _refit(
    model: Model, features: Features, training: Dataset, stream: RStream, runner: Runner
) -> Model:
    fit = model.fit
    names = [parameter.name for parameter in fit.call.learner.method.parameters]
    tuned = pd.DataFrame(fit.plan.grid[[fit.winner]], columns=names)
    call = replace(fit.call, control=TrainControl("none", class_probs=True), tune_grid=tuned)
    design, _ = features.design(training.predictors)
    refit = run_train(call, Dataset(design, training.outcome), stream, runner)
    return Model(model.entry, features, refit)
