"""The protocols that a study file can name."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from circumflex.protocols.grassi.settings import Grassi
from circumflex.protocols.grassi.study import GrassiResult, run_grassi
from circumflex.protocols.pereira.cohorts import WHOLE_TABLE
from circumflex.protocols.pereira.settings import Pereira
from circumflex.protocols.pereira.study import PereiraResult, run_pereira
from circumflex.study import findings
from circumflex.training.fitted import Fitted

Study = GrassiResult | PereiraResult


@dataclass(frozen=True)
class Protocol:
    title: str
    settings: type[Grassi] | type[Pereira]
    run: Callable[..., Study]
    """(settings, table, outcome, event, seed, runner)"""
    as_published_only: Mapping[str, int]
    """The settings that leave out all but the paper's own analysis."""
    models: Callable[[Any], Mapping[str, Fitted]]
    findings: Callable[[Any], dict[str, Any]]
    name: str

    @property
    def report(self) -> Any:
        """The module with its `draw`, `context` and `methods`. Importing it takes a while."""
        return importlib.import_module(f"circumflex.report.{self.name}")


def _window_models(study: PereiraResult) -> dict[str, Fitted]:
    return {
        "model" if name == WHOLE_TABLE else f"model_{name}": each.selection
        for name, each in study.windows.items()
    }


PROTOCOLS = {
    "grassi": Protocol(
        title="The study of Grassi 2018",
        settings=Grassi,
        run=run_grassi,
        as_published_only={"outer_folds": 0, "permutations": 0},
        models=lambda study: {"model": study},
        findings=findings.of_grassi,
        name="grassi",
    ),
    "pereira": Protocol(
        title="The feature-selection ensemble of Pereira 2018",
        settings=Pereira,
        run=run_pereira,
        as_published_only={"outer_folds": 0},
        models=_window_models,
        findings=findings.of_pereira,
        name="pereira",
    ),
}
