"""Time circumflex and its peers in one run: `python -m validation.benchmark [name ...]`."""

import functools
import sys

from circumflex.errors import one_of
from validation import speed_of_ensemble as ensemble
from validation import speed_of_everyday as everyday
from validation import speed_of_features as features
from validation import speed_of_models as models
from validation import speed_of_starting as starting


def _named(*works):
    return {work.__name__: work for work in works}


GROUPS = {
    "pairs": _named(
        models.svm,
        models.gausspr,
        models.glmnet,
        models.cubic,
        models.knn,
        models.glm,
        models.rfe,
        models.bca,
    ),
    "studies": _named(models.study, models.workers),
    "forests": {f"forest-{n}": functools.partial(models.forest, n) for n in (100, 300, 1000, 3000)},
    "ranger": {task: functools.partial(models.ranger, task) for task in ("classes", "regression")},
    "selection": _named(
        ensemble.ensemble, ensemble.rankers, ensemble.relieff, ensemble.mrmr, ensemble.chi2
    ),
    "everyday": everyday.works(),
    "features": features.works(),
    "starting": _named(
        starting.importing,
        starting.helping,
        starting.command,
        starting.command_svm,
        starting.compiling,
    ),
}


def seconds_text(seconds):
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.2g}"


def main(names):
    choices = GROUPS | {
        name: {name: work} for group in GROUPS.values() for name, work in group.items()
    }
    chosen = [choices[one_of(name, choices, "benchmark")] for name in names or GROUPS]
    print("| Work | CPU seconds | Times faster than |\n|---|---|---|")
    for label, seconds, peers in filter(
        None, (work() for each in chosen for work in each.values())
    ):
        ratios = [
            f"{peer} {theirs / seconds:,.1f}x ({seconds_text(theirs)} s)"
            for peer, theirs in peers.items()
        ]
        print(f"| {label} | {seconds_text(seconds)} | {'; '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
