"""The ensemble against each of its rankers alone, and against no selection."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.inference.rank_tests import friedman, signed_rank
from circumflex.running.runner import Runner
from circumflex.selection.ensemble import scoring
from circumflex.selection.ensemble.folds import ENSEMBLE
from circumflex.selection.ensemble.select import EnsembleResult
from circumflex.selection.rankers.registry import RANKERS
from circumflex.selection.stability import agreement
from circumflex.training.evaluation import Evaluation

NO_SELECTION = "All features"
FIGURES = [
    "k",
    "auc",
    "auc_sd",
    "sensitivity",
    "sensitivity_sd",
    "specificity",
    "specificity_sd",
    "stability",
    "stability_sd",
    "performance",
]


@dataclass(frozen=True, eq=False)
class Comparison:
    stabilities: pd.DataFrame
    """Table 3."""
    by_beta: pd.DataFrame
    """Tables 4 and 5."""
    by_selection: pd.DataFrame
    """Tables 6 and 7."""
    blocks: dict[str, pd.DataFrame]
    """By family of tests, the performance in each repeat. The first column is the reference."""
    tests: pd.DataFrame


def compare(result: EnsembleResult, runner: Runner) -> Comparison:
    folds, settings, classifier = result.folds, result.settings, result.classifier
    members = [name for name in result.places if name != ENSEMBLE]
    for_others, *for_members = runner.split([1] * (len(members) + 1))
    others = {name: name for name in RANKERS if name not in members}
    places = {name: result.places[name] for name in members} | folds.rank(
        others, for_others, aggregate=False
    )
    own = result.evaluations[classifier]
    rows: dict[str, Any] = {ENSEMBLE: result.best}
    performances = {ENSEMBLE: _by_repeat(own, result, len(result.features))}
    for name, own_runner in zip(members, for_members, strict=True):
        evaluation = folds.evaluate(classifier, places[name], own_runner.within(name))
        table = scoring.size_table(evaluation, places[name], folds)
        rows[name] = table.loc[scoring.best_row(table, settings.beta)]
        performances[name] = _by_repeat(evaluation, result, int(rows[name]["k"]))
    rows[NO_SELECTION] = result.all_features.set_index("classifier").loc[classifier]
    performances[NO_SELECTION] = _by_repeat(own, result, folds.sizes[-1])
    by_selection = pd.DataFrame(
        [{"selection": name} | {key: row[key] for key in FIGURES} for name, row in rows.items()]
    )
    by_beta = _by_beta(result)
    sizes = by_beta[by_beta["classifier"] == classifier].set_index("beta")["k"]
    betas = {
        f"beta = {beta:g}": _by_repeat(own, result, sizes[beta])
        for beta in dict.fromkeys([settings.beta, *settings.betas])
    }
    blocks = {"selection": pd.DataFrame(performances), "beta": pd.DataFrame(betas)}
    blocks = {
        family: block
        for family, block in blocks.items()
        if min(block.shape) > 1 and block.notna().all(axis=None)
    }
    return Comparison(
        _stabilities(places, result),
        by_beta,
        by_selection.astype({"k": int}),
        blocks,
        _tests(blocks),
    )


def _by_repeat(evaluation: Evaluation, result: EnsembleResult, size: int) -> Floats:
    metrics = scoring.metrics_by_repeat(evaluation, result.settings)[
        :, result.folds.sizes.index(size)
    ]
    return np.asarray(result.settings.performance(*metrics)).round(12)  # Equal on paper must tie.


def _by_beta(result: EnsembleResult) -> pd.DataFrame:
    chosen = [
        scoring.best_by_classifier(result.results, beta).assign(beta=beta)
        for beta in result.settings.betas
    ]
    table = pd.concat(chosen).sort_values(
        "classifier", key=lambda names: names.map(result.settings.classifiers.index), kind="stable"
    )
    return table[["classifier", "beta", *FIGURES, "stability_permuted"]].reset_index(drop=True)


def _stabilities(places: dict[str, Ints], result: EnsembleResult) -> pd.DataFrame:
    """Each ranker with itself across folds, and with each other in one fold; over all sizes."""
    rows = []
    for first, second in combinations_with_replacement(places, 2):
        if first == second:
            by_size = scoring.stability_by_repeat(places[first], result.folds)[:-1].mean(axis=1)
        else:
            by_fold = [agreement(*pair) for pair in zip(places[first], places[second], strict=True)]
            by_size = np.mean(by_fold, axis=0)[np.array(result.folds.sizes[:-1]) - 1]
        rows.append((second, first, by_size.mean(), pd.Series(by_size).std()))
    return pd.DataFrame(rows, columns=["ranker", "against", "stability", "stability_sd"])


def _tests(blocks: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for family, block in blocks.items():
        reference, *others = block.columns
        rows.append(
            (family, "Friedman", ", ".join(block.columns), *friedman(block.to_numpy()), np.nan)
        )
        for other in others:
            test = signed_rank((block[reference] - block[other]).to_numpy())
            rows.append(
                (
                    family,
                    "Wilcoxon",
                    f"{reference} against {other}",
                    *test,
                    np.minimum(1, len(others) * test.p_value),
                )
            )
    return pd.DataFrame(
        rows, columns=["family", "test", "compared", "statistic", "p_value", "p_bonferroni"]
    )
