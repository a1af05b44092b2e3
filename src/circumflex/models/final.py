"""A final model as R shows it: its printed form, and its parts under R's names."""

import html
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from circumflex.errors import UndefinedError, listing
from circumflex.types import Option

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class FinalModel(Mapping[str, Any]):
    """What R's `fit$finalModel` shows. Its parts are attributes, with `_` for R's `.`.

    Examples
    --------
    >>> import circumflex as cx
    >>> fit = cx.train("Class ~ tau", cx.ad_data(), "glm", control=cx.TrainControl("none"))
    >>> fit.final_model.coefficients.index.tolist()
    ['(Intercept)', 'tau']
    """

    text: str
    """What it prints."""
    parts: Mapping[str, Option]
    """Its parts by name, such as a forest's `confusion`. It is also a mapping of those."""
    summary_text: str | None = None
    """What `summary` prints, if that says more."""
    draw: Callable[[], "Figure"] | None = None
    """What makes its plot, if it has one."""

    def summary(self) -> "FinalModel":
        """The same model, which now prints what R's `summary` does, if that says more."""
        return FinalModel(self.summary_text or self.text, self.parts, None, self.draw)

    def plot(self) -> "Figure":
        """What R's `plot` draws of it, such as a tree or a forest's error curve."""
        if self.draw is None:
            raise UndefinedError("This kind of model has no plot of its own. Try var_imp(fit).")
        return self.draw()

    def __getattr__(self, name: str) -> Any:
        parts = vars(self).get("parts", {})
        if name not in parts:
            raise AttributeError(f"This model has no part {name!r}. It has {listing(parts, 40)}.")
        return parts[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.parts]

    def __getitem__(self, name: str) -> Any:
        return self.parts[name.replace(".", "_")]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text)}</pre>"
