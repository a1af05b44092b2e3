"""What the report of the Pereira 2018 study shows, and its methods paragraph."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from circumflex.data.labels import label_text
from circumflex.drawing import studies
from circumflex.drawing.style import drawn
from circumflex.protocols.pereira.study import PereiraResult
from circumflex.report.wording import (
    joined,
    opening_sentence,
    recalibration_sentences,
    software_sentence,
)
from circumflex.selection.rankers.registry import read_rankers

_AGGREGATES = {"mean": "mean", "median": "median", "max": "worst", "weighted": "weighted mean"}
_COMBINED = {
    "min": "the smaller of sensitivity and specificity",
    "mean": "the mean of sensitivity and specificity",
}


def draw(study: PereiraResult) -> dict[str, Figure]:
    return {
        f"figure3_{name}": drawn(studies.trade_off, *window.selection.trade_off())
        for name, window in study.windows.items()
    }


def context(study: PereiraResult) -> dict[str, Any]:
    chosen = {
        name: pd.Series(range(1, len(w.selection.features) + 1), w.selection.features)
        for name, w in study.windows.items()
    }
    positions = pd.DataFrame(chosen)
    positions = positions.loc[positions.mean(axis=1).sort_values(kind="stable").index]
    is_common = positions.notna().all(axis=1)
    return {
        "rows": {
            name: {key: table.to_dict("records") for key, table in window.tables.items()}
            for name, window in study.windows.items()
        },
        "top_features": {
            "Selected in every window": positions[is_common].T.to_dict("list"),
            "Selected in some windows": positions[~is_common].T.to_dict("list"),
        },
    }


def methods(study: PereiraResult) -> str:
    parts = _labels(study), _ranking(study), _classifiers(study), _choice(study), _honesty(study)
    return " ".join(sentence for part in parts for sentence in part)


def _labels(study: PereiraResult) -> list[str]:
    visits = study.settings.visits
    sentences = [opening_sentence("Pereira")]
    if visits is not None:
        slack = f", with a tolerance of {visits.tolerance:g}" if visits.tolerance else ""
        if visits.onset is None:
            rule = (
                "a visit within the window showed dementia, and stable if a visit at or after its "
                "end did not"
            )
        else:
            rule = (
                "the onset of dementia lay within the window, and stable if it lay after the "
                "window or, without dementia, there was a stable visit at or after its end"
            )
        sentences.append(
            f"For windows of {joined(list(study.windows))} from each first visit{slack}, a subject "
            f"was a converter if {rule}; all others were left out. Predictors came from the first "
            "visit."
        )
        if visits.stable:
            diagnoses = " or ".join(f"\u201c{label_text(each)}\u201d" for each in visits.stable)
            sentences.append(f"Only {diagnoses} counted as stable, or was eligible at baseline.")
    return sentences


def _ranking(study: PereiraResult) -> list[str]:
    settings = study.settings
    scaling = (
        "Features were ranked on their raw values, as in the paper, so their units affect their "
        "ranks."
        if settings.raw
        else "So that units do not affect ranks, ReliefF used range-scaled values, the "
        "information and chi-squared rankers up to five quantile bins, "
        "and the linear ones standardised values."
    )
    weights = ""
    if settings.weights:
        weights = f" (weights {joined([f'{w:g}' for w in settings.ranker_weights])})"
    return [
        f"Features with more than {100 * settings.max_missing:g}% missing were dropped.",
        f"In each training fold of {settings.repeats} \u00d7 {settings.folds}-fold stratified "
        "cross-validation, missing values were replaced by the mean or mode, and features were "
        f"ranked by their {_AGGREGATES[settings.aggregate]} position under "
        f"{joined(list(read_rankers(settings.rankers)))}{weights}.",
        scaling,
        f"After ranking, where one class exceeded {100 * settings.smote_above:g}% of a training "
        "fold, SMOTE with five neighbours filled the other to balance.",
    ]


def _classifiers(study: PereiraResult) -> list[str]:
    settings = study.settings

    def described(name: str) -> str:
        values = [
            f"{key} = {label_text(value)}" for key, value in settings.parameters_of(name).items()
        ]
        return f"{name} ({', '.join(values)})" if values else name

    sizes = (
        joined([str(size) for size in settings.sizes])
        or "1 to one less than the number of features"
    )
    return [
        f"The classifiers {joined([described(name) for name in settings.classifiers])} were "
        f"fitted, untuned, to the top k features, for k = {sizes}."
    ]


def _choice(study: PereiraResult) -> list[str]:
    settings = study.settings
    rule = (
        "the highest RPT"
        if settings.choose == "rpt"
        else "the highest RPT at the mean of the classifiers\u2019 best sizes"
    )
    return [
        f"Performance was {settings.alpha:g} \u00d7 AUC + {settings.gamma:g} \u00d7 "
        f"{_COMBINED.get(settings.f, settings.f)}, each averaged over folds first.",
        "Stability was Kuncheva\u2019s index, computed within each repeat and then averaged; its "
        "baseline shuffles the labels once per repeat.",
        f"The robustness-performance trade-off (RPT) used beta = {settings.beta:g}; the size and "
        f"classifier with {rule} were chosen, with the top features by mean rank over all folds.",
        "Friedman and Wilcoxon tests (normal form without continuity correction; Bonferroni) take "
        "the repeats as units, and only replicate the paper.",
    ]


def _honesty(study: PereiraResult) -> list[str]:
    nested = next(iter(study.windows.values())).nested
    sentences = [
        "Those AUCs are optimistic, since the choices were made on the folds that score them."
    ]
    if nested is not None:
        sentences.append(
            f"The primary estimate therefore redid {joined(nested.source.steps)} inside each of "
            f"{len(nested.folds)} stratified outer folds, with {nested.limits.describe()}, and "
            "averaged the folds\u2019 AUCs; its interval is an approximate score interval with "
            "tripled variance."
        )
    sentences += recalibration_sentences(
        "as many new folds, which kept its classifier and size and redid imputation, ranking and "
        "SMOTE"
    )
    return [*sentences, f"All seeds were drawn from {study.start}.", software_sentence()]
