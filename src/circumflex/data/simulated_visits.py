"""A small simulated table of visits, to try the time windows on."""

import numpy as np
import pandas as pd

# Each test's mean, deviation, and correlation with the severity that drives conversion.
_TESTS = {
    "delayed_recall": (6, 3, -0.75),
    "immediate_recall": (22, 5, -0.6),
    "trails_b_seconds": (140, 45, 0.45),
    "category_fluency": (16, 4.5, -0.4),
    "orientation": (9, 1, -0.3),
    "digit_span": (9, 2, 0),
    "depression": (4, 2, 0),
    "age": (72, 7, 0.25),
    "education": (12, 3.5, 0),
}


def simulated_visits(n_subjects: int = 220, seed: int = 2018) -> pd.DataFrame:
    """Simulated people with mild impairment, seen about yearly until dementia or drop-out.

    Parameters
    ----------
    n_subjects : int, default 220
        The number of people.
    seed : int, default 2018
        The seed of the simulation.

    Returns
    -------
    DataFrame
        A row per simulated visit, with the columns `id`, `date` and `diagnosis`, and test scores.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.simulated_visits(30)["id"].nunique()
    30
    """
    rng = np.random.default_rng(seed)
    visits = []
    for number in range(1, n_subjects + 1):
        severity = rng.normal()
        sex = rng.choice(["female", "male"])
        onset = rng.weibull(1.5) * 5.5 * np.exp(-0.85 * severity)
        n_visits = rng.integers(1, 9)
        first = pd.Timestamp("2012-01-01") + pd.Timedelta(days=int(rng.integers(1500)))
        own = {
            name: link * severity + np.sqrt(1 - link**2) * rng.normal()
            for name, (*_, link) in _TESTS.items()
        }
        for year in range(n_visits):
            years = year + (rng.normal(0, 0.12) if year else 0)
            scores = {
                name: max(0, round(mean + spread * (own[name] + 0.15 * link * years)))
                for name, (mean, spread, link) in _TESTS.items()
            }
            scores |= {"age": round(72 + 7 * own["age"] + years)}
            scores = {
                name: score
                for name, score in scores.items()
                if name == "age" or rng.random() > 0.03
            }
            date = first + pd.Timedelta(days=round(365.25 * years))
            diagnosis = "dementia" if years > onset else "MCI"
            visits.append(
                {
                    "id": f"SIM{number:03}",
                    "date": f"{date:%Y-%m-%d}",
                    "diagnosis": diagnosis,
                    "sex": sex,
                }
                | scores
            )
            if diagnosis == "dementia":
                break
    return pd.DataFrame(visits, columns=["id", "date", "diagnosis", "sex", *_TESTS])
