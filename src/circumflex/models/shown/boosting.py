"""Boosted trees: their size, and each column's share of the gain."""

import pandas as pd

from circumflex.models.contract import Described
from circumflex.models.final import FinalModel
from circumflex.rcompat.formatting import number_table

_XGB_PARAMS = ("max_depth", "eta", "gamma", "colsample_bytree", "min_child_weight", "subsample")
_GBM_LOSSES = {"regression": "gaussian", "two-class": "bernoulli", "multi-class": "multinomial"}


def gbm(model: Described) -> FinalModel:
    gains = pd.Series(model.state["gains"], [column.name for column in model.columns])
    influence = (100 * gains / gains.sum()).sort_values(ascending=False, kind="stable")
    distribution = _GBM_LOSSES[model.outcome.task]
    n_trees = len(model.state["left"]) // len(model.state["start"])
    text = (
        f"A gradient boosted model with {distribution} loss function.\n"
        f"{n_trees} iterations were performed.\n"
        f"There were {len(gains)} predictors of which {(gains > 0).sum()} had non-zero influence."
    )
    parts = {
        "distribution": distribution,
        "n_trees": n_trees,
        "interaction_depth": model.state["left"].shape[1] // 2,
        "initF": float(model.state["start"][0]),
        "var_names": gains.index.tolist(),
        "rel_inf": influence,
    }
    return FinalModel(text, parts, number_table(influence.to_frame("rel.inf")))


def xgb_tree(model: Described) -> FinalModel:
    state = model.state
    names = [column.name for column in model.columns]
    totals = pd.DataFrame(
        {"Gain": state["gains"], "Cover": state["covers"], "Frequency": state["uses"]}, names
    )
    importance = (totals / totals.sum())[state["uses"] > 0]
    importance = importance.sort_values("Gain", ascending=False, kind="stable")
    params = {name: state[name].item() for name in _XGB_PARAMS}
    n_rounds = state["nrounds"].item()
    settings = ", ".join(f"{name} = {value:g}" for name, value in params.items())
    text = (
        f"##### xgb.Booster\nparams: {settings}\n"
        f"# of features: {len(names)}\n# of rounds:  {n_rounds}"
    )
    parts = {
        "params": params,
        "niter": n_rounds,
        "nfeatures": len(names),
        "feature_names": names,
        "importance": importance,
        "raw": state["booster"].tobytes(),
    }
    return FinalModel(text, parts, f"{text}\n\n{number_table(importance)}")
