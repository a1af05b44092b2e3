"""Phrases that every study's methods paragraph needs."""

import platform
from collections.abc import Sequence
from importlib.metadata import version


def software_versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("circumflex", "numpy", "numba")}
    return packages | {"Python": platform.python_version()}


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def software_sentence(as_in: str | None = None) -> str:
    software = joined([f"{name} {number}" for name, number in software_versions().items()])
    release = as_in or "caret 7.0-1"
    return f"The software was {software}, following the computations of R\u2019s {release}."


def recalibration_sentences(held_out_by: str) -> list[str]:
    return [
        "The saved model was recalibrated by logistic regression, with Platt\u2019s targets and a "
        f"positive slope, on the log odds of its held-out probabilities from {held_out_by}.",
        "Their mean risk is the cohort\u2019s share of events, and that share is the threshold of "
        "the model\u2019s classes.",
    ]


def opening_sentence(author: str) -> str:
    return (
        f"The analysis follows {author} et al. (2018); what that paper leaves open is stated here."
    )
