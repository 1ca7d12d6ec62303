"""Logging each stage's result as a run of its study, and finding it again."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np
from mlflow.entities import Run

from cohortlock.audits.audit import Audit
from cohortlock.core.development import Candidate, Development, Origin
from cohortlock.core.metrics.calibration import brier
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.pooling import Pooling, fold_aurocs
from cohortlock.core.protocol import Protocol
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import build_recipe, recipe_key, recipe_label
from cohortlock.core.sites import Sites, for_sites
from cohortlock.core.views import VIEWS, C, Predictions
from cohortlock.errors import CohortlockError
from cohortlock.explain.explanation import Explanation
from cohortlock.formats import Document
from cohortlock.provenance import provenance
from cohortlock.publish.result_template import markdown_text
from cohortlock.publish.results import Results
from cohortlock.readers.inputs import Inputs
from cohortlock.schema import as_plain, digest, validated
from cohortlock.seal.lock import DataIdentity, Lock, LockIdentity
from cohortlock.seal.look import Look
from cohortlock.tracking import documents
from cohortlock.tracking.documents import LoggedLook, RunConfig
from cohortlock.tracking.history import look_of, retell
from cohortlock.tracking.model_file import decoded, model_document, read_model
from cohortlock.tracking.naming import OF_THE_STUDY, run_name, run_params
from cohortlock.tracking.store import Store


@dataclass(frozen=True, eq=False)
class Logbook:
    """The runs of one study's development data."""

    store: Store
    inputs: Inputs
    data: DataIdentity
    sites: Sites
    primary: Recipe  # from which names say how a run differs
    own_files: dict[str, str]  # the user's configs, by `group/name`

    @contextmanager
    def run(
        self, stage: str, recipe: Recipe, protocol: Protocol, tags: dict[str, str], pooling: Pooling = "balanced_folds"
    ) -> Iterator[str]:
        """A run with a param for each setting, the development data set, and config.json."""
        study = self.inputs.study
        tags = tags | self._scope(protocol) | {"stage": stage, "recipe_key": recipe_key(recipe)}
        tags |= {"simulated": _flag(study.simulated), "unpinned": _flag(self.data.unpinned), "scale": study.omics.scale}
        tags["mlflow.source.git.commit"] = provenance().commit or ""
        config = self._config(recipe, protocol, pooling)
        earlier = sorted(self._of_the_study(self.store.search()), key=lambda run: run.info.start_time)
        first = [run for run in earlier if run.data.tags["stage"] == stage][:1] + earlier[:1]
        usual = {
            key: value
            for run in first
            for key, value in run.data.params.items()
            if key in OF_THE_STUDY or run is first[0]
        }
        name = run_name(config, stage, run_title(tags, earlier), self.primary, usual)
        with self.store.run(self.inputs.name, name, tags, run_params(config)) as run_id:
            self.store.log_dataset(run_id, "development", self.data.digest, "training", self.data.files)
            own_files = {f"configs/{name}.yaml": text for name, text in self.own_files.items()}
            self.store.log_files(run_id, {"config.json": config.document(), **own_files})
            yield run_id

    def _config(self, recipe: Recipe, protocol: Protocol, pooling: Pooling = "balanced_folds") -> RunConfig:
        location = self.inputs.location
        relative = os.path.relpath(location.folder, self.store.workspace.folder)
        return RunConfig(
            location.study,
            location.simulation,
            location.folder,
            relative,
            self.data,
            recipe,
            protocol,
            pooling,
            provenance(),
            self.inputs.features,
        )

    def _alike(self, stage: str, recipe: Recipe, protocol: Protocol) -> Iterator[Run]:
        """The runs that were given all the same, whatever their code, and that are where a new one would go."""
        config = self._config(recipe, protocol)
        for run in self.own(self.store.search(stage=stage, recipe_key=recipe_key(recipe), **self._scope(protocol))):
            with suppress(CohortlockError):  # a damaged run stands for nothing
                logged = run_config(self.store, run.info.run_id)
                logged = replace(logged, provenance=config.provenance, folder=config.folder)  # all may have moved
                if logged == config and self.store.is_at_home(run):
                    yield run

    def same_development(self, recipe: Recipe, protocol: Protocol) -> Run | None:
        return next(self._alike("develop", recipe, protocol), None)

    def same_lock(self, lock: Lock) -> Run | None:
        def choice(development: Development) -> object:
            return [candidate.run_id for candidate in development.candidates], development.by_hand

        for run in self._alike("lock", lock.recipe, lock.development.protocol):
            with suppress(CohortlockError):
                logged = load_lock(self.store, run.info.run_id)
                if logged.identity.same_as(lock.identity) and choice(logged.development) == choice(lock.development):
                    return run
        return None

    def retell(self) -> None:
        retell(self.store, self._of_the_study(self.store.search()))

    def development_run(self, recipe: Recipe, origin: Origin, protocol: Protocol) -> AbstractContextManager[str]:
        tags = {"primary": _flag(origin == "primary"), "origin": origin, "chosen": "false", "locked": "false"}
        tags["history"] = "candidate"
        return self.run("develop", recipe, protocol, tags)

    def later_run(self, stage: str, development: Development) -> AbstractContextManager[str]:
        """Of a stage that works on the chosen recipe."""
        chosen = development.chosen
        return self.run(stage, chosen.recipe, development.protocol, {"development_run": chosen.run_id})

    def final_run(self, lock: Lock, look: Look) -> AbstractContextManager[str]:
        tags = {"development_run": lock.development.chosen.run_id, "lock_run": lock.run_id}
        tags["cohort"] = look.external.name
        if look.external.own_files:
            tags["own_files"] = "true"
        tags["post_hoc"] = _flag(look.record.post_hoc)
        if look.reproduces:
            tags["reproduces"] = look.reproduces.run_id
        return self.run("final", lock.recipe, lock.development.protocol, tags, lock.pooling)

    def log_candidate(self, run_id: str, candidate: Candidate, protocol: Protocol, rows: Predictions) -> None:
        dealt = for_sites(protocol, self.sites).deal(rows.labels)
        self.store.log_files(run_id, documents.development_files(self.inputs.study, candidate.predictions, dealt, rows))
        self._log_internal_metrics(run_id, candidate, protocol, rows)

    def _log_internal_metrics(self, run_id: str, candidate: Candidate, protocol: Protocol, rows: Predictions) -> None:
        folds = for_sites(protocol, self.sites)
        dealt = folds.deal(rows.labels)
        metrics = {"oof_brier_C": float(brier(rows.labels, rows.by_view[C]))}
        for view in VIEWS:
            within_folds = float(fold_aurocs(candidate.predictions[view], rows.labels, dealt, folds).mean())
            metrics[f"oof_auroc_{view.letter}"] = metrics[f"fold_auroc_{view.letter}"] = within_folds
            metrics[f"pooled_auroc_{view.letter}"] = float(auroc(rows.labels, rows.by_view[view]))
        self.store.log_metrics(run_id, metrics)

    def log_audit(self, run_id: str, audit: Audit) -> None:
        p_values = {"permutation_p": audit.chance.p_value, "added_value_p": audit.added_value.p_value}
        stability = {"fold_stability": audit.fold_stability, "bootstrap_stability": audit.bootstrap_stability}
        self.store.log_metrics(run_id, {**p_values, **stability})
        self.store.log_files(run_id, {"findings.json": documents.audit_findings(audit)})

    def log_explanation(self, run_id: str, explanation: Explanation) -> None:
        self.store.log_files(run_id, {"findings.json": documents.explanation_findings(explanation)})

    def log_lock(self, lock: Lock, rows: Predictions) -> Lock:
        from cohortlock.tracking.models import log_models

        development = lock.development
        with self.later_run("lock", development) as run_id:
            model = model_document(lock.recipe, lock.fitted)
            params = run_params(self._config(lock.recipe, development.protocol))
            addresses = log_models(self.store, run_id, lock, model, params)
            document = documents.lock_document(lock, addresses)
            self.store.log_files(run_id, {"lock.json": document, "model.json": json.dumps(model)})
            self.log_candidate(run_id, development.chosen, development.protocol, rows)
        self.retell()
        return replace(lock, run_id=run_id)

    def log_look(self, run_id: str, look: Look, results: Results) -> None:
        logged = LoggedLook(look.record, look.external_data, results.caveats)
        self.store.log_files(run_id, {"final.json": as_plain(logged)})
        self.store.log_dataset(run_id, "external", logged.external_data, "evaluation", self.data.files)
        if internal := results.internal:
            self._log_internal_metrics(
                run_id, internal.development.chosen, internal.development.protocol, internal.rows
            )
        gain = results.comparisons["external"].gain
        metrics: dict[str, float | str] = {"ext_gain": gain.value, "ext_gain_low": gain.low, "ext_gain_high": gain.high}
        for view, performance in results.performance["external"].items():
            suffix = re.sub(r"\W", "_", view.letter, flags=re.ASCII)
            metrics |= {f"ext_{name}_{suffix}": performance.values[name] for name in ("auroc", "brier")}
        self.store.log_metrics(run_id, metrics)
        numbers = f"The external C minus A is {gain.value:.3f} (95% interval {gain.low:.3f} to {gain.high:.3f})."
        description = " ".join([*results.marks, results.verdict, numbers, *map(str, results.caveats)])
        self.store.client.set_tag(run_id, "mlflow.note.content", markdown_text(description))

    def _scope(self, protocol: Protocol) -> dict[str, str]:
        """The tags that make runs comparable."""
        return {"data": self.data.digest, "folds": digest([protocol.key, self.sites]) if self.sites else protocol.key}

    def has_these_sites(self, run: Run) -> bool:
        return bool(run.data.tags["folds"] == self._scope(run_config(self.store, run.info.run_id).protocol)["folds"])

    def own(self, runs: list[Run]) -> list[Run]:
        """Those of this study. Another may have the same data, and so may this one on another scale."""
        return [run for run in self._of_the_study(runs) if self._scale_of(run) == self.inputs.study.omics.scale]

    def _of_the_study(self, runs: list[Run]) -> list[Run]:
        return [run for run in runs if self.store.study_of(run) == self.inputs.name]

    def _scale_of(self, run: Run) -> str:
        return str(run.data.tags.get("scale") or run_config(self.store, run.info.run_id).study.omics.scale)

    def latest_protocol(self, preferred: Protocol) -> Protocol:
        """That of the latest development run on the preferred folds, or else on any."""
        on_these_folds = self.own(self.store.search(stage="develop", **self._scope(preferred)))
        runs = on_these_folds or self.own(self.store.search(stage="develop", data=self.data.digest))
        return run_config(self.store, runs[0].info.run_id).protocol if runs else preferred

    def candidates(self, protocol: Protocol) -> tuple[Candidate, ...]:
        """The latest run of each recipe on these folds: the primary, then the others as they were first tried."""
        runs = self.own(self.store.search(stage="develop", **self._scope(protocol)))
        latest = {run.data.tags["recipe_key"]: run for run in reversed(runs)}
        primary = next((run.data.tags["recipe_key"] for run in runs if _origin(run) == "primary"), None)
        return tuple(load_candidate(self.store, latest[key]) for key in sorted(latest, key=lambda key: key != primary))

    def recipes_tried(self) -> set[str]:
        """The key of every recipe that was ever run on these data, even if its run was deleted."""
        runs = self.store.history(stage="develop", data=self.data.digest)
        return {run.data.tags["recipe_key"] for run in runs if run.data.metrics}

    def other_locks(self, lock: Lock) -> tuple[str, ...]:
        """The first lock of each other recipe, data or folds that the study has had."""

        def what(run: Run) -> tuple[str, ...]:
            return tuple(run.data.tags[tag] for tag in ("recipe_key", "data", "folds"))

        locks = {what(run): run for run in self.own(self.store.history(stage="lock")) if run.info.status == "FINISHED"}
        locks.pop(what(self.store.client.get_run(lock.run_id)), None)
        oldest_first = sorted(locks.values(), key=lambda run: run.info.start_time)
        return tuple(f"{run.info.run_id[:8]} ({self._label_of(run)})" for run in oldest_first)

    def _label_of(self, run: Run) -> str:
        try:
            return recipe_label(run_config(self.store, run.info.run_id).recipe)
        except CohortlockError:
            return str(run.info.run_name)

    def latest_run(self, stage: str, development: Development) -> str | None:
        """Of the chosen recipe, on these folds."""
        key = recipe_key(development.chosen.recipe)
        runs = self.own(self.store.search(stage=stage, recipe_key=key, **self._scope(development.protocol)))
        return runs[0].info.run_id if runs else None


def run_title(tags: dict[str, str], earlier: list[Run]) -> str:
    """What a run's name starts with, given the study's earlier runs."""
    stage = tags["stage"]
    before = [run.data.tags for run in earlier if run.data.tags["stage"] == stage]
    if stage == "lock":
        return f"lock {len(before) + 1}"
    if stage != "final":
        return "" if stage == "develop" else stage
    same = sum((look_of(own), own.get("cohort")) == (look_of(tags), tags.get("cohort")) for own in before)
    several = any(own.get("cohort", tags.get("cohort")) != tags.get("cohort") for own in before) or "own_files" in tags
    return " ".join([*[tags.get("cohort", "")] * several, look_of(tags), *[str(same + 1)] * bool(same)])


def run_config(store: Store, run_id: str) -> RunConfig:
    return RunConfig.read(store.document(run_id, "config.json"))


def load_candidate(store: Store, run: Run) -> Candidate:
    run_id = run.info.run_id
    predictions = documents.read_folds_csv(store.text(run_id, "folds.csv"))
    return Candidate(run_config(store, run_id).recipe, _origin(run), predictions, run_id)


def load_audit(store: Store, run_id: str) -> Audit:
    return documents.read_audit(store.document(run_id, "findings.json"))


def load_explanation(store: Store, run_id: str) -> Explanation:
    return documents.read_explanation(store.document(run_id, "findings.json"))


def load_look(store: Store, run_id: str) -> LoggedLook:
    document = store.document(run_id, "final.json")
    return validated(LoggedLook, {key: value for key, value in document.items() if key != "format"}, "final.json")


def load_lock(store: Store, run_id: str) -> Lock:
    document = store.document(run_id, "lock.json")
    config = run_config(store, run_id)
    origins = {run.info.run_id: _origin(run) for run in store.history(stage="develop", data=config.data.digest)}
    candidates = tuple(
        Candidate(
            build_recipe(candidate["recipe"], config.study.omics.scale),
            candidate["origin"] or origins.get(candidate["run_id"], "manual"),
            dict(zip(VIEWS, np.array(candidate["probability"]), strict=True)),
            candidate["run_id"],
        )
        for candidate in document["candidates"]
    )
    labels = np.array(document["labels"])
    return Lock(
        config.study,
        Development(
            candidates,
            labels,
            config.protocol,
            document["by_hand"],
            tuple(document["left_out"]),
            tuple(document["sites"]),
        ),
        read_model(store.stored_document(run_id, "model.json")),
        _identity_in(document),
        config.data,
        document["external_ids"],
        config.provenance,
        decoded(document["comparators"]),
        document["thresholds"],
        config.pooling,
        run_id,
    )


def load_lock_identity(store: Store, run_id: str) -> LockIdentity:
    """Without its model and candidates."""
    return _identity_in(store.document(run_id, "lock.json"))


def _identity_in(lock: Document) -> LockIdentity:
    return validated(LockIdentity, lock["identity"], "The lock's identity")


def _origin(run: Run) -> Origin:
    if run.data.tags["primary"] == "true":
        return "primary"
    return "challenger" if run.data.tags.get("origin") == "challenger" else "manual"


def _flag(value: bool) -> str:
    return "true" if value else "false"
