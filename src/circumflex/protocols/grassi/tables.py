"""The paper's four tables, as frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from circumflex.inference.pairs import PairScores
from circumflex.inference.results import Comparison
from circumflex.protocols.description import describe
from circumflex.protocols.grassi.published import WHOLE_SAMPLE, Published, if_defined
from circumflex.protocols.grassi.search import Search
from circumflex.protocols.grassi.settings import METHODS

Row = dict[str, Any]
OTHER_DOMAIN = "Other"

_AUC_COLUMNS = ["pairs", "auc", "bca_lower", "bca_upper", "score_lower", "score_upper"]
_POINT_COLUMNS = ["point", "threshold", "sensitivity", "specificity", "balanced_accuracy"]


def _selection_of(name: str, search: Search) -> Row:
    chosen = {by: name in names for by, names in search.selected.items()}
    rate = np.nan if search.rfe is None else 100 * search.rfe.rates[name]
    return {"en_selected": chosen.get("EN"), "rfe_percent": rate, "rfe_selected": chosen.get("RFE")}


def table1(search: Search) -> pd.DataFrame:
    """Each variable by class, before standardising, and what selected it."""
    table = describe(search.data)
    return table.join(pd.DataFrame([_selection_of(name, search) for name in table["variable"]]))


def _test_row(
    against: str, test: Comparison | None, own: PairScores, other: PairScores | None
) -> Row:
    """The paper's t test, and the one with doubled variance, which a sample of pairs has too."""
    t, p = (test.statistic, test.p_value) if test else (np.nan, np.nan)
    doubled = None
    if other is not None and other is not own:
        doubled = if_defined(lambda: own.test(other).p_value)
    return {
        f"t_vs_{against}": t,
        f"p_vs_{against}": p,
        f"doubled_p_vs_{against}": np.nan if doubled is None else doubled,
    }


def _by_auc(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows).sort_values("auc", ascending=False, kind="stable", ignore_index=True)


def table2(search: Search, published: Published) -> pd.DataFrame:
    """Every model's leave-pair-out AUC, best first, with its tests."""
    fitted = {model.entry: model for model in search.models}
    rows = []
    pairs = {entry: scored.pairs for entry, scored in published.models.items()}
    for entry in search.settings.entries:
        row: Row = {
            "model": entry.name,
            "learner": entry.learner,
            "method": METHODS[entry.learner],
            "features": entry.features,
        }
        if entry in fitted:
            model, scored = fitted[entry], published.models[entry]
            row |= {
                "n_features": len(model.features.columns),
                "candidates": len(model.fit.plan.grid),
            }
            row |= {"tuned": model.fit.choice} | scored.row()
            best = pairs[search.best.entry]
            baseline = pairs.get(entry._replace(features="all"))
            row |= _test_row("best", published.against_best.get(entry), scored.pairs, best)
            row |= _test_row(
                "all", published.against_all_features.get(entry), scored.pairs, baseline
            )
        notes = (
            fitted[entry].fit.notes if entry in fitted else [f"Skipped. {search.skipped[entry]}"]
        )
        rows.append(row | {"note": " ".join(notes)})
    return _by_auc(rows).astype({"n_features": "Int64", "candidates": "Int64", "pairs": "Int64"})


def table3(search: Search, published: Published) -> pd.DataFrame:
    """The best model's operating points, in the whole sample and in each subgroup."""
    is_event = search.data.outcome.is_event
    samples = {WHOLE_SAMPLE: published.models[search.best.entry]} | published.subgroups
    rows = []
    for name, members in ({WHOLE_SAMPLE: np.ones_like(is_event)} | dict(published.members)).items():
        counts = {
            "sample": name,
            "events": int((is_event & members).sum()),
            "non_events": int((~is_event & members).sum()),
        }
        if name in samples:
            points = samples[name].pairs.operating_points().to_dict("records")
            rows += [
                counts | samples[name].row() | {str(k): v for k, v in point.items()}
                for point in points
            ]
        elif counts["events"] and counts["non_events"]:
            rows.append(counts | {"pairs": 0, "point": "None: no pair of the subgroup was scored"})
        else:
            rows.append(counts | {"pairs": 0, "point": "None: the subgroup lacks a class"})
    return pd.DataFrame(
        rows, columns=["sample", "events", "non_events", *_AUC_COLUMNS, *_POINT_COLUMNS]
    )


def table4(search: Search, published: Published, domain_of: Mapping[str, str]) -> pd.DataFrame:
    """Each variable's own leave-pair-out AUC under a logistic model, by domain. Never flipped."""
    rows = [
        {
            "domain": domain_of.get(name, OTHER_DOMAIN if domain_of else "All variables"),
            "variable": name,
        }
        | scored.row()
        | {"above_chance": scored.is_above_chance}
        | _selection_of(name, search)
        for name, scored in published.single_features.items()
    ]
    place = {domain: i for i, domain in enumerate(dict.fromkeys(domain_of.values()))}
    return _by_auc(rows).sort_values(
        "domain",
        key=lambda domains: domains.map(place).fillna(len(place)),
        kind="stable",
        ignore_index=True,
    )
