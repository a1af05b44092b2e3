"""Replay the study of Grassi 2018. R builds its own cohort and designs from the table."""

from pathlib import Path
from typing import Any

import numpy as np

from circumflex.data.cohort import Cohort
from circumflex.inference.pairs import SENSITIVITIES
from circumflex.preprocess.features import Features
from circumflex.protocols.grassi.published import WHOLE_SAMPLE, Scored
from circumflex.protocols.grassi.settings import Entry
from circumflex.protocols.grassi.study import GrassiResult
from rbridge.replay import inference, repeats
from rbridge.replay.arguments import rowless_table, table_argument
from rbridge.replay.findings import Answer, Findings, Replay, positions
from rbridge.replay.inference import Source
from rbridge.script import Code, call


def replay_study(study: GrassiResult, replay: Replay, data_file: Path | None = None) -> None:
    """Half of `max_fits` goes to rfe runs, and half to candidates. With `data_file`, the script
    reads its rows from there and carries none."""
    search, published = study.search, study.published
    steps = _Steps(study, replay, _replay_cohort(study, replay.about("cohort"), data_file))
    repeats.replay_seeds(study.start, [*search.seeds.in_order()], replay)
    if search.rfe is not None:
        names = search.selected["all"]
        repeats.replay_repeated(
            search.rfe, replay.about("rfe", share=0.5), steps.data(names, names, whole=True)
        )
    sources = {model.entry: steps.model(model.entry) for model in search.models}
    if "EN" in search.selected:
        steps.elastic_net(sources[Entry("EN", "all")])
    best = search.best.entry
    for entry, test in published.against_best.items():
        if test is not None:
            with replay.script.row("against_best", entry.name, "The best model against each other"):
                own = replay.about(f"{best.name} against {entry.name}")
                inference.replay_comparison(test, own, [sources[best], sources[entry]])
    for entry, test in published.against_all_features.items():
        if test is not None:
            baseline = entry._replace(features="all")
            with replay.script.row("against_all", entry.name, "Selected features against all"):
                own = replay.about(f"{entry.name} against {baseline.name}")
                inference.replay_comparison(test, own, [sources[entry], sources[baseline]])
    steps.operating_points(WHOLE_SAMPLE, published.models[best])
    for number, name in enumerate(published.subgroups, 1):
        with replay.script.row("subgroups", f"subgroup {number}", "The best model in subgroups"):
            steps.subgroup(name, sources[best])
    steps.single_features()
    replay.script.say("")
    if study.nested is not None:
        repeats.replay_nested(study.nested, replay.about("nested", headline=True), steps.cohort)
    if study.tournament is not None:
        inference.replay_curve(study.tournament.curve, replay.about("tournament"))
        replay.then(lambda _, findings: findings.taken_from_us.append("the tournament's wins"))
    replay.then(lambda _, findings: findings.notes.append(_NOT_REDONE))


_MODELS = "Each learner on each set of features, and each feature alone (the best is feature 1)"
_NOT_REDONE = "R does not redo the bias correction, the permutation test or the recalibration."


def _table_argument(cohort: Cohort, data_file: Path | None) -> dict[str, Any]:
    table, labels = cohort.candidates, cohort.labels
    if data_file is not None:
        return rowless_table(table, labels, data_file, table.n_rows) | {"outcome": labels.name}
    y = np.full(table.n_rows, np.nan)
    y[cohort.labelled] = labels.codes
    return table_argument(table, labels) | {"y": y}


def _replay_cohort(study: GrassiResult, replay: Replay, data_file: Path | None) -> Code:
    script = replay.script
    cohort = study.cohort
    script.use("study", "resamples", "corrections", "grassi")
    table = script.send("table", _table_argument(cohort, data_file))
    variable = script.call("cohort", "grassi_cohort", table, float(study.settings.max_missing))

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[variable.text]
        kept = np.isin(cohort.candidates.names, cohort.data.predictors.names)
        findings.compare("cohort", "subjects", cohort.rows, positions(answer["rows"]))
        findings.compare("cohort", "variables", np.flatnonzero(kept), positions(answer["kept"]))

    return variable


class _Steps:
    def __init__(self, study: GrassiResult, replay: Replay, cohort: Code) -> None:
        self.study = study
        self.replay = replay
        self.script = replay.script
        self.cohort = cohort
        self.names = study.cohort.data.predictors.names

    def data(
        self, variables: list[str], columns: list[str], degree: int = 1, whole: bool = False
    ) -> Code:
        places = np.array([self.names.index(name) + 1 for name in variables], np.int32)
        sent = self.script.send("columns", {"variables": places, "names": np.array(columns)})
        return call(
            "grassi_data",
            self.cohort,
            sent,
            degree=None if whole else degree,
            whole=whole or None,
        )

    def _scored(
        self, scored: Scored, features: Features, replay: Replay, refit: bool = True
    ) -> Source:
        assert scored.pairs.origin is not None
        columns = scored.pairs.origin.data.predictors.names
        data = self.data(features.names, columns, features.degree) if refit else None
        source = inference.replay_pairs(scored.pairs, replay, data, refit)
        if scored.bca is not None:
            inference.replay_interval(scored.bca, replay, source)
        return source

    def model(self, entry: Entry) -> Source:
        models = {model.entry: model for model in self.study.search.models}
        replay = self.replay.about(entry.name, share=0.5 / len(models), headline=True)
        with self.script.row("models", entry.name, _MODELS):
            return self._scored(self.study.published.models[entry], models[entry].features, replay)

    def elastic_net(self, source: Source) -> None:
        assert source.fit is not None
        variable = self.script.call(
            "en_selection", "elastic_net_selection", self.cohort, source.fit
        )

        @self.replay.about("EN", headline=True).then
        def compare(answers: Answer, findings: Findings) -> None:
            theirs = [self.names[i] for i in positions(answers[variable.text]["shown"]["selected"])]
            findings.compare_names("non-zero", self.study.search.selected["EN"], theirs)

    def subgroup(self, name: str, best: Source) -> None:
        members, scored = self.study.published.members[name], self.study.published.subgroups[name]
        is_event = self.study.cohort.data.outcome.is_event
        sent = self.script.send(
            "subgroup", {"events": members[is_event], "others": members[~is_event]}
        )
        in_r = call("pairs_within", best.in_r, sent["events"], sent["others"])
        if scored.bca is not None:
            source = Source(in_r, lambda: best.adjusted().within(members))
            inference.replay_interval(scored.bca, self.replay.about(name), source)
        self.operating_points(name, scored)

    def operating_points(self, name: str, scored: Scored) -> None:
        """From our scores, which the stage 'predictions' has compared with R's."""
        was_scored = ~np.isnan(scored.pairs.matrix)
        scores = {
            "events": np.sort(scored.pairs.event_scores[was_scored]),
            "others": np.sort(scored.pairs.other_scores[was_scored]),
        }
        variable = self.script.call(
            "points", "operating_points", self.script.send("scores", scores), SENSITIVITIES
        )

        @self.replay.about(name).then
        def compare(answers: Answer, findings: Findings) -> None:
            rows = self.study.table3[self.study.table3["sample"] == name]
            theirs = answers[variable.text]["shown"]["points"]
            findings.compare(
                "coordinates",
                "operating points",
                rows[["sensitivity", "specificity"]],
                theirs,
                "numeric",
            )

    def single_features(self) -> None:
        """R refits as many as `max_fits` allows and at least one, and resamples all."""
        features = Features.learn(self.study.cohort.data.predictors)
        scored = self.study.published.single_features
        for place, name in enumerate(sorted(scored, key=lambda name: -scored[name].pairs.auc)):
            refit = (
                place == 0 or (place + 1) * scored[name].pairs.matrix.size <= self.replay.max_fits
            )
            replay = self.replay.about(f"{name} alone")
            if refit or scored[name].bca is not None:
                with self.script.row("models", f"feature {place + 1}", _MODELS):
                    self._scored(scored[name], features.select([name]), replay, refit)
            else:  # R has nothing to compute, but the report counts the fits.
                self._scored(scored[name], features.select([name]), replay, refit)
