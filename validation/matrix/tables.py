"""Small simulated tables with the kinds of column that users have."""

import math
import random
from dataclasses import dataclass, replace

from validation.matrix.spelling import Both, in_r, symbol

N_NEW = 6
"""The rows at the end of each table that the final model predicts."""

CONTINUOUS = ("normal", "positive", "large")
NUMBERS = (*CONTINUOUS, "tied", "integer", "correlated", "rare", "constant")
FACTORS = ("factor", "ordered", "character")
PLAIN_NAMES = ["age", "Age2", "bmi", "B", "dose", "x1", "x10", "x2", "tau.p", "on", "z_score", "Zn"]
ODD_NAMES = ["blood pressure", "2nd", "IL-6", "größe", "a:b", "dose (mg)", "50%", "class"]
LABELS = [
    ["low", "mid", "high", "top", "over"],
    ["a", "B", "c", "D", "e"],
    ["site2", "site10", "site1", "Site3", "site20"],
    ["north", "East", "south", "West", "centre"],
]
ODD_LABELS = [["10", "2", "1", "33", "4"], ["<5", "5 to 9", "10+", "n/k", "été"]]
CLASSES = [
    ["yes", "no", "maybe", "never"],
    ["case", "Control", "other", "Unsure"],
    ["c2", "c10", "c1", "C3"],
]
ODD_CLASSES = [["10", "2", "1", "3"], ["not ill", "Ill", "very ill", "éteint"]]


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    values: tuple
    levels: tuple = ()

    @property
    def is_number(self):
        return self.kind in NUMBERS

    @property
    def is_positive(self):
        return self.is_number and all(value is None or value > 0 for value in self.values)

    def code(self):
        r, python = in_r(self.values), repr(list(self.values))
        if self.kind in ("factor", "ordered"):
            ordered = self.kind == "ordered"
            return Both(
                f"{self.kind}({r}, levels = {in_r(self.levels)})",
                f"pd.Categorical({python}, {list(self.levels)}, ordered={ordered})",
            )
        return Both(f"as.integer({r})" if self.kind == "integer" else r, python)

    def nudged(self, draw):
        """Each fraction moved to a neighbouring double. Equal values stay equal."""
        moved = {
            value: math.nextafter(value, draw.choice([-math.inf, math.inf]))
            for value in dict.fromkeys(self.values)
            if isinstance(value, float) and not value.is_integer()
        }
        return replace(self, values=tuple(moved.get(value, value) for value in self.values))


@dataclass(frozen=True)
class Table:
    predictors: tuple[Column, ...]
    outcome: Column
    outcome_place: int

    @property
    def n_rows(self):
        return len(self.outcome.values) - N_NEW

    @property
    def has_gaps(self):
        return any(None in column.values for column in self.predictors)

    def nudged(self, seed):
        draw = random.Random(seed)
        return replace(self, predictors=tuple(each.nudged(draw) for each in self.predictors))

    def code(self):
        """Lines that make the frames `study` and `new`."""
        columns, n = list(self.predictors), self.n_rows
        columns.insert(self.outcome_place, self.outcome)
        r = "".join(f"  {symbol(each.name)} = {each.code().r},\n" for each in columns)
        python = "".join(f"    {each.name!r}: {each.code().python},\n" for each in columns)
        return Both(
            f"rows <- data.frame(\n{r}  check.names = FALSE\n)\n"
            f"study <- rows[1:{n}, ]\nnew <- rows[-(1:{n}), ]",
            f"rows = pd.DataFrame({{\n{python}}})\nstudy, new = rows[:{n}].copy(), rows[{n}:]",
        )


def _cut(scores, labels, shares):
    """Labels by rank among the study's rows, so that each label has its share of them."""
    ranked, total = sorted(scores[:-N_NEW]), sum(shares)
    ends = [sum(shares[: i + 1]) / total for i in range(len(labels) - 1)]
    cuts = [ranked[int(end * len(ranked))] for end in ends]
    return tuple(labels[sum(score >= cut for cut in cuts)] for score in scores)


def _numbers(draw, kind, scores, earlier):
    match kind:
        case "normal":
            return scores
        case "positive":
            return [math.exp(0.6 * score + 1) for score in scores]
        case "large":
            return [round(900 + 150 * score, 2) for score in scores]
        case "tied":
            digits = draw.choice([0, 1])
            return [round(score + 2, digits) + 0.0 for score in scores]
        case "integer":
            return _cut(scores, [draw.choice([0, 1]), 2, 3, 10], [3, 3, 2, 2])
        case "correlated":
            return [value + 0.2 * score for value, score in zip(earlier, scores, strict=True)]
        case "rare":
            return _cut(scores, [0.0, 1.0], [draw.choice([15, 40]), 1])
        case "constant":
            return [2.5] * len(scores)


def _predictor(draw, name, kind, scores, earlier):
    if kind in NUMBERS:
        return Column(name, kind, tuple(_numbers(draw, kind, scores, earlier)))
    if kind == "logical":
        return Column(name, kind, _cut(scores, [False, True], [draw.randint(2, 4), 3]))
    labels = draw.choice(ODD_LABELS if draw.random() < 0.15 else LABELS)
    labels = draw.sample(labels, draw.choice([2, 3, 3, 3, 4, 5]))
    values = _cut(scores, labels, [draw.uniform(1, 2.5) for _ in labels])
    return Column(name, kind, values, tuple(draw.sample(labels, len(labels))))


def _with_gaps(draw, column):
    rows = draw.sample(range(len(column.values)), draw.randint(1, 4))
    values = [None if row in rows else value for row, value in enumerate(column.values)]
    return replace(column, values=tuple(values))


def _outcome(draw, task, scores, any_labels):
    name = draw.choice(["y", "Class", "outcome", "status.2y", "the outcome"])
    if task == "regression":
        kind = draw.choice(["normal", "normal", "positive", "positive", "large", "tied"])
        return Column(name, kind, tuple(_numbers(draw, kind, scores, None)))
    n_classes = 2 if task == "two-class" else draw.choice([3, 3, 3, 4])
    shares = [draw.uniform(1, 2.2) for _ in range(n_classes)]
    if any_labels and n_classes == 2 and draw.random() < 0.2:
        kind, labels = draw.choice([("logical", [False, True]), ("integer", [0, 1])])
        return Column(name, kind, _cut(scores, labels, shares), tuple(labels))
    labels = draw.choice(ODD_CLASSES if any_labels and draw.random() < 0.3 else CLASSES)
    labels = draw.sample(labels, n_classes)
    kind = draw.choice(["factor", "factor", "character"])
    return Column(name, kind, _cut(scores, labels, shares), tuple(draw.sample(labels, n_classes)))


def draw_table(draw, task, n_rows, kinds, gaps, any_labels):
    """The first of `kinds` is continuous and complete.

    any_labels: whether the classes may have labels that caret refuses with `classProbs`.
    """
    names = draw.sample(PLAIN_NAMES, len(kinds))
    if draw.random() < 0.12:
        for name in draw.sample(ODD_NAMES, 2):
            names[draw.randrange(len(names))] = name
    signal = [draw.gauss(0, 1) for _ in range(n_rows + N_NEW)]

    def scores(strength):
        return [strength * value + draw.gauss(0, 0.8) for value in signal]

    columns = []
    for name, kind in zip(names, kinds, strict=True):
        earlier = columns[0].values if columns else None
        column = _predictor(draw, name, kind, scores(draw.uniform(-0.9, 0.9)), earlier)
        if gaps and columns and column.is_number and (len(columns) == 1 or draw.random() < 0.4):
            column = _with_gaps(draw, column)
        columns.append(column)
    draw.shuffle(columns)
    outcome = _outcome(draw, task, scores(1.0), any_labels)
    return Table(tuple(columns), outcome, draw.randint(0, len(columns)))
