"""Write a train call into a script: whole, as its user would type it, or in part if it is large."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.arrays import Ints
from circumflex.assessment.importance import VarImp
from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.models.contract import Failure
from circumflex.models.external import ExternalMethod
from circumflex.models.parameters import candidate_table
from circumflex.selection.rfe import RfeResult
from circumflex.selection.sbf import SbfResult
from circumflex.training.tuning import TrainResult
from rbridge.methods import MethodInR, method_in_r
from rbridge.replay import calls
from rbridge.replay.arguments import frame_argument, resampling_argument
from rbridge.replay.data import DataInR, is_plain_name, made_in_r, put_data
from rbridge.replay.findings import Findings
from rbridge.replay.patches import Run, Runs, write_runs
from rbridge.replay.resampled import columns_in_r
from rbridge.replay.rfe import count_fits, selection_patches
from rbridge.script import Code, Script, call

OWN_METRIC = "Own"
_MOST_SEEDS = 1_000_000
_ALWAYS_WHOLE = ("none", "oob", "boot632")


def ascending_places(fit: TrainResult) -> Ints:
    """Each candidate's place, from 1, among those of R's `candidates_of`."""
    names = [parameter.name for parameter in fit.call.learner.method.parameters]
    if not names:
        return np.ones(1, np.int64)
    table = candidate_table(fit.call.learner.method, fit.plan.grid)
    keys = [np.array(table[name].tolist()) for name in sorted(names, reverse=True)]
    return np.argsort(np.lexsort(keys)) + 1


@dataclass(frozen=True)
class TrainWriter:
    fit: TrainResult
    max_fits: float
    importance: VarImp | None = None

    @property
    def row(self) -> MethodInR:
        return method_in_r(self.fit.call.learner.method.name)

    @property
    def selection(self) -> RfeResult | SbfResult | None:
        selection = self.fit.selection
        if selection is None:
            return None
        if isinstance(selection, RfeResult | SbfResult) and self.fit.plan.apparent_seeds is None:
            return selection
        raise InputError("R can redo select= only with Rfe or Sbf, and not under 'boot632'.")

    @property
    def wraps_steps(self) -> bool:
        return self.selection is not None and calls.wraps_steps(self.selection)

    @property
    def has_own_metric(self) -> bool:
        return self.fit.call.metric not in self.fit.call.scoring.caret_names

    @property
    def is_in_part(self) -> bool:
        """Whether one call of train cannot do it, or not within `max_fits`."""
        plan = self.fit.plan
        if self.selection is not None:
            return True
        n_others = (len(plan.grid) - 1) * len(plan.resamples)
        is_large = n_others > self.max_fits or plan.seeds.size >= _MOST_SEEDS
        return self.fit.call.control.method not in _ALWAYS_WHOLE and (
            is_large or self.has_own_metric
        )

    @property
    def _fits_in_a_resample(self) -> int:
        return len(self.fit.plan.grid) + (count_fits(self.selection) + 1 if self.selection else 0)

    @property
    def winner_is_whole(self) -> bool:
        affordable = max(1, self.max_fits / self._fits_in_a_resample)
        return self.selection is None or len(self.fit.plan.resamples) <= affordable

    @property
    def n_fits(self) -> int:
        """About how many fits a run takes in R."""
        n_resamples = len(self.fit.plan.resamples)
        each = self._fits_in_a_resample
        return int(min(n_resamples * each, n_resamples + self.max_fits)) + 2 * each

    def write(self, script: Script, study: Code | None, new: Dataset | None) -> Runs:
        learner = self.fit.call.learner
        script.attached.append("caret")
        if study is None:
            parameters = [parameter.name for parameter in learner.method.parameters]
            is_rearranged = bool(learner.sampling or self.selection)
            in_r = put_data(script, self.fit.data, new, parameters, is_rearranged)
        else:
            in_r = made_in_r(script, study)
        return write_runs(script, self._patches(in_r), lambda run: self._write_run(run, in_r))

    def _patches(self, in_r: DataInR) -> list[str]:
        fit = self.fit
        corrections = self.row.corrections
        departures = [*fit.departures, *(self.importance.departures if self.importance else ())]
        has_constant_rows = (fit.evaluation.predictions.failures == Failure.NO_VARIATION).any()
        is_due = {
            "SINGLE_LEVEL": in_r.has_single_levels,
            "NO_VARIATION": "NO_VARIATION" in corrections and has_constant_rows,
            "IN_TURNS": "IN_TURNS" in corrections and self._holds_out_more_than_two_classes(),
            "FILTER_VARIABLES": self._uses_filter() and self._misleads_filter(),
        }
        return [
            *(departure.name for departure in departures),
            *calls.train_patches(fit.call, fit.data),
            *(selection_patches(self.selection) if self.selection else ()),
            *(name for name in is_due if is_due[name]),
        ]

    def _holds_out_more_than_two_classes(self) -> bool:
        """Whether a resample predicts more rows than its two smallest classes have in training."""
        outcome = self.fit.data.outcome
        resamples = self.fit.plan.resamples
        if not outcome.levels:
            return False
        if self.fit.plan.apparent_seeds is not None:
            return True
        for resample in np.flatnonzero(resamples.held_out.sizes > 2).tolist():
            counts = np.sort(np.bincount(outcome.codes[resamples.training_rows(resample)]))
            n_trained = 2 * counts[0] if self.fit.call.learner.sampling else counts[:2].sum()
            if resamples.held_out.sizes[resample] > n_trained:
                return True
        return False

    def _uses_filter(self) -> bool:
        """Whether varImp scores each predictor on its own."""
        if self.importance is None:
            return False
        method = self.fit.call.learner.method
        if isinstance(method, ExternalMethod) and method.named_importance:
            return not self.importance.use_model
        measure = method.importance
        return not self.importance.use_model or not measure or measure(self.fit.model.state) is None

    def _misleads_filter(self) -> bool:
        data = self.fit.data
        is_transformed = data.formula is not None and bool({"(", "-"} & set(data.formula.text))
        has_levels = any(column.levels for column in data.variables.columns)
        return is_transformed or has_levels or data.weights is not None

    def _write_run(self, run: Run, in_r: DataInR) -> list[Code]:
        if "SINGLE_LEVEL" in run.patches:
            in_r = in_r.with_single_levels_as_zero()
        calls.say_seed(run.script, self.fit.start)
        takes_formula = in_r.takes_formula and "YEO_JOHNSON" not in run.patches
        if self.importance is not None and self.row.sorts_importance and not self._uses_filter():
            # It would list a column such as log(age) twice, so those get aliases.
            takes_formula &= all(map(is_plain_name, self.fit.data.predictors.names))
        if self.is_in_part:
            code = self._call_in_part(run, in_r)
            takes_formula = False
        else:
            code = self._whole_call(run, in_r, takes_formula)
        if in_r.formula and not takes_formula:
            run.script.use_caret_helpers()
        variable = run.step("fit", code, lambda fit: self._reader(run, fit, in_r, takes_formula))
        if self.importance is None:
            return [variable]
        return [variable, self._write_importance(run, variable, in_r, self.importance)]

    def _as_dummies(self, run: Run) -> bool:
        method = self.fit.call.learner.method
        return "FACTORS_AS_DUMMIES" in run.patches and method.coding == "dummies"

    def _predictors(self, run: Run, x: Code, is_selected: bool = True) -> Code:
        """`x` as train is to see it. Columns that are yet to be selected keep their factors."""
        if self._as_dummies(run) and is_selected:
            return call("dummies", x)
        if "ALL_LEVELS" in run.patches:
            return call("logicals_as_factors", x)
        return call("as.data.frame", x) if "YEO_JOHNSON" in run.patches else x

    def _whole_call(self, run: Run, in_r: DataInR, takes_formula: bool) -> Code:
        tuning = self.fit.call
        lines, resampling = calls.resampling_arguments(
            run.script, tuning.control, in_r.y, in_r.groups, "resamples_of_train"
        )
        saved = None if tuning.control.method in ("none", "oob") else "all"
        settings = calls.control_arguments(run, tuning)
        control = call("trainControl", **resampling, **settings, savePredictions=saved)
        run.script.say(*lines, f"control <- {control}")
        data = [in_r.formula] if takes_formula else [self._predictors(run, in_r.x), in_r.y]
        return call(
            "train",
            *data,
            **(in_r.formula_arguments() if takes_formula else {}),
            **calls.model_arguments(run, tuning),
            **calls.metric_arguments(tuning.scoring),
            weights=in_r.weights_for(takes_formula),
            trControl=Code("control"),
        )

    def _call_in_part(self, run: Run, in_r: DataInR) -> Code:
        script = run.script
        tuning = self.fit.call
        script.use_caret_helpers()
        script.use("train")
        selecting = self._selection_arguments(run)
        fitting = call("trainControl", **calls.control_arguments(run, tuning))
        script.say_once("fitting", f"fitting <- {fitting}")
        return call(
            "train_in_part",
            self._predictors(run, in_r.x, is_selected=self.selection is None),
            in_r.y,
            **calls.model_arguments(run, tuning),
            metric=OWN_METRIC if self.has_own_metric else tuning.metric,
            maximize=None if tuning.scoring.maximize else False,
            weights=in_r.weights_for(takes_formula=False),
            trControl=Code("fitting"),
            resampling=resampling_argument(script, tuning.control),
            groups=in_r.groups,
            winner=self.fit.winner + 1,
            given=script.send("metrics", self._given_metrics(), key=("metrics", id(self.fit))),
            max_fits=self.max_fits,
            together=self.row.one_fit_serves_all or None,
            **selecting,
        )

    def _selection_arguments(self, run: Run) -> dict[str, Any]:
        if self.selection is None:
            return {}
        x, y = Code("x"), Code("y")
        groups = None if self.fit.data.groups is None else Code("groups")
        lines, selection = calls.selection_call(run, self.selection, [x, y], y, groups)
        body = "".join(f"  {line}\n" for line in [*lines, selection])
        run.script.say(f"select <- function(x, y, groups) {{\n{body}}}")
        return {
            "select": Code("select"),
            "selection_fits": count_fits(self.selection) + 1,
            "encode": Code("dummies") if self._as_dummies(run) else None,
        }

    def _given_metrics(self) -> dict[str, Any]:
        """For R to choose from, where it does not compute them. Users' names never become code."""
        table = self.fit.evaluation.table()
        metric = self.fit.call.metric
        if self.has_own_metric:
            table = table.filter([metric, f"{metric}SD"])
            table = table.set_axis([OWN_METRIC, f"{OWN_METRIC}SD"][: table.shape[1]], axis=1)
            return frame_argument(table)
        return frame_argument(table[columns_in_r(table, self.fit.call.scoring, Findings())])

    def _reader(self, run: Run, variable: Code, in_r: DataInR, takes_formula: bool) -> Code:
        fit = self.fit
        new = in_r.new_x
        if self.selection is not None:
            new = Code(f"{new}[, {variable}$columns, drop = FALSE]")
        return call(
            "train_stages",
            variable,
            in_r.y,
            new=in_r.frame_in_use if takes_formula else self._predictors(run, new),
            places=ascending_places(fit).tolist(),
            winner=fit.winner + 1,
            analysis=Code("analysis"),
            heard=Code("heard"),
            scheme=fit.call.control.method,
            width=fit.plan.seeds.shape[1] if fit.call.control.seeds else None,
            in_turns="IN_TURNS" in self.row.corrections,
            columns=call("colnames", in_r.x) if self.selection else None,
            coded=in_r.coded(),
        )

    def _write_importance(self, run: Run, fit: Code, in_r: DataInR, importance: VarImp) -> Code:
        scored = fit
        is_sorted = self.row.sorts_importance and not self._uses_filter()
        if run.patches and self._uses_filter():
            has_variables = in_r.takes_formula and self.selection is None
            variables = call("formula_variables", in_r.formula, in_r.frame_in_use)
            scored = call("with_variables", fit, in_r.y, *([variables] if has_variables else []))
        columns = fit["finalModel"]["xNames"] if is_sorted else None
        return run.step(
            "importance",
            call("varImp", scored, scale=importance.scaled, useModel=importance.use_model),
            lambda variable: call("importance_stages", variable, in_r.y, columns=columns),
        )
