"""Hand R the data as the user gave them, and write the lines that a caret user would start with."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.arithmetic import FUNCTIONS
from circumflex.data.dataset import Dataset
from circumflex.data.formula import parse_formula
from circumflex.data.given import Given
from circumflex.data.outcome import Outcome, is_indicator
from circumflex.data.table import Table, as_pandas
from rbridge.rds import type_in_r
from rbridge.replay.findings import Answer, Findings
from rbridge.script import Code, Script, call, literal, quoted

_RESERVED_WORDS = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
    *("NA_integer_", "NA_real_", "NA_character_", "NA_complex_"),
}
_PREDICTORS_THAT_CARET_OVERWRITES = {"y", "Class"}
_COLUMNS_BESIDE_PROBABILITIES = {
    *("pred", "obs", "rowIndex", "weights", "Resample", "parameter"),
    *("Variables", "Overall", "var", "predictions"),
}
_FUNCTIONS = {*FUNCTIONS, "factor", "as.factor", "poly"}
_TOKEN = re.compile(
    r"`(?P<quoted>[^`]+)`|\.?\d[\d.]*(?:[eE][-+]?\d+)?|(?P<word>[\w.]+)(?P<bracket>\s*\()?"
)
_POLY_ARGUMENTS = re.compile(r", ?(degree ?=|raw ?= ?(TRUE|FALSE)(?![\w.]))")
_OPERATORS = re.compile(r"[-+*/^:~(), ]*")
_LONGEST_LISTING = 600
_WEIGHTS = Code("case_weights")
_COMPLETE = Code("complete")


def is_plain_name(name: str) -> bool:
    """Whether R takes the name without quotes, and caret does not mistake it for an intercept."""
    is_syntactic = re.fullmatch(r"[A-Za-z][A-Za-z0-9._]*", name) and name not in _RESERVED_WORDS
    return bool(is_syntactic) and "Intercept" not in name


@dataclass(frozen=True)
class DataInR:
    """The expressions by which a call finds its data, once their lines have run."""

    frame: Code
    """The predictors or, with a formula, the whole frame."""
    formula: Code | None = None
    outcome: Code = Code("y")  # noqa: RUF009
    weights: Code | None = None
    groups: Code | None = None
    rows: Code | None = None
    """The rows to train on, if not all."""
    new_rows: Code | None = None
    """The rows that the final model is to predict, if not those."""
    omits_gaps: bool = False
    """Whether `rows` are those that `na.omit` keeps."""
    has_gaps: bool = False
    has_single_levels: bool = False
    is_matrix: bool = False
    """Whether `frame` is a model matrix that we made."""
    is_raw: bool = False
    """Whether R starts from the user's own frame."""
    guarded_formula: Code | None = None
    """The formula, read from its text where only the allowed functions exist."""

    @property
    def takes_formula(self) -> bool:
        """Whether a call can be given the formula and the frame."""
        return self.formula is not None and (self.rows is None or self.omits_gaps)

    @property
    def frame_in_use(self) -> Code:
        return Code(f"{self.frame}[{self.rows}, ]") if self.rows else self.frame

    def weights_for(self, takes_formula: bool) -> Code | None:
        """With a formula, `na.omit` drops the weights of incomplete rows itself."""
        if self.weights and self.omits_gaps and not takes_formula:
            return Code(f"{self.weights}[{self.rows}]")
        return self.weights

    @property
    def y(self) -> Code:
        return Code(f"{self.outcome}[{self.rows}]") if self.rows else self.outcome

    @property
    def x(self) -> Code:
        return self._predictors(self.rows)

    @property
    def new_x(self) -> Code:
        return self._predictors(self.new_rows or self.rows)

    def _predictors(self, rows: Code | None) -> Code:
        x = call("formula_matrix", self.formula, self.frame) if self.formula else self.frame
        x = call("as.matrix", x) if self.is_matrix else x
        return Code(f"{x}[{rows}, , drop = FALSE]") if rows else x

    def with_single_levels_as_zero(self) -> "DataInR":
        return replace(self, frame=call("single_levels_as_zero", self.frame))

    def formula_arguments(self) -> dict[str, Any]:
        """What follows the formula in a call. Steps that impute need the incomplete rows."""
        if self.omits_gaps:
            return {"data": self.frame, "na.action": Code("na.omit")}
        return {"data": self.frame, "na.action": Code("na.pass") if self.has_gaps else None}

    def coded(self) -> Code | None:
        """R's own model matrix and outcome, for `compare_coding`."""
        guarded = replace(self, formula=self.guarded_formula)
        return call("coded_data", guarded.x, self.y) if self.is_raw else None


def compare_coding(data: Dataset, answer: Answer, findings: Findings) -> bool:
    """Compare our model matrix and outcome with those that R made of the user's frame."""
    coded = answer.get("coded")
    if coded is None:
        if data.formula is not None and data.given is None:
            findings.taken_from_us.append("the model matrix")
        return True
    ours = data.predictors.values
    what = f"{len(ours):,} columns"
    agrees = findings.compare("model matrix", what, ours, coded["x"].T)
    return findings.compare("model matrix", "outcome", data.outcome.numbers, coded["y"]) and agrees


def made_in_r(script: Script, study: Code) -> DataInR:
    """Data that R has made itself: `study` is a list of x and y."""
    script.say_once("data", f"study <- {study}")
    return DataInR(Code("study$x"), outcome=Code("study$y"))


def put_data(
    script: Script,
    data: Dataset,
    new: Dataset | None = None,
    parameters: Collection[str] = (),
    is_rearranged: bool = False,
) -> DataInR:
    """Send the frame, and write the lines that make it ready for caret.

    new: other rows of the same frame, which the final model is to predict.
    parameters: the method's, which caret would confuse with classes of the same name.
    is_rearranged: sampling or a selection follows, in which caret adds columns of its own.
    """
    given = data.given
    new_rows = new and new.given and new.given.rows
    if given is None:
        given = _as_if_given(data, new)
        new_rows = None if new is None else data.n_rows + np.arange(new.n_rows)
    frame = given.frame[_columns_in_use(given)]
    response = data.formula.response if data.formula and given.formula else None
    taken = {_WEIGHTS.text, *(_PREDICTORS_THAT_CARET_OVERWRITES if is_rearranged else ())}
    needs_aliases = any(name.endswith("'") for name in data.predictors.names) or any(
        not is_plain_name(name) or (name in taken and name != response) for name in frame.columns
    )
    sent = script.send("data", frame, key=(id(given.frame), given.formula) if data.given else None)
    weights = _send_weights(script, data, given)
    if given.outcome is not None:
        y = script.send("outcome", given.outcome, key=id(given.outcome) if data.given else None)
        lines = [*predictor_lines(frame, sent, needs_aliases), f"y <- {y}"]
        lines += _outcome_lines(Code("y"), given.outcome, data.outcome, given.event, parameters)
        in_r = DataInR(Code("x"), weights=weights, is_matrix=data.formula is not None)
    else:
        assert given.formula is not None
        assert response is not None
        y = Code("data")[response] if is_plain_name(response) else _member("data", response)
        lines = [f"data <- {sent}"]
        lines += _outcome_lines(y, frame[response], data.outcome, given.event, parameters)
        more, in_r = formula_lines(given.formula, frame.columns, needs_aliases, weights)
        lines += more
    if given.omission is not None:
        script.use_caret_helpers()
        lines += _omission_lines(in_r, frame, given, weights)
    if any("alias(" in line or "read_formula(" in line for line in lines):
        script.use_caret_helpers()
    script.say_once("data", "", *lines)
    return replace(
        in_r,
        groups=_send_positions(script, "groups", data.groups),
        rows=_COMPLETE
        if given.is_every_complete_row
        else _send_positions(script, "rows", given.rows),
        omits_gaps=given.is_every_complete_row,
        new_rows=_send_positions(script, "new_rows", new_rows),
        has_gaps=bool(frame.isna().any(axis=None)),
        has_single_levels=any(map(_has_single_level, (cells for _, cells in frame.items()))),
        is_raw=data.given is not None,
    )


def _send_weights(script: Script, data: Dataset, given: Given) -> Code | None:
    omission = given.omission
    if omission is not None and omission.weights is not None and given.is_every_complete_row:
        return script.send("weights", omission.weights.to_numpy(np.float64, na_value=np.nan))
    return None if data.weights is None else script.send("weights", data.weights)


def _omission_lines(
    in_r: DataInR, frame: pd.DataFrame, given: Given, weights: Code | None
) -> list[str]:
    """R finds the complete rows itself, unless only some of them are in use."""
    assert given.omission is not None
    kept, lines = given.omission.kept, []
    if given.is_every_complete_row:
        parts = [in_r.frame, in_r.outcome]
        if in_r.formula:
            parts = [call("formula_frame", in_r.formula, in_r.frame)]
        is_complete = call("complete.cases", *parts, *([weights] if weights else []))
        lines.append(f"{_COMPLETE} <- which({is_complete})")
    for place, (name, cells) in enumerate(frame.items(), 1):
        is_text = type_in_r(cells) == "character"
        if is_text and (lost := set(cells.dropna()) - set(cells.iloc[kept])):
            if in_r.formula and not _is_bare_variable(str(name), given):
                continue
            column = f"{in_r.frame}[[{place}]]"
            labels = literal([quoted(label) for label in sorted(lost)])
            lines += [
                "# Text gets its levels after the incomplete rows have gone.",
                f"{column} <- factor({column}, exclude = c(NA, {labels}))",
            ]
    return lines


def _is_bare_variable(name: str, given: Given) -> bool:
    assert given.formula is not None
    return name in parse_formula(given.formula, list(given.frame.columns)).expressions


def _as_if_given(data: Dataset, new: Dataset | None) -> Given:
    """Our own table, where the user's frame is not at hand."""
    parts = [data] if new is None else [data, new]
    table = Table(data.predictors.columns, np.hstack([each.predictors.values for each in parts]))
    codes = np.concatenate([each.outcome.codes for each in parts])
    levels = data.outcome.level_texts
    outcome = pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels)) if levels else codes)
    rows = None if new is None else np.arange(data.n_rows)
    return Given(as_pandas(table), outcome, None, levels[0] if levels else None, rows)


def _send_positions(script: Script, name: str, positions: Any) -> Code | None:
    return None if positions is None else script.send(name, positions.astype(np.int32) + 1)


def _member(frame: str, name: str) -> Code:
    return Code(f"{frame}[[{quoted(name)}]]")


def _has_single_level(cells: "pd.Series[Any]") -> bool:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return len(cells.cat.categories) < 2
    return type_in_r(cells) == "character" and cells.nunique() < 2


def _columns_in_use(given: Given) -> list[str]:
    """A column that the formula cannot reach stays behind."""
    tokens = list(_TOKEN.finditer(given.formula or "."))
    named = {token["quoted"] or token["word"] for token in tokens}
    return [name for name in given.frame.columns if name in named or "." in named]


def predictor_lines(frame: pd.DataFrame, sent: Code, needs_aliases: bool) -> list[str]:
    names = literal([quoted(name) for name in frame.columns])
    is_listed = len(names) <= _LONGEST_LISTING and "" not in frame.columns
    lines = [f"x <- {sent}[{names}]" if is_listed else f"x <- {sent}"]
    if any(type_in_r(cells) == "character" for _, cells in frame.items()):
        lines.append("x[] <- lapply(x, function(v) if (is.character(v)) factor(v) else v)")
    if needs_aliases:
        lines.append("names(x) <- alias(names(x))  # caret cannot take some of these names.")
    return lines


def _outcome_lines(
    y: Code, cells: "pd.Series[Any]", outcome: Outcome, event: object, parameters: Collection[str]
) -> list[str]:
    """Classes become a factor whose first level is the event."""
    if not outcome.levels:
        conversions = {"character": "{}", "logical": "{}", "factor": "as.character({})"}
        if type_in_r(cells) not in conversions:
            return []
        return [f"{y} <- as.numeric({conversions[type_in_r(cells)].format(y)})"]
    is_ordered = isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered
    classes = call("factor", y, ordered=False if is_ordered else None)
    if event is not None or (is_indicator(outcome.levels) and not outcome.categorical):
        is_number = type_in_r(cells) in ("integer", "double")
        is_large = is_number and not 1e-4 <= abs(float(outcome.event) or 1) < 1e5
        first = call("as.character", outcome.event) if is_large else quoted(outcome.level_texts[0])
        classes = call("relevel", classes, first)
    lines = [f"{y} <- {classes}"]
    taken = {*_COLUMNS_BESIDE_PROBABILITIES, *parameters}
    if any(not is_plain_name(label) or label in taken for label in outcome.level_texts):
        digits = len(str(len(outcome.levels)))
        lines += [
            "# caret needs classes that are valid names. These sort as the real ones do.",
            f'levels({y}) <- sprintf("class%0{digits}d", rank(levels({y})))',
        ]
    return lines


def formula_lines(
    text: str, columns: Iterable[str], needs_aliases: bool, weights: Code | None
) -> tuple[list[str], DataInR]:
    formula = Code("formula")
    frame = Code("data")
    names = set(columns)
    text = _in_r_spelling(text, names)
    in_r = DataInR(
        frame,
        formula,
        call("formula_outcome", formula, frame),
        weights and _WEIGHTS,
        guarded_formula=formula,
    )
    if not needs_aliases and _is_plain_formula(text, names):
        lines = [f"formula <- {text}", *([f"{_WEIGHTS} <- {weights}"] if weights else [])]
        return lines, replace(in_r, guarded_formula=call("read_formula", quoted(text), frame))
    lines = [
        "aliases <- alias(names(data))  # caret cannot take some of these names.",
        f"formula <- {call('read_formula', quoted(text), frame, Code('aliases'))}",
        "names(data) <- aliases",
    ]
    if weights:
        lines.append(f"{_WEIGHTS} <- environment(formula)${_WEIGHTS} <- {weights}")
    return lines, in_r


def _in_r_spelling(text: str, columns: Collection[str]) -> str:
    """The formula on one line, with backticks around the column names that R needs them for."""

    def respelt(token: re.Match[str]) -> str:
        name = token["quoted"] or token["word"]
        if name not in columns or token["bracket"] or token["word"] == ".":
            return token[0]
        return name if is_plain_name(name) else "`" + name.replace("\\", "\\\\") + "`"

    on_one_line = re.sub(r"(`[^`]*`)|\s+", lambda found: found[1] or " ", text.strip())
    return _TOKEN.sub(respelt, on_one_line)


def _is_plain_formula(text: str, columns: Collection[str]) -> bool:
    """Whether it holds only columns, numbers, operators and the allowed functions.

    Only such a formula is written into a script as it stands.
    """
    text = _POLY_ARGUMENTS.sub(",", text)
    for token in _TOKEN.finditer(text):
        allowed = _FUNCTIONS if token["bracket"] else {*columns, "."}
        if token["quoted"] or (token["word"] and token["word"] not in allowed):
            return False
    calls_a_result = re.search(r"\)\s*\(", text)
    return (
        text.isascii() and not calls_a_result and bool(_OPERATORS.fullmatch(_TOKEN.sub("", text)))
    )
