"""A study as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from circumflex.report import style
from circumflex.report.wording import joined

NOTHING = "\u2013"


def as_bytes(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    with style.style():
        figure.savefig(
            content,
            format=kind,
            metadata={"Creator": None, "Date": None} if kind == "svg" else {"Software": None},
        )
    return content.getvalue()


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


def render(template: str, drawn: Mapping[str, Figure], **context: Any) -> str:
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
    images = {
        name: base64.b64encode(as_bytes(figure, "svg")).decode() for name, figure in drawn.items()
    }
    return environment.get_template(f"{template}.html").render(
        images=images, limits=_limits, **context
    )
