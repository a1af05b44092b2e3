"""What every result with a final model can do."""

import os
from typing import Any

import pandas as pd

from circumflex.data.labels import Label
from circumflex.data.table import Table
from circumflex.display import Displayed
from circumflex.models.contract import Predictions
from circumflex.rcompat.stream import StreamState
from circumflex.training.learner import FittedModel


class Fitted(Displayed):
    model: FittedModel
    start: StreamState

    @property
    def seed(self) -> int | None:
        """The seed that reproduces this result, unless it came from a stream in progress."""
        return self.start.seed

    @property
    def event(self) -> Label:
        return self.model.outcome.event

    @property
    def final_model(self) -> Any:
        """The fitted scikit-learn estimator or, for our own methods, their arrays by name."""
        state = self.model.state
        return state["estimator"][0] if "estimator" in state else dict(state)

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The table that the final model was chosen from, and the choice."""
        raise NotImplementedError

    def predict(self, new: Any) -> "pd.Series[Any]":
        """The final model's class or value for each new row. Columns are matched by name."""
        return self.model.predict(new)

    def predict_proba(self, new: Any) -> pd.DataFrame:
        """The final model's probability of each class, with the event first."""
        return self.model.predict_proba(new)

    def predict_table(self, table: Table) -> Predictions:
        return self.model.predict_table(table)

    def save(self, path: str | os.PathLike[str], *, with_data: bool = False) -> None:
        """Write the final model for `load`. knn and the kernel methods keep training rows in it.

        with_data: keep all the data too, so that `circumflex check` needs no other file.
        """
        from circumflex.storage import models

        models.save(self, path, with_data)
