"""Recorded answers of R, and the fingerprints that tell when they no longer apply."""

import base64
import dataclasses
import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.formula import Formula
from circumflex.errors import InputError
from circumflex.inference.roc import Roc
from circumflex.inference.scoring import Metric, Summary
from circumflex.models.contract import Method
from circumflex.storage.files import write_bytes
from circumflex.training.learner import Learner
from rbridge.session import Reply

FORMAT = "circumflex R answer"
VERSION = 2
_BITS_KEPT = 40

_INPUTS = {  # What a result was computed from. Any other dataclass counts whole.
    "TrainResult": ("data", "call", "start"),
    "RfeResult": ("data", "call", "start", "functions"),
    "SbfResult": ("data", "call", "start", "functions"),
    "Functions": ("name", "learner", "tuning"),
    "VarImp": ("source", "scaled", "use_model"),
    "PreProcess": ("table", "method", "options"),
    "ConfusionMatrix": ("table", "event", "prevalence"),
    "Differences": ("source", "level"),
    "Resampled": ("fits",),
    "Roc": ("is_event", "scores"),
    "PairScores": ("origin",),
    "Interval": ("source", "method", "level", "n_boot", "start"),
    "Comparison": ("sources", "method", "n_boot", "start"),
    "RepeatedRfe": ("runs",),
    "Nested": ("source", "outer", "limits", "start"),
    "Tournament": ("fit",),
    "EnsembleResult": ("data", "settings", "start"),
    "Search": ("data", "settings", "start"),
    "GrassiResult": ("search", "settings"),
    "PereiraResult": ("windows", "settings"),
    "WindowResult": ("selection",),
    "Dataset": ("variables", "outcome", "formula", "weights", "groups"),
    "Formula": ("text",),
    "DummyVars": ("given", "full_rank", "sep"),
}
_FIELDS_IN_FORMAT_1 = {  # Of the classes that have gained fields since, or that counted whole then.
    "Column": ("name", "levels", "ordered", "unused"),
    "Dataset": ("variables", "outcome", "formula", "weights", "groups", "set_aside"),
    "Outcome": ("name", "levels", "codes", "categorical"),
    "Scoring": ("metric", "summaries", "own"),
    "Settings": ("class_probs", "rounding", "options", "mixes_up_pairs"),
    "Learner": ("method", "steps", "settings", "as_in", "step_options", "sampling"),
}
_NETWORK_OPTIONS = ("maxit", "MaxNWts", "trace", "rang", "linout")
_OPTIONS_IN_FORMAT_1 = {  # Those counted even at their defaults.
    "gbm": ("bag.fraction", "verbose"),
    "lda": ("tol",),
    "multinom": _NETWORK_OPTIONS,
    "nnet": _NETWORK_OPTIONS,
    "rf": ("ntree", "nodesize", "importance"),
    **dict.fromkeys(("svmLinear", "svmPoly", "svmRadial"), ("epsilon",)),
}


class _Fingerprint:
    """Arrays within data count as the data, and all else as the call."""

    def __init__(self) -> None:
        self.digests = {"data": hashlib.sha256(), "call": hashlib.sha256()}

    def inputs_of(self, value: Any) -> dict[str, Any]:
        if type(value).__name__ == "PairScores" and value.origin is None:
            return {"matrix": value.matrix}
        for kind in type(value).__mro__:
            if kind.__name__ in _INPUTS:
                return {name: getattr(value, name) for name in _INPUTS[kind.__name__]}
        return _set_fields(value)

    def counts_at_default(self, method: Method, option: str) -> bool:
        """None does, so that a release may add an option without staling records."""
        return False

    def _with_set_options(self, learner: Learner) -> Learner:
        method, defaults = learner.method, learner.method.defaults
        options = {
            name: value
            for name, value in learner.settings.options.items()
            if self.counts_at_default(method, name) or not _is_default(value, defaults.get(name))
        }
        settings = dataclasses.replace(learner.settings, options=options)
        return dataclasses.replace(learner, settings=settings)

    def key(self) -> dict[str, str]:
        return {part: digest.hexdigest() for part, digest in self.digests.items()}

    def add(self, value: Any, part: str = "call") -> None:
        if isinstance(value, Dataset | Roc) or type(value).__name__ == "Table":
            part = "data"
        if isinstance(value, Learner):
            value = self._with_set_options(value)
        if isinstance(value, Method | Metric | Summary):
            self.add(value.name, part)
        elif dataclasses.is_dataclass(value):
            self.add(self.inputs_of(value), part)
        elif isinstance(value, pd.DataFrame | Mapping):
            self.add(
                [
                    (str(name), each)
                    for name, each in sorted(value.items(), key=lambda item: str(item[0]))
                ],
                part,
            )
        elif isinstance(value, np.ndarray | pd.Series) and value.dtype.kind in "biuf":
            self.digests[part].update(repr(value.shape).encode() + _rounded(value).tobytes())
        elif isinstance(value, list | tuple | range | np.ndarray | pd.Series):
            self.add(len(value), part)
            for each in value:
                self.add(each, part)
        else:
            self.digests[part].update(_word(value).encode() + b"\0")


class _FingerprintInFormat1(_Fingerprint):
    """Format 1 hashed our reading of a formula, which can be retraced only for a sum of columns.

    For other data the key has no part "data", and the numbers alone tell if the record applies.
    """

    knows_data = True

    def inputs_of(self, value: Any) -> dict[str, Any]:
        if isinstance(value, Dataset) and value.formula is not None:
            has_logical = any(column.logical for column in value.variables.columns)
            self.knows_data &= not has_logical and value.repeated_subject is None
        if isinstance(value, Formula):
            return self._formula(value)
        if fields := _FIELDS_IN_FORMAT_1.get(type(value).__name__):
            return {name: held for name, held in _set_fields(value).items() if name in fields}
        inputs = super().inputs_of(value)
        return {"effort" if name == "limits" else name: held for name, held in inputs.items()}

    def counts_at_default(self, method: Method, option: str) -> bool:
        return option in _OPTIONS_IN_FORMAT_1.get(method.name, ())

    def _formula(self, formula: Formula) -> dict[str, Any]:
        names = [name.strip(" `") for name in formula.text.partition("~")[2].split("+")]
        is_sum = names == ["."] or names == list(formula.expressions)
        if not is_sum or formula.left is not None:
            self.knows_data = False
            return {}
        return {
            "text": formula.text,
            "response": formula.response,
            "inputs": formula.inputs,
            "expressions": [f"column{formula.inputs.index(name)}" for name in formula.names],
            "terms": formula.terms,
        }

    def key(self) -> dict[str, str]:
        return super().key() if self.knows_data else {"call": super().key()["call"]}


def _set_fields(value: Any) -> dict[str, Any]:
    """A field at its default is left out, so that a release may add one without staling records."""
    return {
        each.name: held
        for each in dataclasses.fields(value)
        if not _is_default(held := getattr(value, each.name), each.default)
    }


def _is_default(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


def _rounded(values: Any) -> Any:
    """Data that another machine computed may differ in their last bits."""
    fractions, exponents = np.frexp(np.nan_to_num(np.asarray(values, np.float64), nan=2.0**1000))
    return (np.ldexp(np.round(fractions * 2**_BITS_KEPT), exponents - _BITS_KEPT) + 0.0).astype(
        "<f8"
    )


def _word(value: Any) -> str:
    if isinstance(value, int | float | np.number) and not isinstance(value, bool):
        return f"{value:.12g}"
    return str(getattr(value, "__qualname__", value))


def fingerprint(result: object, max_fits: int | None, version: int = VERSION) -> dict[str, str]:
    """The key that a record of this result has in the given version of the format."""
    found = _FingerprintInFormat1() if version == 1 else _Fingerprint()
    found.add([type(result).__name__, result, max_fits])
    return found.key()


@dataclasses.dataclass(frozen=True)
class Record:
    key: dict[str, str]
    is_managed: bool
    """The R that answered was the pinned one."""
    reply: Reply
    version: int = VERSION
    """Answers in format 1 come from an R that had our patches and our model matrix."""

    @property
    def versions(self) -> dict[str, str]:
        return {name: version[0] for name, version in self.reply.answer["versions"].items()}

    def write(self, path: Path) -> None:
        content = {
            "format": FORMAT,
            "version": self.version,
            "key": self.key,
            "managed": self.is_managed,
        }
        content |= {"warnings": self.reply.warnings, "answer": self.reply.answer}
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, json.dumps(content, default=_packed, indent=1).encode() + b"\n")


def _packed(array: Any) -> dict[str, Any]:
    doubles = base64.b64encode(zlib.compress(array.astype("<f8").tobytes())).decode()
    return {"$shape": "x".join(map(str, array.shape)), "$doubles": doubles}


def _unpacked(node: dict[str, Any]) -> Any:
    if "$doubles" not in node:
        return node
    doubles = np.frombuffer(zlib.decompress(base64.b64decode(node["$doubles"])), "<f8")
    return doubles.reshape([int(size) for size in node["$shape"].split("x")]).copy()


def read_record(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes(), object_hook=_unpacked)
        if content["format"] == FORMAT and content["version"] <= VERSION:
            reply = Reply(content["answer"], content["warnings"])
            return Record(content["key"], content["managed"], reply, content["version"])
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(f"{path} is damaged ({error}). Renew it with pytest --r-record.") from None
    raise InputError(
        f"{path} has format version {content['version']}, which needs a newer circumflex."
    )
