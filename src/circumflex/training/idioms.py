"""Arguments that R users pass by habit: those that change nothing, and those that are mistaken."""

import re
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, NoReturn

from circumflex.data.labels import position_of
from circumflex.data.outcome import Outcome
from circumflex.errors import InputError, bare_name, listing, nearest
from circumflex.inference.scoring import Scoring
from circumflex.models.contract import Method
from circumflex.models.in_r import function_in_r
from circumflex.training.call import TrainControl

_ONLY_PRINT_OR_SHARE_WORK = ("verbose", "verbose_iter", "trace", "do_trace", "allow_parallel")
_OF_CARET = (
    "x y form data method preProcess weights metric maximize trControl tuneGrid tuneLength subset "
    "na.action contrasts sizes rfeControl sbfControl"
)
_OF_CONTROL = [each.name for each in fields(TrainControl) if each.name != "method"]


def without_idioms(
    options: Mapping[str, Any], method: Method, outcome: Outcome, class_probs: bool
) -> dict[str, Any]:
    """Check the options that only restate what the call does anyway, and return the others."""
    in_r, others = function_in_r(method.name), {}
    for name, value in options.items():
        spelt = name.replace(".", "_")
        if name in method.defaults:
            others[name] = value
        elif name == in_r.loss_argument:
            _require_usual_loss(name, value, in_r.losses[outcome.task], outcome)
        elif name == "positive":
            _require_event(value, outcome)
        elif spelt == "prob_model" and "prob.model" in in_r.arguments.split():
            _require_same_probabilities(value, class_probs)
        elif spelt not in _ONLY_PRINT_OR_SHARE_WORK:
            others[name] = value
    return others


def _require_usual_loss(name: str, value: object, usual: str, outcome: Outcome) -> None:
    if isinstance(value, str) and value == usual:
        return
    way_out = f"Drop {name}=."
    if outcome.task == "regression" and str(value) in ("binomial", "bernoulli", "multinomial"):
        way_out = "If its numbers are classes, pass task='classification'."
    elif str(value) == "gaussian":
        way_out = "If its classes are measurements, pass task='regression'."
    raise InputError(
        f"{name}={value!r} cannot be fitted: {outcome.name!r} is a {outcome.task} outcome, for "
        f"which {name} is always {usual!r}. {way_out}"
    )


def _require_event(positive: object, outcome: Outcome) -> None:
    if not outcome.levels:
        raise InputError("A regression has no positive class. Drop positive=.")
    if position_of(positive, outcome.levels) != 0:
        raise InputError(
            f"positive={positive!r} is not the event, which is {outcome.event!r}. caret never "
            "reads positive= here, so drop it to get R's numbers. To change the event, pass "
            f"event={positive!r}, which is R's relevel."
        )


def _require_same_probabilities(prob_model: object, class_probs: bool) -> None:
    if prob_model and not class_probs:
        raise InputError(
            "prob_model=True makes the classes follow the probabilities, as class_probs does. "
            "Pass TrainControl(class_probs=True) too. A regression has no probabilities."
        )
    if class_probs and not prob_model:
        raise InputError("This call needs probabilities, which prob_model=False forbids. Drop it.")


def require_usual_direction(maximize: object, scoring: Scoring) -> None:
    """A metric knows which way is better, so `maximize` can only agree."""
    if maximize is not None and maximize != scoring.maximize:
        better = "higher" if scoring.maximize else "lower"
        raise InputError(
            f"maximize={maximize!r} would choose the worst candidate, since {better} "
            f"{scoring.metric} is better. Drop maximize=."
        )


def refuse_option(
    name: str, method: Method, options: Collection[str], arguments: Collection[str]
) -> NoReturn:
    """Say what the user may have meant, among the `options` and the call's own `arguments`."""
    sentences = [f"Unknown option {name!r}."]
    tuned = {bare_name(each.name): each.name for each in method.parameters}
    of_control = {bare_name(each): each for each in _OF_CONTROL}
    meant = nearest(name, [each for each in [*options, *arguments] if each != name])
    if bare_name(name) in tuned:
        grid = f"{{{tuned[bare_name(name)]!r}: [...]}}"
        sentences.append(f"It is a tuning parameter, so its values go in tune_grid={grid}.")
    elif bare_name(name) in of_control:
        sentences.append(f"It belongs in the control, as {of_control[bare_name(name)]}=.")
    elif meant is not None:
        sentences.append(f"Did you mean {meant!r}?")
    if bare_name(name) not in tuned and _is_ignored_in_r(name, method):
        sentences.append(
            f"caret's {method.name} ignores it without a word, so deleting it changes nothing in R."
        )
    if options:
        sentences.append(f"The options of {method.name} are {listing(options, limit=20)}.")
    else:
        sentences.append(f"{method.name} has no options.")
    raise InputError(" ".join(sentences))


def _is_ignored_in_r(name: str, method: Method) -> bool:
    """R also takes the first letters of an argument's name for the whole."""
    own = function_in_r(method.name).arguments.split()
    camel_case = re.sub("_(.)", lambda letter: letter[1].upper(), name)
    spellings = name, name.replace("_", "."), camel_case
    return bool(own) and not any(each.startswith(spellings) for each in own + _OF_CARET.split())
