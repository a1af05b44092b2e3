"""A study as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from circumflex.drawing import style
from circumflex.report.templating import template
from circumflex.report.verdict import with_verdict


def as_bytes(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    with style.style():
        figure.savefig(
            content,
            format=kind,
            metadata={"Creator": None, "Date": None} if kind == "svg" else {"Software": None},
        )
    return content.getvalue()


def render(
    name: str, drawn: Mapping[str, Figure], verdict: Mapping[str, Any] | None, **context: Any
) -> str:
    images = {
        key: base64.b64encode(as_bytes(figure, "svg")).decode() for key, figure in drawn.items()
    }
    return with_verdict(template(name).render(images=images, **context), verdict)
