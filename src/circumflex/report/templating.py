"""The report's templates, and how they write numbers."""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from circumflex.report.wording import joined

NOTHING = "\u2013"


def _fixed(value: Any, decimals: int = 3) -> str:
    return NOTHING if pd.isna(value) else f"{value:.{decimals}f}".replace("-", "\u2212")


def _figures(value: Any) -> str:
    """Two decimals, or three significant digits for a small number."""
    return (
        _fixed(value, 2)
        if pd.isna(value) or value == 0 or abs(value) >= 1
        else f"{value:#.3g}".replace("-", "\u2212")
    )


def _p_value(value: Any) -> str:
    return "<0.001" if value < 0.001 else _fixed(value)


def _limits(lower: Any, upper: Any) -> str:
    return "undefined" if pd.isna(lower) else f"{lower:.3f}\u2013{upper:.3f}"


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "fixed": _fixed,
        "figures": _figures,
        "p": _p_value,
        "joined": joined,
        "count": "{:,}".format,
    }
    environment.tests["present"] = pd.notna
    return environment.get_template(f"{name}.html", globals={"limits": _limits})
