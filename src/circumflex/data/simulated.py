"""A simulated cohort with the shape of Table 1 in Grassi 2018.

The paper's data are not public, and nothing computed from this cohort says anything about them.
Class sizes, means, deviations and counts follow Table 1, with its misprints corrected: body-mass
index and heart rate are swapped back, myocardial infarction is transposed back, and 11
non-converters, not 12, have a global CDR of 0, which is what Table 4 implies. The correlations
are invented, since the paper gives none.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats

_SIZES = (93, 30)  # Non-converters and converters with complete data.
_INCOMPLETE = (43, 18)
_SHARED, _WITHIN_DOMAIN = 0.3, 0.3  # Shares of variance from general severity and from the domain.


class Measure(NamedTuple):
    domain: str
    stable: tuple[float, float]
    converting: tuple[float, float]
    most: float = np.inf
    step: float = 1
    least: float = 0


_MEASURES = {
    "age": Measure("", (73.57, 6.19), (76.53, 6.27)),
    "education": Measure("", (13.23, 3.15), (14.70, 4.59)),
    "body_mass_index": Measure("", (27.91, 5.39), (25.97, 3.73), step=0.1),
    "cdr_memory_sum": Measure("clinical", (1.86, 1.32), (2.92, 1.27), 12, 0.5),
    "depression_scale": Measure("", (2.28, 2.27), (2.17, 2.82), 30),
    "right_hippocampus": Measure("atrophy", (0.90, 0.87), (1.77, 1.17), 4),
    "left_hippocampus": Measure("atrophy", (0.87, 0.82), (1.70, 1.06), 4),
    "right_entorhinal": Measure("atrophy", (0.54, 0.76), (1.53, 1.17), 4),
    "left_entorhinal": Measure("atrophy", (0.65, 0.82), (1.50, 1.23), 4),
    "right_perirhinal": Measure("atrophy", (0.53, 0.70), (1.27, 1.20), 4),
    "left_perirhinal": Measure("atrophy", (0.51, 0.72), (1.10, 1.19), 4),
    "hvlt_total": Measure("memory", (21.48, 5.31), (16.20, 4.71), 36),
    "hvlt_delayed": Measure("memory", (6.99, 3.09), (3.10, 2.94), 12),
    "digit_symbol": Measure("speed", (11.17, 2.64), (10.47, 2.43)),
    "block_design": Measure("speed", (26.77, 8.54), (23.67, 7.33)),
    "interference_retroactive": Measure("memory", (22.89, 3.80), (16.87, 5.88)),
    "interference_recognition": Measure("memory", (26.43, 3.94), (21.03, 5.75)),
    "visual_reproduction": Measure("memory", (15.74, 9.60), (8.83, 9.46)),
    "similarities": Measure("speed", (16.91, 5.07), (16.03, 5.04)),
    "logical_memory_immediate": Measure("memory", (10.95, 3.95), (6.73, 3.27)),
    "logical_memory_delayed": Measure("memory", (8.62, 4.49), (3.97, 3.16)),
    "trails_a_time": Measure("speed", (39.89, 13.99), (49.63, 18.67), least=15),
    "trails_a_errors": Measure("", (0.17, 0.43), (0.10, 0.31)),
    "trails_b_time": Measure("speed", (132.18, 70.32), (167.90, 73.45), least=35),
    "trails_b_errors": Measure("speed", (1.68, 3.65), (1.90, 1.81)),
    "heart_rate": Measure("", (69.27, 8.35), (71.47, 8.17)),
}

# Each level's count among non-converters and among converters.
_CATEGORIES = {
    "gender": {"female": (52, 18), "male": (41, 12)},
    "hypercholesterolemia": {"no": (34, 7), "yes": (59, 23)},
    "hypertension": {"no": (42, 16), "yes": (51, 14)},
    "diabetes": {"no": (79, 26), "yes": (14, 4)},
    "tobacco": {"no": (87, 29), "yes": (6, 1)},
    "myocardial_infarction": {"no": (88, 26), "yes": (5, 4)},
    "bypass_or_angioplasty": {"no": (80, 26), "yes": (13, 4)},
    "stroke_or_tia": {"no": (80, 25), "yes": (13, 5)},
}
_BY_SEVERITY = {
    "cdr_global": {"zero": (11, 0), "half": (82, 30)},
    "diagnosis": {"PreMCI-np": (28, 2), "PreMCI-cl": (31, 1), "non-aMCI": (7, 2), "aMCI": (27, 25)},
}


def simulated_cohort(seed: int = 2018) -> pd.DataFrame:
    """184 simulated subjects, of whom 123 are complete: 30 who convert and 93 who do not.

    Beside the 36 variables there are `id`, `converted`, and `apoe4`, which is too often missing.

    Parameters
    ----------
    seed : int, default 2018
        The seed of the simulation.

    Returns
    -------
    DataFrame
        A row per simulated subject.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.simulated_cohort().shape
    (184, 39)
    """
    rng = np.random.default_rng(seed)
    parts = []
    for side, label in enumerate(("no", "yes")):
        incomplete = _subjects(side, rng).head(_INCOMPLETE[side])
        for row, column in enumerate(rng.choice(list(_MEASURES)[11:], len(incomplete))):
            incomplete.loc[row, column] = np.nan
        parts += [part.assign(converted=label) for part in (_subjects(side, rng), incomplete)]
    cohort = pd.concat(parts).sample(frac=1, random_state=rng, ignore_index=True)
    cohort.insert(0, "id", [f"SIM{number:03}" for number in range(1, len(cohort) + 1)])
    cohort.insert(
        len(cohort.columns) - 1, "apoe4", rng.choice([0, 1, np.nan], len(cohort), p=[0.4, 0.2, 0.4])
    )
    return cohort


def _subjects(side: int, rng: np.random.Generator) -> pd.DataFrame:
    n = _SIZES[side]
    severity = rng.normal(size=n)
    domains = {domain: rng.normal(size=n) for domain in ("clinical", "atrophy", "memory", "speed")}
    columns: dict[str, object] = {}
    for name, measure in _MEASURES.items():
        latent = rng.normal(size=n)
        if measure.domain:
            latent *= np.sqrt(1 - _SHARED - _WITHIN_DOMAIN)
            latent += (
                np.sqrt(_SHARED) * severity + np.sqrt(_WITHIN_DOMAIN) * domains[measure.domain]
            )
        worse = np.sign(measure.converting[0] - measure.stable[0])
        columns[name] = _with_moments(worse * latent, measure, side)
    for categories, order in ((_CATEGORIES, None), (_BY_SEVERITY, severity + rng.normal(size=n))):
        for name, counts in categories.items():
            ranks = rng.permutation(n) if order is None else order.argsort().argsort()
            columns[name] = np.repeat(list(counts), [count[side] for count in counts.values()])[
                ranks
            ]
    return pd.DataFrame(columns).iloc[rng.permutation(n)].reset_index(drop=True)


def _with_moments(latent: Floats, measure: Measure, side: int) -> Floats:
    """Scores on the measure's own scale, whose mean and deviation are close to the table's."""
    mean, deviation = (measure.stable, measure.converting)[side]
    standard = (latent - latent.mean()) / latent.std(ddof=1)
    centre = mean
    spread = deviation
    for _ in range(200):
        scores = np.clip(
            np.round((centre + spread * standard) / measure.step) * measure.step,
            measure.least,
            measure.most,
        )
        centre = centre + (mean - scores.mean()) / 4
        spread = spread + (deviation - scores.std(ddof=1)) / 4
    return np.asarray(scores.round(1) + 0.0)
