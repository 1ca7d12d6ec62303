"""Logging each stage's result as a run of its study, and finding it again."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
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
from cohortlock.core.registry import build_recipe, recipe_key, recipe_label, recipe_spec
from cohortlock.core.sites import Sites, for_sites
from cohortlock.core.views import VIEWS, C, Predictions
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
from cohortlock.tracking.model_file import decoded, model_document, read_model
from cohortlock.tracking.store import Store

PARAM_LENGTH = 6000


@dataclass(frozen=True, eq=False)
class Logbook:
    """The runs of one study's development data."""

    store: Store
    inputs: Inputs
    data: DataIdentity
    sites: Sites = ()

    @contextmanager
    def run(
        self, stage: str, recipe: Recipe, protocol: Protocol, tags: dict[str, str], pooling: Pooling = "balanced_folds"
    ) -> Iterator[str]:
        """A run with the same params as every other, the development data set, and config.json."""
        location = self.inputs.location
        label = recipe_label(recipe)
        tags = tags | self._scope(protocol) | {"stage": stage, "recipe_key": recipe_key(recipe)}
        tags |= {"simulated": _flag(location.study.simulated), "unpinned": _flag(self.data.unpinned)}
        tags["scale"] = location.study.omics.scale
        tags["mlflow.source.git.commit"] = provenance().commit or ""
        relative = os.path.relpath(location.folder, self.store.workspace.folder)
        config = RunConfig(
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
        name = label if stage == "develop" else f"{stage}: {label}"
        with self.store.run(self.inputs.name, name, tags, _params(recipe, protocol)) as run_id:
            self.store.log_dataset(run_id, "development", self.data.digest, "training", self.data.files)
            self.store.log_files(run_id, {"config.json": config.document()})
            yield run_id

    def development_run(self, recipe: Recipe, origin: Origin, protocol: Protocol) -> AbstractContextManager[str]:
        tags = {"primary": _flag(origin == "primary"), "origin": origin, "chosen": "false", "locked": "false"}
        return self.run("develop", recipe, protocol, tags)

    def later_run(self, stage: str, development: Development) -> AbstractContextManager[str]:
        """Of a stage that works on the chosen recipe."""
        chosen = development.chosen
        return self.run(stage, chosen.recipe, development.protocol, {"development_run": chosen.run_id})

    def final_run(self, lock: Lock, look: Look) -> AbstractContextManager[str]:
        tags = {"development_run": lock.development.chosen.run_id, "lock_run": lock.run_id}
        tags["cohort"] = look.external.name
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
            addresses = log_models(self.store, run_id, lock.fitted, model, lock.study.view_names)
            document = documents.lock_document(lock, addresses)
            self.store.log_files(run_id, {"lock.json": document, "model.json": json.dumps(model)})
            self.log_candidate(run_id, development.chosen, development.protocol, rows)
        for tag in ("chosen", "locked"):
            self.store.mark(tag, development.chosen.run_id, self.data.digest)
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
        numbers = f"C minus A is {gain.value:.3f} (95% interval {gain.low:.3f} to {gain.high:.3f})."
        description = " ".join([*results.marks, results.verdict, numbers, *map(str, results.caveats)])
        self.store.client.set_tag(run_id, "mlflow.note.content", markdown_text(description))

    def _scope(self, protocol: Protocol) -> dict[str, str]:
        """The tags that make runs comparable."""
        return {"data": self.data.digest, "folds": digest([protocol.key, self.sites]) if self.sites else protocol.key}

    def has_these_sites(self, run: Run) -> bool:
        return bool(run.data.tags["folds"] == self._scope(run_config(self.store, run.info.run_id).protocol)["folds"])

    def own(self, runs: list[Run]) -> list[Run]:
        """Those of this study. Another may have the same data, and so may this one on another scale."""
        experiment = self.store.client.get_experiment_by_name(self.inputs.name)
        runs = [run for run in runs if experiment and run.info.experiment_id == experiment.experiment_id]
        return [run for run in runs if self._scale_of(run) == self.inputs.study.omics.scale]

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
        return tuple(f"{run.info.run_id[:8]} ({run.info.run_name.removeprefix('lock: ')})" for run in oldest_first)

    def latest_run(self, stage: str, development: Development) -> str | None:
        """Of the chosen recipe, on these folds."""
        key = recipe_key(development.chosen.recipe)
        runs = self.own(self.store.search(stage=stage, recipe_key=key, **self._scope(development.protocol)))
        return runs[0].info.run_id if runs else None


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


def _params(recipe: Recipe, protocol: Protocol) -> dict[str, object]:
    spec = recipe_spec(recipe)
    settings = {
        step: {key: value for key, value in spec[step].items() if key != "sets"} for step in spec if step != "views"
    }
    return {
        "normalisation": recipe.normalisation.name,
        "selection": recipe.selection.name,
        "classifier": recipe.classifier.name,
        "k": spec["selection"].get("k", "all"),
        "views": recipe.views.name,
        "settings": json.dumps(settings)[:PARAM_LENGTH],
        "protocol": protocol.name,
        "margin": protocol.margin,
        "threshold": protocol.threshold,
        **as_plain(protocol.folds),
    }
