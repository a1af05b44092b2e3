"""What the report of the Grassi 2018 study shows, and its methods paragraph."""

from typing import Any

from matplotlib.figure import Figure

from circumflex.drawing import curves, studies
from circumflex.drawing.style import drawn
from circumflex.inference.calibration import plot_data
from circumflex.protocols.grassi import risks
from circumflex.protocols.grassi.study import GrassiResult
from circumflex.report.wording import (
    joined,
    opening_sentence,
    recalibration_sentences,
    software_sentence,
)

LEARNERS = {
    "EN": "an elastic net (EN, glmnet)",
    "EN-poly": "an elastic net on raw cubics of the standardised continuous variables (EN-poly)",
    "SVM": "a radial support vector machine (SVM, svmRadial)",
    "GP": "a radial Gaussian process (GP, gaussprRadial)",
    "kNN": "k-nearest neighbours (kNN)",
    "LR": "logistic regression (LR, glm)",
}


def draw(study: GrassiResult) -> dict[str, Figure]:
    measure = f"AUC on {study.search.n_pairs:,} pairs, with its 95% {study.interval_name} interval"
    features = study.with_limits(study.table4)
    has_domains = bool(study.settings.domains)
    figures = {
        "figure1": drawn(studies.models, *study.figure1()),
        "figure2": drawn(studies.single_features, features, has_domains, measure),
    }
    named = {"Nested, folds pooled": study.nested, "Best model, tournament": study.tournament}
    points = {name: source.curve.points for name, source in named.items() if source is not None}
    if points:
        figures["roc"] = drawn(curves.roc_curves, points)
    if study.calibrations:
        figures["calibration"] = drawn(curves.calibration, *plot_data(study.calibrations))
    return figures


def context(study: GrassiResult) -> dict[str, Any]:
    return {name: table.to_dict("records") for name, table in study.tables.items()} | {
        "interval_name": study.interval_name,
        "most_variables": studies.MOST_VARIABLES,
        "subjects_left_out": study.cohort.excluded("subject")["reason"].value_counts().to_dict(),
        "variables_left_out": study.cohort.excluded("variable").to_dict("records"),
    }


def methods(study: GrassiResult) -> str:
    parts = (
        _cohort(study),
        _selection(study),
        _models(study),
        _inference(study),
        _honesty(study),
        _risks(study),
        _software(study),
    )
    return " ".join(sentence for part in parts for sentence in part)


def _cohort(study: GrassiResult) -> list[str]:
    cohort = study.cohort
    data = study.cohort.data
    return [
        opening_sentence("Grassi"),
        f"Variables with more than {100 * study.settings.max_missing:g}% missing in either class "
        f"were dropped and complete cases kept, which left {data.n_rows:,} of "
        f"{cohort.candidates.n_rows:,} subjects ({data.outcome.is_event.sum():,} with the event "
        f"\u201c{study.event}\u201d) and {len(data.predictors.columns):,} variables.",
        "Continuous variables were standardised, and models were given treatment dummies for "
        "factors.",
    ]


def _selection(study: GrassiResult) -> list[str]:
    settings = study.settings
    selected = study.search.selected
    sentences = []
    if "RFE" in selected:
        sizes = joined([str(size) for size in settings.rfe_sizes]) or f"1 to {len(selected['all'])}"
        sentences.append(
            f"Recursive feature elimination (RFE) was run {settings.rfe_runs:,} times with random "
            f"forests of {settings.rfe_trees:,} trees, whole factors, subset sizes {sizes} and "
            f"accuracy under {settings.rfe_folds}-fold cross-validation; more than half of the "
            f"runs selected {len(selected['RFE'])} of the variables."
        )
    if "EN" in selected:
        sentences.append(
            f"The tuned elastic net selected {len(selected['EN'])}, a factor counting if any of "
            "its dummies had a non-zero coefficient."
        )
    return sentences


def _models(study: GrassiResult) -> list[str]:
    search = study.search
    learners = [
        LEARNERS[name] for name in dict.fromkeys(model.entry.learner for model in search.models)
    ]
    pairs = f"{search.n_pairs:,} pairs"
    if search.is_sampled:
        pairs = f"a sample of {pairs}"
    return [
        f"In all, {len(search.models)} models were built from {joined(learners)}.",
        f"Each was tuned over up to {study.settings.candidates:,} random candidates by "
        f"leave-pair-out cross-validation of {pairs} of "
        "an event and a non-event, a tie counting one half; no AUC was flipped.",
        *study.notes,
    ]


def _inference(study: GrassiResult) -> list[str]:
    if study.search.is_sampled:
        intervals = (
            "approximate score intervals, and models were compared by paired z tests; both take "
            "twice the variance that all pairs would have, and add that of sampling the pairs. A "
            "subgroup has only those sampled pairs that lie within it."
        )
    else:
        intervals = (
            f"BCa intervals from {study.settings.n_boot:,} stratified bootstrap resamples of the "
            "subjects, without refitting, and models were compared by paired bootstrap t-tests on "
            f"{study.cohort.data.n_rows - 1:,} degrees of freedom."
        )
    return [
        f"The figures labelled \u201cas published\u201d have {intervals}",
        "Operating points pool all held-out scores and take the smallest sensitivity at or above "
        "each target.",
        "Single variables were scored by logistic regression under leave-pair-out.",
    ]


def _honesty(study: GrassiResult) -> list[str]:
    sentences = [
        "Those figures are optimistic, since selection and tuning used the subjects then scored."
    ]
    if study.nested is not None:
        sentences += [
            f"The primary estimate therefore redid {joined(study.search.steps)} inside each of "
            f"{len(study.nested.folds)} stratified outer folds, with "
            f"{study.nested.limits.describe()}, and averaged the folds\u2019 AUCs; its interval is "
            "an approximate score interval with tripled variance.",
            "Within a fold, all models were scored on the same pairs.",
            "Brier scores, Platt and isotonic calibration (themselves cross-validated over 5 "
            "folds) and decision curves use the outer folds\u2019 held-out probabilities.",
        ]
    if study.bias_corrected is not None:
        sentences.append(
            f"Bootstrap bias correction of the winner (Tsamardinos et al., 2018) used "
            f"{len(study.bias_corrected.replicates):,} resamples."
        )
    if study.tournament is not None:
        sentences.append(
            "The best model\u2019s ROC curve is from tournament leave-pair-out (Montoya Perez et "
            "al., 2019)."
        )
    if study.permutation is not None:
        sentences.append(
            f"The permutation test redid the search for {len(study.permutation.permuted):,} "
            f"shuffles of the labels, with {study.permutation.limits.describe()}."
        )
    return sentences


def _risks(study: GrassiResult) -> list[str]:
    n_runs = min(study.settings.rfe_runs, risks.MOST_RFE_RUNS)
    redone = {
        "all": "its scaling",
        "EN": "its scaling and the elastic net\u2019s selection",
        "RFE": f"its scaling and its selection (RFE runs: {n_runs})",
    }[study.search.best.entry.features]
    return recalibration_sentences(
        f"{risks.FOLDS}-fold cross-validation, which kept its tuning values and redid {redone}"
    )


def _software(study: GrassiResult) -> list[str]:
    return [
        f"The seeds of all runs and models were drawn first, from {study.start}.",
        software_sentence(study.settings.as_in),
        *study.departures,
    ]
