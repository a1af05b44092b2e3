"""The whole study: the paper's analysis, and honest estimates beside it."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.assessment.nested import Nested, run_nested
from circumflex.assessment.optimism import BiasCorrected, correct_bias
from circumflex.assessment.permutation import PermutationTest, run_permutations
from circumflex.assessment.tournament import Tournament, run_tournament
from circumflex.data.cohort import Cohort, prepare_cohort
from circumflex.data.dataset import Dataset
from circumflex.data.frames import as_frame
from circumflex.data.labels import Label
from circumflex.drawing.display import Display
from circumflex.errors import CircumflexWarning, InputError, known_fields
from circumflex.inference.bootstrap import read_n_boot
from circumflex.inference.calibration import Calibration, calibrate
from circumflex.inference.recalibration import Recalibration
from circumflex.protocols.grassi import groups, tables
from circumflex.protocols.grassi.published import Published, if_defined, infer
from circumflex.protocols.grassi.risks import recalibrated_best
from circumflex.protocols.grassi.search import (
    Search,
    count_pairs,
    expected_times,
    inner_limits,
    run_search,
)
from circumflex.protocols.grassi.settings import Grassi
from circumflex.rcompat.departures import Departure, in_order
from circumflex.rcompat.stream import Seed, StreamState, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling.control import Resampling
from circumflex.running.revisions import revised
from circumflex.running.runner import Runner, running
from circumflex.training.fitted import Fitted
from circumflex.training.model import FittedModel
from circumflex.training.repeatable import InnerLimits
from circumflex.training.search import require_room
from circumflex.types import Option, Scheduler, TableLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


FEWEST_IN_A_CLASS = 5
BIAS_ROUNDS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class GrassiResult(Fitted):
    """What `grassi` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()[["tau", "Ab_42", "Class"]].head(60)
    >>> study = cx.grassi(ad, "Class", "Impaired", learners=["kNN"], selections=["all"],
    ...                   candidates=2, n_boot=200, outer_folds=0, seed=1)
    >>> list(study.tables)
    ['table1', 'table2', 'table3', 'table4', 'exclusions']
    """

    nested: Nested | None
    """The estimate to report: the whole search, redone inside outer folds."""
    table1: pd.DataFrame
    """The cohort's variables, by class."""
    table2: pd.DataFrame
    """Each model's AUC, by the paper's method."""
    table3: pd.DataFrame
    """The best model's operating points."""
    table4: pd.DataFrame
    """Each variable's own AUC."""
    bias_corrected: BiasCorrected | None
    """The best model's AUC, corrected for choosing it."""
    permutation: PermutationTest | None
    """The permutation test, if it was asked for."""
    tournament: Tournament | None
    """The best model's tournament leave-pair-out."""
    calibrations: tuple[Calibration, ...]
    """Platt's and the isotonic one, of the nested held-out probabilities."""
    cohort: Cohort
    """The subjects and variables that were analysed, and those left out."""
    search: Search
    published: Published
    start: StreamState
    model: FittedModel
    """The best model, fitted to the whole cohort and recalibrated. It takes the table's rows."""
    notes: tuple[str, ...]
    """The warnings of the run."""

    @property
    def settings(self) -> Grassi:
        """The settings, with their defaults filled in."""
        return self.search.settings

    @property
    def data(self) -> Dataset:
        return self.cohort.data

    @property
    def recalibration(self) -> Recalibration:
        """How the final model's probabilities become risks and classes."""
        assert self.model.recalibration is not None
        return self.model.recalibration

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The paper's tables, by name."""
        named = {f"table{number}": getattr(self, f"table{number}") for number in range(1, 5)}
        named["exclusions"] = self.cohort.exclusions
        if self.nested is not None:
            named["nested_folds"] = self.nested.folds
            named["decision_curve"] = self.calibrations[0].decision_curve()
        return named

    @property
    def departures(self) -> tuple[Departure, ...]:
        """Where the numbers differ from stock caret's on purpose."""
        return in_order(each for model in self.search.models for each in model.fit.departures)

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.search.best.fit.tuning()

    @property
    def interval_name(self) -> str:
        """The intervals that figures show. In lower case, it is how their columns start."""
        return "score" if self.search.is_sampled else "BCa"

    def with_limits(self, table: pd.DataFrame) -> pd.DataFrame:
        kind = self.interval_name.lower()
        return table.assign(lower=table[f"{kind}_lower"], upper=table[f"{kind}_upper"])

    def figure1(self) -> tuple[pd.DataFrame, int, tuple[float, float, float] | None]:
        """For the plot: the models' AUCs, the number of pairs, and the nested AUC with limits."""
        nested = None
        if self.nested is not None:
            interval = self.nested.ci()
            nested = interval.estimate, interval.lower, interval.upper
        return self.with_limits(self.table2.dropna(subset="auc")), self.search.n_pairs, nested

    def plot(self) -> "Figure":
        """Figure 1: each model's AUC by the paper's method, over the nested estimate."""
        from circumflex.drawing import studies

        return studies.shown(studies.models, *self.figure1())

    def display(self) -> Display:
        facts = [f"{self.cohort.data.describe()}; {self.start}"]
        if self.nested is not None:
            facts.append(f"{self.nested.display().title}. This is the estimate to report.")
        facts.append(
            f"As published: {self.search.best.name}, AUC {self.search.estimate:.4f} on "
            f"{self.search.n_pairs:,} pairs. That is optimistic, since selection and tuning saw "
            "every subject."
        )
        facts += [each.display().title for each in (self.bias_corrected, self.permutation) if each]
        facts.append(self.recalibration.describe(self.event))
        inferred = ["bca_lower", "bca_upper", "t_vs_best", "p_vs_best"]
        if self.search.is_sampled:
            inferred = ["score_lower", "score_upper", "doubled_p_vs_best"]
        table = self.table2[["model", "pairs", "auc", *inferred]]
        return Display(
            "The study of Grassi 2018", facts, table.round(4), [*self.notes, *self.departures]
        )


def grassi(
    table: TableLike,
    outcome: str | None,
    event: Label | None = None,
    *,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler | None = None,
    **settings: Option,
) -> GrassiResult:
    """Run the study of Grassi et al. 2018 on a table with a row per subject.

    Parameters
    ----------
    table : table
        A row per subject.
    outcome : str
        The name of the outcome's column.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.
    progress : bool, default False
        Show a progress bar.
    scheduler : str or Client, optional
        A dask.distributed scheduler's address, or a client, to run the fits there.
    **settings
        Any of the fields of `Grassi`, such as `exclude`, `subgroup` or `rfe_runs`.

    Returns
    -------
    GrassiResult
        The paper's tables, the nested estimate and the final model.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()[["tau", "Ab_42", "Class"]].head(60)
    >>> study = cx.grassi(ad, "Class", "Impaired", learners=["kNN"], selections=["all"],
    ...                   candidates=2, n_boot=200, outer_folds=0, seed=1)
    >>> len(study.table2)
    1
    """
    checked = Grassi(**known_fields(settings, Grassi, "setting"))
    with running(n_jobs, progress, scheduler) as runner:
        return run_grassi(checked, as_frame(table), outcome, event, seed, runner)


def run_grassi(
    settings: Grassi,
    frame: pd.DataFrame,
    outcome: str | None,
    event: Label | None,
    seed: Seed,
    runner: Runner,
) -> GrassiResult:
    stream = open_stream(seed, rules_for(settings.as_in).rounding)
    cohort = read_cohort(frame, outcome, event, settings)
    members = groups.subgroup_members(frame, cohort.rows, settings)
    domain_of = groups.domains_by_variable(frame, settings)
    require_feasible(settings, cohort.data)
    for_search, for_rest, for_nested, for_permutations = runner.split(
        _shares_of_time(settings, cohort.data)
    )
    search = run_search(settings, cohort.data, stream, InnerLimits(settings.max_pairs), for_search)
    later = {step: stream.reseeded(seed) for step, seed in search.seeds.later.items()}
    for_features, for_tournament, for_risks = for_rest.split([1, 1, 1])
    with warnings.catch_warnings(record=True, action="always", category=CircumflexWarning) as heard:
        published = infer(search, members, for_features)
    model = recalibrated_best(search, later["calibration"], for_risks)
    evaluations = [each.fit.evaluation for each in search.models]
    nested = permutation = None
    if settings.outer_folds:
        outer = Resampling("cv", settings.outer_folds)
        nested = run_nested(search, outer, InnerLimits(), later["nested"], for_nested)
    if settings.permutations:
        permutation = run_permutations(
            search,
            settings.permutations,
            InnerLimits(),
            later["permutations"],
            revised(for_permutations),
        )
    calibration_seed = search.seeds.later["calibration"]
    return GrassiResult(
        nested=nested,
        table1=tables.table1(search),
        table2=tables.table2(search, published),
        table3=tables.table3(search, published),
        table4=tables.table4(search, published, domain_of),
        bias_corrected=if_defined(
            lambda: correct_bias(evaluations, BIAS_ROUNDS, 0.95, later["bias"])
        ),
        permutation=permutation,
        tournament=None
        if search.is_sampled
        else if_defined(
            lambda: run_tournament(
                search.best.fit, later["tournament"], for_tournament.within("tournament")
            )
        ),
        calibrations=tuple(
            calibrate(nested, method=method, seed=calibration_seed)
            for method in ("platt", "isotonic")
            if nested
        ),
        cohort=cohort,
        search=search,
        published=published,
        start=search.start,
        model=model,
        notes=(
            *_sampling_notes(search),
            *_skipping_notes(search),
            *dict.fromkeys(str(each.message) for each in heard or ()),
        ),
    )


def read_cohort(
    frame: pd.DataFrame, outcome: str | None, event: Label | None, settings: Grassi
) -> Cohort:
    if outcome is None:
        raise InputError("This study needs the name of an outcome.")
    return prepare_cohort(
        frame,
        outcome,
        event,
        exclude=settings.exclude,
        categorical=settings.categorical,
        independent=settings.independent,
        max_missing=settings.max_missing,
    )


def require_feasible(settings: Grassi, data: Dataset) -> None:
    """Refuse now what would otherwise fail minutes into the run."""
    counts = np.bincount(data.outcome.codes)
    fewest = max(FEWEST_IN_A_CLASS, settings.outer_folds)
    if counts.min() < fewest:
        raise InputError(
            f"The cohort has {counts.min()} complete rows of "
            f"{data.outcome.levels[counts.argmin()]!r}, and the study needs {fewest}. Exclude "
            "variables with gaps, or lower outer_folds."
        )
    n_pairs = count_pairs(data, settings.max_pairs)
    way_out = "Set max_pairs, for a seeded sample of the pairs, or use fewer candidates."
    require_room(2 * n_pairs * len(settings.entries), settings.candidates, way_out)
    read_n_boot(settings.n_boot, data.n_rows)


def _shares_of_time(settings: Grassi, data: Dataset) -> list[float]:
    """Of the search, the smaller steps, the nested estimate and the permutations."""
    shape = data.predictors.values.shape
    n_pairs = count_pairs(data, settings.max_pairs)
    inner = inner_limits(settings, data, InnerLimits())
    whole = sum(expected_times(settings, shape, n_pairs, settings.rfe_runs))
    limited = sum(
        expected_times(
            settings, shape, min(inner.max_pairs or n_pairs, n_pairs), inner.rfe_runs or 0
        )
    )
    return [
        whole,
        whole / 100,
        0.75 * limited * settings.outer_folds,
        limited * settings.permutations,
    ]


def _sampling_notes(search: Search) -> list[str]:
    if not search.is_sampled:
        return []
    return [
        f"All models and single variables were scored on one seeded sample of {search.n_pairs:,} "
        f"of the {count_pairs(search.data):,} pairs, which uses the subjects of each class as "
        "evenly as it can. The paper\u2019s BCa intervals and t tests, and the tournament, need "
        "every pair and are left out."
    ]


def _skipping_notes(search: Search) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for entry, reason in search.skipped.items():
        by_reason.setdefault(reason, []).append(entry.name)
    return [f"{reason} Skipped: {', '.join(names)}." for reason, names in by_reason.items()]
