"""A fitted tree as the tables that R's rpart object holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.table import Column
from circumflex.models.rpart.pruning import complexities
from circumflex.models.rpart.rules import Details
from circumflex.models.rpart.tree import Controls, Tree, node_probabilities

LEAF = "<leaf>"


class Split(NamedTuple):
    """One rule of one node."""

    column: Column
    cut: float
    sides: Ints
    """-1 left, +1 right, 0 no say: for each level of a factor, or else for the lower values."""


@dataclass(frozen=True, eq=False)
class Reading:
    tree: Tree
    details: Details | None
    """None if the model did not keep them."""
    controls: Controls
    columns: tuple[Column, ...]
    classes: list[str]

    @cached_property
    def nodes(self) -> dict[int, int]:
        """By R's number, in the order of printing. The children of k are 2k and 2k + 1."""
        found, waiting = {}, [(1, 0)]
        while waiting:
            number, node = waiting.pop()
            found[number] = node
            if left := int(self.tree.left[node]):
                waiting += [(2 * number + 1, left + 1), (2 * number, left)]
        return found

    @cached_property
    def probabilities(self) -> Floats:
        """[node, class]"""
        shares = np.zeros((len(self.tree.left), len(self.classes)))
        node_probabilities(self.tree, self.controls, shares)
        return shares

    @cached_property
    def reach(self) -> Floats:
        """The probability of reaching each node of a classification tree, under the priors."""
        counts, priors = self.tree.counts, self.controls.priors
        if not len(priors):
            return np.asarray(counts.sum(axis=1) / counts[0].sum())
        return np.asarray(counts @ (priors / np.where(counts[0] > 0, counts[0], 1)))

    def split(self, node: int, rule: int = 0) -> Split:
        column, cut = self.columns[self.tree.columns[node, rule]], self.tree.cuts[node, rule]
        sides = self.tree.sides[node, rule]
        if not column.is_factor:
            return Split(column, cut, sides[:1])
        if column.ordered:
            return Split(
                column, cut, np.where(np.arange(len(column.levels)) <= cut, 1, -1) * sides[0]
            )
        return Split(column, cut, sides[: len(column.levels)])

    def competing(self, node: int) -> Ints:
        """The places of the split and its competitors among the node's rules."""
        return np.flatnonzero(self.tree.columns[node, : self.controls.first_surrogate] >= 0)

    def surrogates(self, node: int) -> Ints:
        first = self.controls.first_surrogate
        return first + np.flatnonzero(self.tree.columns[node, first:] >= 0)

    def rules(self) -> Iterator[tuple[int, int, int]]:
        """The node's number, the node and the place of every rule."""
        for number, node in self.nodes.items():
            for rule in np.flatnonzero(self.tree.columns[node] >= 0).tolist():
                yield number, node, rule

    def condition(self, number: int) -> tuple[str, str, float | list[str]]:
        """What leads to a node from its parent: a column, a sign, and a cut or some levels."""
        split, side = self.split(self.nodes[number // 2]), 1 if number % 2 else -1
        if split.column.is_factor:
            levels = [split.column.levels[i] for i in np.flatnonzero(split.sides == side)]
            return split.column.name, "=", levels
        return split.column.name, "<" if split.sides[0] == side else ">=", split.cut

    def frame(self) -> pd.DataFrame:
        tree, nodes = self.tree, list(self.nodes.values())
        columns: dict[str, Any] = {
            "var": [self.split(node).column.name if tree.left[node] else LEAF for node in nodes],
            "n": tree.sizes[nodes].astype(np.int64),
            "wt": self.details.weights[nodes] if self.details else np.nan,
            "dev": tree.risk[nodes],
            "yval": tree.fitted[nodes].astype(np.int64) + 1 if self.classes else tree.fitted[nodes],
            "complexity": complexities(tree)[nodes],
            "ncompete": [len(self.competing(node)[1:]) for node in nodes],
            "nsurrogate": [len(self.surrogates(node)) for node in nodes],
        }
        return pd.DataFrame(columns, pd.Index(list(self.nodes), name="node"))

    def by_class(self) -> pd.DataFrame:
        """R's `frame$yval2`, with names: each class's weight and probability, and the node's."""
        names = [f"{what} {name}" for what in ("count", "prob") for name in self.classes]
        values = np.column_stack([self.tree.counts, self.probabilities, self.reach])
        index = pd.Index(list(self.nodes), name="node")
        return pd.DataFrame(values[list(self.nodes.values())], index, [*names, "nodeprob"])

    def splits(self, details: Details) -> pd.DataFrame:
        """R's `splits`. A factor has its `sides` here, in place of an index into `csplit`."""
        rows = []
        for number, node, rule in self.rules():
            split = self.split(node, rule)
            is_factor = split.column.is_factor
            rows.append(
                (
                    split.column.name,
                    details.n_rows[node, rule],
                    len(split.sides) if is_factor else int(split.sides[0]),
                    details.scores[node, rule],
                    np.nan if is_factor else split.cut,
                    details.adjusted[node, rule],
                    number,
                    letters(split.sides) if is_factor else "",
                )
            )
        names = ["var", "count", "ncat", "improve", "index", "adj", "node", "sides"]
        return pd.DataFrame(rows, columns=names).set_index("var")

    def importance(self, details: Details) -> "pd.Series[float]":
        """rpart's own: each split's gain, and for a surrogate that gain times its adjustment."""
        totals: dict[str, float] = {}
        for node in self.nodes.values():
            gain = details.scores[node, 0] * (1.0 if self.classes else self.tree.risk[node])
            for rule in [*self.competing(node)[:1], *self.surrogates(node)]:
                name = self.split(node, rule).column.name
                share = details.adjusted[node, rule] if rule else 1.0
                totals[name] = totals.get(name, 0.0) + gain * share
        return pd.Series(totals, dtype=float).sort_values(ascending=False, kind="stable")


def letters(sides: Ints) -> str:
    return "".join("L-R"[side + 1] for side in sides)
