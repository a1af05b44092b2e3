"""What every result with a final model can do."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.labels import Label
from circumflex.data.ranges import Ranges, extrapolations, ranges_of
from circumflex.data.table import Table
from circumflex.drawing.display import Displayed
from circumflex.errors import FitError, InputError, UndefinedError, warn
from circumflex.models.contract import Described, Predictions
from circumflex.models.final import FinalModel
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.storage.archive import write_archive
from circumflex.training.coefficients import coefficient_table
from circumflex.training.model import FittedModel
from circumflex.training.model_format import FORMAT, contents_of
from circumflex.training.provenance import Provenance
from circumflex.types import Estimator, PathLike, TableLike


class Fitted(Displayed):
    model: FittedModel
    start: StreamState
    """The state of R's random numbers when the call began."""

    @property
    def seed(self) -> int | None:
        """The seed that reproduces this result, unless it came from a stream in progress."""
        return self.start.seed

    @property
    def event(self) -> Label:
        """The class that counts as positive."""
        return self.model.outcome.event

    @property
    def final_model(self) -> FinalModel | Estimator:
        """The model as R prints it, with its parts; or the fitted scikit-learn estimator."""
        model = self.model
        method = self.model.method
        columns = model.pipeline.columns_after().table().columns
        coefficients = None
        if method.equation is not None:
            with contextlib.suppress(UndefinedError):  # svmLinear has none for three classes.
                coefficients = self.coefficients
        shown = method.final_model(
            Described(
                method.label, model.state, columns, model.outcome, model.settings, coefficients
            )
        )
        return cast(FinalModel | Estimator, shown)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The terms of a linear final model, in the units of your columns.

        With two classes they give the log odds of the event. R models the second level, so its
        signs are opposite where the event is the first. With more classes there is a block of
        rows for each. center, scale, range and pca are undone; after a step that bends a column,
        its term is labelled with that step. A term that others explain in full is NaN.

        Returns
        -------
        pandas.DataFrame
            A row per term, "(Intercept)" first, and the column `estimate`. lm and glm also give
            `std_error`, `statistic`, `p_value`, and Wald's 95% limits `lower` and `upper`. Those
            are left out after sampling or selection, where they would not hold.

        Examples
        --------
        >>> import circumflex as cx
        >>> data = {"x": [0, 0, 0, 0, 1, 1, 1, 1], "y": [0, 0, 0, 1, 0, 1, 1, 1]}
        >>> fit = cx.train("y ~ x", data, method="glm", control=cx.TrainControl("none"))
        >>> fit.coefficients[["estimate", "std_error"]].round(4)
        log odds of 1  estimate  std_error
        (Intercept)     -1.0986     1.1547
        x                2.1972     1.6330
        """
        return coefficient_table(self.model, self.is_prespecified)

    @property
    def is_prespecified(self) -> bool:
        """The model was fitted to the rows as given, and the outcome did not choose its columns."""
        return False

    @cached_property
    def ranges(self) -> Ranges:
        """The smallest and largest training value of each number that the model reads."""
        data: Dataset = self.data  # type: ignore[attr-defined]
        return ranges_of(data.predictors.select(self.model.predictors))

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The table that the final model was chosen from, and the choice."""
        raise NotImplementedError

    def predict(self, new: TableLike | None = None, *, seed: Seed = None) -> pd.Series:
        """The final model's class or value for each new row.

        Parameters
        ----------
        new : table, optional
            The new rows. Columns are matched by name, and others are ignored. By default the
            training rows, which gives fitted values: those are no estimate of performance.
        seed : int or RStream, optional
            Ties are settled by lot. Pass a script's `RStream` to advance it as R does. By default
            the draws follow on from the final fit, so that every call gives the same answer.

        Returns
        -------
        Series
            With the row labels of `new`.

        Examples
        --------
        >>> import circumflex as cx
        >>> ad = cx.ad_data()
        >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
        >>> control = cx.TrainControl("cv", 3)
        >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
        >>> fit.predict(x.head(3)).tolist()
        ['Control', 'Impaired', 'Control']
        """
        predictions, index = self.predict_rows(new, self._stream(seed))
        return self.model.outcome.labels(predictions.predicted[0], index)

    def predict_proba(self, new: TableLike | None = None, *, seed: Seed = None) -> pd.DataFrame:
        """The final model's probability of each class, with the event first.

        Parameters
        ----------
        new : table, optional
            The new rows. Columns are matched by name, and others are ignored. By default the
            training rows, which gives fitted values: those are no estimate of performance.
        seed : int or RStream, optional
            Ties are settled by lot. Pass a script's `RStream` to advance it as R does. By default
            the draws follow on from the final fit, so that every call gives the same answer.

        Returns
        -------
        DataFrame
            A row for each new row, and a column for each class.

        Examples
        --------
        >>> import circumflex as cx
        >>> ad = cx.ad_data()
        >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
        >>> control = cx.TrainControl("cv", 3)
        >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
        >>> fit.predict_proba(x.head(2)).round(3)
           Impaired  Control
        0     0.485    0.515
        1     0.712    0.288
        """
        levels = self.model.outcome.levels
        method = self.model.method
        if not levels:
            raise InputError("A regression has no probabilities. Use predict.")
        if not method.gives_probabilities:
            raise InputError(f"{method.name} has no predict_proba. Use predict.")
        stream = self._stream(seed)
        if stream is not None and not method.draws_in_any_prediction:
            stream = stream.snapshot().resume()  # R draws only when it is asked for classes.
        predictions, index = self.predict_rows(new, stream)
        if np.isnan(predictions.probabilities).any():
            raise FitError("This model gives no probabilities: a class had too few training rows.")
        return pd.DataFrame(predictions.probabilities[0], index, list(levels))

    def _stream(self, seed: Seed) -> RStream | None:
        return None if seed is None else open_stream(seed, self.model.settings.rounding)

    def _training_rows(self) -> tuple[Table, "pd.Index[Any]"]:
        data: Dataset | None = getattr(self, "data", None)
        if data is None:
            raise InputError("This model does not hold its training rows. Pass rows to predict.")
        index = pd.RangeIndex(data.n_rows) if data.given is None else data.given.rows_in_use.index
        return data.predictors, index

    def predict_rows(
        self, new: Any, stream: RStream | None = None
    ) -> tuple[Predictions, "pd.Index[Any]"]:
        """The predictions for a user's rows, and those rows' labels."""
        if new is None:
            table, index = self._training_rows()
        else:
            table, index = self.model.read(new)
            self.warn_of_extrapolation(table)
        return self.model.predict_table(table, stream), index

    def warn_of_extrapolation(self, table: Table) -> None:
        for sentence in extrapolations(table, self.ranges):
            warn(sentence)

    def predict_table(self, table: Table) -> Predictions:
        return self.model.predict_table(table)

    def save(self, path: PathLike, *, with_data: bool = False) -> None:
        """Write the final model for `load`. knn and the kernel methods keep training rows in it.

        Parameters
        ----------
        path : str or path
            The file to write. It is replaced whole or not at all.
        with_data : bool, default False
            Keep all the data too, so that `circumflex check` needs no other file.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import circumflex as cx
        >>> ad = cx.ad_data()
        >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
        >>> control = cx.TrainControl("cv", 3)
        >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fit.save(pathlib.Path(folder, "model.cfx"), with_data=True)
        """
        results, best_tune = self.tuning()
        provenance = self.provenance(with_data)
        contents = {
            "description": self.description,
            "start": asdict(self.start),
            "results": results.to_dict("list"),
            "best_tune": best_tune,
            "model": contents_of(self.model),
            "provenance": provenance and asdict(provenance),
            "ranges": [(name, *limits) for name, limits in self.ranges.items()],
            "is_prespecified": self.is_prespecified,
        }
        write_archive(path, FORMAT, contents)

    @property
    def description(self) -> Sequence[str]:
        """The title and the facts that it prints."""
        shown = self.display()
        return shown.title, *shown.facts

    def provenance(self, with_data: bool) -> Provenance | None:
        """Only train, rfe and sbf have one. A study is checked through its folder."""
        if with_data:
            raise InputError("with_data is for results of train, rfe and sbf. Leave it out.")
        return None

    def titled(self, subject: str) -> str:
        """The title of a plot."""
        if self.model.outcome.task != "two-class":
            return subject
        return f"{subject}; the event is {self.event}"
