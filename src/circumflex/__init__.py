"""R caret's workflow in Python: same seed, same numbers.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

import lazy_loader

from circumflex.errors import nearest as _nearest

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"


def __getattr__(name: str) -> object:
    if name in __all__:
        return _load(name)
    meant = _nearest(name, sorted(__all__, key=str.islower, reverse=True))
    hint = "" if meant is None else f" Did you mean {meant!r}?"
    raise AttributeError(f"circumflex has no {name!r}.{hint}")
