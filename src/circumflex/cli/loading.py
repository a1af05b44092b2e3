"""Open the saved model that a command was given."""

from pathlib import Path

from circumflex.training.saved import SavedModel, load


def open_model(path: Path, trust: bool) -> SavedModel:
    if not trust:
        return load(path)
    import rbridge

    return rbridge.load(path, trust=True)
