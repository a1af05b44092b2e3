"""Stock R runs first. A corrected run follows only where one of the patches named here is due."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from circumflex.rcompat.departures import Departure
from rbridge.replay.findings import Answer, Findings
from rbridge.report import StockFigure, compare
from rbridge.script import Code, Script, call
from rbridge.tolerances import limit

PATCHES = {departure.name: departure.value for departure in Departure} | {
    "SMOTE": "SMOTE was drawn by our stand-in for the package themis, which caret would call.",
    "IN_TURNS": (
        "kernlab's gausspr was wrapped, to predict a few rows at a time; it cannot classify more "
        "rows at once than it was trained on."
    ),
    "NO_VARIATION": (
        "A forest whose predictors are all constant was made to fail; randomForest would never "
        "return."
    ),
    "BOOSTER": (
        "xgboost's model was put in a list, which caret can add to; caret 7.0-1 cannot fit xgbTree "
        "with xgboost 3."
    ),
    "LOGICALS": "Logical columns were given to gbm as 0 and 1; it would refuse them.",
    "ALL_LEVELS": (
        "Logical columns were given to naive_bayes as factors; it would fail on a "
        "held-out value that its training rows lack."
    ),
    "SINGLE_LEVEL": (
        "A column with a single level counted as the constant 0; R's model.matrix would stop."
    ),
    "SBF_LOOCV": "sbf was mended to pass its control on; under leave-one-out it would stop.",
    "AS_IN_2018": (
        "rfe's forests computed importance only in the first and the last fit, as those of caret "
        "6.0-80 did."
    ),
    "FILTER_VARIABLES": (
        "varImp's filter was given the model's variables as numbers; caret would score the raw "
        "columns and the weights, and stop at a lone factor."
    ),
}
_REPLACED_FUNCTIONS = ("COUPLING", "CLASS_PAIRS", "BOX_COX_FLOOR", "SBF_LOOCV")


def among(patches: Iterable[str], *wanted: str) -> list[str]:
    return [name for name in patches if name in wanted]


def with_replaced_functions(code: Code, patches: Sequence[str]) -> Code:
    """`code`, to be run while those functions of R's packages that need it are replaced."""
    due = among(patches, *_REPLACED_FUNCTIONS)
    return call("with_corrections", due, code) if due else code


@dataclass(frozen=True)
class Run:
    """One run of a call in R."""

    script: Script
    patches: Sequence[str] = ()
    is_superseded: bool = False
    """It is stock R's, and a corrected run follows. So it may fail."""

    def step(self, name: str, code: Code, reader: Callable[[Code], Code]) -> Code:
        """Add a step, and the call that reads the stages from its variable."""
        if self.is_superseded:
            name = f"stock_{name}"
            code = call("try", code, silent=True)
        variable = self.script.step(name, with_replaced_functions(code, self.patches))
        self.script.readers[variable.text] = with_replaced_functions(reader(variable), self.patches)
        return variable


@dataclass(frozen=True)
class Runs:
    """The variables that hold the results of a call: each run may have several steps."""

    deciding: Sequence[Code]
    """Stock R's if no patch is due, and else the corrected run's."""
    stock: Sequence[Code] = ()
    patches: Sequence[str] = ()

    def compare(
        self,
        answers: Answer,
        findings: Findings,
        compare_run: Callable[[Answer, Findings], None],
        estimates: Callable[[Answer], Mapping[str, tuple[float, float]]],
    ) -> None:
        """Compare with stock R's run and, only if that differs, with the corrected one.

        `estimates` gives the result's headline figures by name, ours beside those of a run.
        """
        stock = _joined(answers, self.stock)
        if stock and "failure" not in stock:
            trial = Findings(findings.subject)
            compare_run(stock, trial)
            if all(stage.agrees for stage in trial.stages):
                compare_run(stock, findings)
                return
            findings.stock_figures += _stock_figures(estimates(stock), trial)
        compare_run(corrected := _joined(answers, self.deciding), findings)
        findings.patches += [PATCHES[name] for name in self.patches]
        if "failure" in stock or "NO_VARIATION" in self.patches:
            figures = [(name, f"{ours:.7g}") for name, (ours, _) in estimates(corrected).items()]
            what, shown = figures[0] if figures else ("The result", "computed")
            findings.stock_figures.append(
                StockFigure(findings.labelled(what), shown, _why_no_figure(stock))
            )


def _why_no_figure(stock: Answer) -> str:
    if "failure" not in stock:
        return "the call would never end"
    message = " ".join(stock["failure"][0].split())[:200].rstrip(".")
    # "Stopping" is all that caret says when no fit gave a metric.
    return "every fit fails" if message == "Stopping" else f"the call stops: {message}"


def write_runs(
    script: Script, patches: Iterable[str], write: Callable[[Run], Sequence[Code]]
) -> Runs:
    """Have `write` add stock R's run and then, if any patch is due, the corrected one."""
    due = list(dict.fromkeys(patches))
    if not due:
        return Runs(write(Run(script)))
    script.use_caret_helpers()
    stock: Sequence[Code] = ()
    if "NO_VARIATION" not in due:
        script.say("# First the call in stock caret.")
        stock = write(Run(script, is_superseded=True))
    script.say("# Then the call once corrected.")
    script.say_once("patches", *(f"# {PATCHES[name]}" for name in due))
    return Runs(write(Run(script, due)), stock, due)


def _joined(answers: Answer, variables: Sequence[Code]) -> Answer:
    """An answer that was recorded in format 1 lacks the steps that have been added since."""
    parts = [answers.get(variable.text, {}) for variable in reversed(variables)]
    return {name: value for part in parts for name, value in part.items()}


def _stock_figures(
    estimates: Mapping[str, tuple[float, float]], trial: Findings
) -> list[StockFigure]:
    """The headline figures that stock R moves or, failing those, the first value that it does."""
    moved = [
        StockFigure(trial.labelled(name), f"{ours:.7g}", f"{stock:.7g}")
        for name, (ours, stock) in estimates.items()
        if not compare("", "", ours, stock, limit("numeric")).agrees
    ]
    first = next(stage for stage in trial.stages if not stage.agrees)
    return moved or [
        StockFigure(f"{first.name.capitalize()} ({first.what})", first.ours, first.theirs)
    ]
