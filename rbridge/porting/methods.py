"""The method that a saved object names: our own if there is one, and otherwise caret's in R.

Only its name and its literal arguments are taken from the file. The functions that the object
stores are never read: R runs those of the caret that is installed.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from circumflex.data.dataset import Dataset
from circumflex.data.files.r_values import Node
from circumflex.data.outcome import Task
from circumflex.models.caret_methods import caret_packages
from circumflex.models.contract import Method
from circumflex.models.external import MethodRequest
from circumflex.models.registry import METHODS, find_method
from rbridge.any_method.description import describe
from rbridge.any_method.source import method as method_in_r
from rbridge.porting import arguments
from rbridge.porting.refusals import refuse
from rbridge.porting.source import Named

Dots = list[tuple[str, Node]]
_HARMLESS_FUNCTIONS = {"abs", "all", "class", "exp", "identity", "log", "max", "mean", "min"}


class StoredMethod(NamedTuple):
    name: str
    record: Method

    def arguments(self, dots: Dots, grid: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """`method=` and its options, from the arguments that R's call passed on to the model."""
        if not is_fitted_by_r(self.name):
            return {"method": self.name} | arguments.model_options(dots, self.record)
        options = {}
        for name, node in dots:
            if not name:
                refuse(f"an argument without a name for {self.name}", "so its place is unknown")
            options[name] = arguments.option_value(name, node)
        self._require_no_function_named([options, grid])
        text = f"{self.name!r}, **{options!r}" if options else repr(self.name)
        return {"method": Named(f"rbridge.method({text})", method_in_r(self.name, **options))}

    def _require_no_function_named(self, values: Any) -> None:
        """Many R functions call whatever function a word names, such as "system"."""
        functions = set(describe(self.name)["basic_functions"]) - _HARMLESS_FUNCTIONS
        for word in functions.intersection(_words_in(values)):
            refuse(f"the word {word!r} for {self.name}", "which names a function that R might run")


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _words_in(each)


def is_fitted_by_r(name: str) -> bool:
    return name not in METHODS and name in caret_packages()


def stored_method(name: str, task: Task, data: Dataset) -> StoredMethod:
    if not is_fitted_by_r(name):
        return StoredMethod(name, find_method(name, task))
    return StoredMethod(name, method_in_r(name).method_for(MethodRequest(data, None, {}))[0])
