"""What caret reads from a table of counts, for each class against all the others."""

import numpy as np

from circumflex.arrays import Floats, Ints


def class_statistics(counts: Ints | Floats, prevalence: Floats | None = None) -> dict[str, Floats]:
    """From [..., observed, predicted] to [..., class]. A ratio of nothing is NaN, never 0."""
    total = counts.sum(axis=(-2, -1))[..., None]
    hits = np.diagonal(counts, axis1=-2, axis2=-1)
    observed = counts.sum(axis=-1)
    predicted = counts.sum(axis=-2)
    with np.errstate(all="ignore"):
        share = observed / total if prevalence is None else prevalence + 0 * observed
        sensitivity = hits / observed
        specificity = (total - observed - predicted + hits) / (total - observed)
        precision = hits / predicted
        found, missed = sensitivity * share, (1 - sensitivity) * share
        cleared, alarmed = specificity * (1 - share), (1 - specificity) * (1 - share)
        return {
            "Sensitivity": sensitivity,
            "Specificity": specificity,
            "Pos Pred Value": found / (found + alarmed),
            "Neg Pred Value": cleared / (missed + cleared),
            "Precision": precision,
            "Recall": sensitivity,
            "F1": 2 * precision * sensitivity / (precision + sensitivity),
            "Prevalence": share,
            "Detection Rate": hits / total,
            "Detection Prevalence": predicted / total,
            "Balanced Accuracy": (sensitivity + specificity) / 2,
        }
