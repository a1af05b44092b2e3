"""The names of all of caret 7.0-1's methods, ours or not, and the R packages that each needs."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path


@functools.cache
def caret_packages() -> Mapping[str, list[str]]:
    return dict(json.loads(Path(__file__).with_suffix(".json").read_text("utf-8")))
