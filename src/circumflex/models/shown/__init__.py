"""How each method's final model prints, and its parts under R's names.

A model that was saved in an older format lacks some arrays. What needs them is then left out.
"""

import importlib
from collections.abc import Callable

from circumflex.models.contract import Described


def shown(place: str) -> Callable[[Described], object]:
    """The function `module.name` of this folder, as a `Method.final_model`.

    It is imported when it is first used, so that no kernel's cache depends on how a model prints.
    """
    module, name = place.split(".")

    def show(model: Described) -> object:
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)(model)

    return show
