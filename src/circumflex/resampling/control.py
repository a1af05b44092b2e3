"""The resampling options that train, rfe and sbf share."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Self, cast, get_args

from circumflex.arrays import Ints
from circumflex.data.dataset import Dataset
from circumflex.data.identifiers import IF_INDEPENDENT
from circumflex.errors import InputError, one_of, share, whole_number
from circumflex.rcompat.stream import RStream
from circumflex.resampling.listed import listed_resamples, named_rows
from circumflex.resampling.resamples import Resamples
from circumflex.resampling.schemes import MAX_PAIRS, SCHEMES, Request, Scheme, require_few_listed
from circumflex.types import KeptName, OwnMetric, RowLists, SchemeName

_SUMMARIES = {  # Our functions of a table of predictions stand for caret's summaries.
    "default_summary": "defaultSummary",
    "two_class_summary": "twoClassSummary",
    "pr_summary": "prSummary",
    "mn_log_loss": "mnLogLoss",
    "multi_class_summary": "multiClassSummary",
}


@dataclass(frozen=True, eq=False)
class Resampling:
    """
    method: "boot", "boot632", "cv", "repeatedcv", "LOOCV", "LGOCV", "lpocv", "tlpocv",
        "timeslice", "oob" or "none".
    number: folds (10) or resamples (25).
    repeats: rounds of "repeatedcv" (1).
    p: the training share of "LGOCV".
    index, index_out: your own training and held-out row positions, as a list or a dict with an
        entry per resample. If one is left out, it is the complement of the other.
    max_pairs: under "lpocv", use a seeded sample of at most this many pairs.
    initial_window, horizon, fixed_window, skip: the slices of "timeslice".
    summary_function: the name of one of caret's summaries, a `Metric`, or a list of them. By
        default it is the summary that holds the metric.
    """

    method: SchemeName = "boot"
    number: int | None = None
    repeats: int | None = None
    p: float = 0.75
    index: RowLists | None = field(default=None, repr=False)
    index_out: RowLists | None = field(default=None, repr=False)
    max_pairs: int | None = None
    _: KW_ONLY
    initial_window: int | None = None
    horizon: int = 1
    fixed_window: bool = True
    skip: int = 0
    summary_function: str | OwnMetric | Sequence[str | OwnMetric] | Callable[..., object] | None = (
        None
    )
    return_resamp: KeptName = field(default="final", repr=False)
    allow_parallel: bool = field(default=True, repr=False)

    def __new__(cls, *arguments: object, **named: object) -> Self:
        """Python's own refusal of `classProbs=` would not offer our spelling."""
        for name in named:
            one_of(name, [each.name for each in fields(cls)], f"argument of {cls.__name__}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        if getattr(self.summary_function, "__module__", "").startswith("circumflex."):
            name = getattr(self.summary_function, "__name__", "")
            object.__setattr__(
                self, "summary_function", _SUMMARIES.get(name, self.summary_function)
            )
        one_of(self.return_resamp, get_args(KeptName), "return_resamp")
        one_of(self.method, SCHEMES, "resampling method")
        share(self.p, "p")
        if self.number is not None:
            whole_number(self.number, "number", 2 if self.scheme.makes_folds else 1)
        if self.n_repeats > 1 and "repeats" not in self.scheme.options:
            raise InputError(f"repeats has no meaning for {self.method!r}; use 'repeatedcv'.")
        if self.max_pairs is not None:
            whole_number(self.max_pairs, "max_pairs", 1, MAX_PAIRS)
            if "max_pairs" not in self.scheme.options:
                raise InputError(f"max_pairs has no meaning for {self.method!r}; use 'lpocv'.")
        needs_window = "initial_window" in self.scheme.options and not self.is_explicit
        if needs_window == (self.initial_window is None):
            raise InputError("method='timeslice' and initial_window= go together; pass both.")
        if self.is_explicit and not self.scheme.takes_index:
            raise InputError(f"{self.method!r} takes no index or index_out; use method='cv'.")
        for name in ("index", "index_out"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, named_rows(getattr(self, name), name))

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.method]

    @property
    def is_explicit(self) -> bool:
        return self.index is not None or self.index_out is not None

    @property
    def listed_rows(self) -> tuple[dict[str, Ints] | None, dict[str, Ints] | None]:
        """`index` and `index_out` as they were checked: arrays, by the resample's name."""
        return cast(Any, self.index), cast(Any, self.index_out)

    @property
    def count(self) -> int:
        return int(self.number or (10 if self.scheme.makes_folds else 25))

    @property
    def n_repeats(self) -> int:
        return 1 if self.repeats is None else whole_number(self.repeats, "repeats")

    @property
    def pools(self) -> bool:
        """Whether all predictions are scored together, not resample by resample."""
        return self.scheme.pools

    def split(self, data: Dataset, stream: RStream) -> Resamples:
        if self.is_explicit:
            return listed_resamples(*self.listed_rows, data.n_rows, data.groups)
        if data.repeated_subject and data.groups is None and not self.scheme.keeps_order:
            raise InputError(
                f"{data.repeated_subject} Pass that column as groups=. {IF_INDEPENDENT}"
            )
        draw = self.scheme.by_row if data.groups is None else self.scheme.by_group
        if draw is None:
            raise InputError(f"{self.method!r} cannot keep groups whole. Use 'cv' or 'boot'.")
        require_few_listed(self.n_repeats if self.scheme.makes_folds else self.count, data.n_rows)
        slices = self.initial_window or 0, self.horizon, self.fixed_window, self.skip
        return draw(
            Request(data, self.count, self.n_repeats, self.p, self.max_pairs, slices), stream
        )

    def describe(self, n_resamples: int) -> str:
        if self.is_explicit:
            return f"{n_resamples:,} given resamples"
        rounds = "once" if self.n_repeats == 1 else f"{self.n_repeats:,} times"
        words = self.scheme.words.format(n=n_resamples, count=self.count, rounds=rounds, p=self.p)
        n_asked = self.count * self.n_repeats
        if self.scheme.makes_folds and n_resamples < n_asked:
            if "repeats" in self.scheme.options:
                return f"{words} (the rows or groups gave {n_resamples:,} of the {n_asked:,} folds)"
            return f"{words} ({n_asked:,} were asked for, but the rows or groups gave fewer)"
        return words

    def require_order_kept_around(self, inner: "Resampling", name: str) -> None:
        """Time slices within shuffled resamples would leave the reported estimate leaking."""
        is_shuffled = not (self.is_explicit or self.scheme.keeps_order)
        if is_shuffled and inner.scheme.keeps_order and inner.scheme.resamples:
            raise InputError(
                f"{name} has time slices, but the resamples around it are {self.method!r}, which "
                "train on rows later than those they score. Give control= method='timeslice' too."
            )
