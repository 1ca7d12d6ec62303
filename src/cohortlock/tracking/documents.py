"""Each stage's result as the JSON and CSV that its run holds, and back."""

import io
import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cohortlock.audits.audit import Audit
from cohortlock.audits.permutation import PermutationResult
from cohortlock.caveats import Caveat
from cohortlock.core.data import Floats, Ints
from cohortlock.core.development import Development
from cohortlock.core.pooling import Pooling
from cohortlock.core.protocol import Protocol
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import build_recipe, recipe_spec
from cohortlock.core.views import VIEWS, Predictions, View
from cohortlock.data.simulate import Simulation
from cohortlock.explain.change import Change
from cohortlock.explain.explanation import ExplainedModel, Explanation, TableOf
from cohortlock.formats import Document
from cohortlock.provenance import Provenance
from cohortlock.publish.predictions import csv_text, predictions_csv
from cohortlock.publish.summary import audit_document
from cohortlock.readers.study import Study
from cohortlock.readers.study_file import build_study
from cohortlock.schema import as_plain, validated
from cohortlock.seal.lock import DataIdentity, Lock
from cohortlock.seal.record import Record
from cohortlock.tracking.model_file import encoded


@dataclass(frozen=True)
class RunConfig:
    """config.json, which every run has: all that it takes to do the run's work again."""

    study: Study
    simulation: Simulation | None
    folder: Path  # of the study's files
    relative_folder: str  # the same, from the working folder
    data: DataIdentity
    recipe: Recipe
    protocol: Protocol
    pooling: Pooling
    provenance: Provenance
    features: tuple[str, ...]  # see `Inputs.features`

    def document(self) -> Document:
        return {
            "study": as_plain(self.study),
            "simulation": self.simulation and as_plain(self.simulation),
            "folder": os.fspath(self.folder),
            "relative_folder": self.relative_folder,
            "unpinned": self.data.unpinned,
            "files": self.data.files,
            "data": self.data.digest,
            "recipe": recipe_spec(self.recipe),
            "protocol": as_plain(self.protocol),
            "pooling": self.pooling,
            "provenance": as_plain(self.provenance),
            "features": list(self.features),
        }

    @classmethod
    def read(cls, document: Document) -> "RunConfig":
        study = build_study(document["study"], "The logged study")
        return cls(
            study,
            document["simulation"] and validated(Simulation, document["simulation"], "The logged simulation"),
            Path(document["folder"]),
            document["relative_folder"],
            DataIdentity(document["data"], document["files"], document["unpinned"]),
            build_recipe(document["recipe"], study.omics.scale),
            validated(Protocol, document["protocol"], "The logged protocol"),
            document["pooling"],
            validated(Provenance, document["provenance"], "The logged provenance"),
            tuple(document["features"]),
        )


@dataclass(frozen=True)
class LoggedLook:
    """final.json: what the four files say that cannot be recomputed."""

    record: Record
    external_data: str
    caveats: tuple[Caveat, ...]


def development_files(study: Study, repeats: dict[View, Floats], dealt: Ints, rows: Predictions) -> dict[str, str]:
    lines: list[list[object]] = [["sample_title", "repeat", "fold", "observed_label", *(view.letter for view in VIEWS)]]
    for repeat, folds in enumerate(dealt):
        for subject, sample in enumerate(rows.ids):
            probabilities = [f"{repeats[view][repeat, subject]:.8f}" for view in VIEWS]
            lines.append([sample, repeat + 1, folds[subject] + 1, rows.labels[subject], *probabilities])
    return {"folds.csv": csv_text(lines), "predictions.csv": predictions_csv(study.view_names, rows)}


def read_folds_csv(text: str) -> dict[View, Floats]:
    table = pd.read_csv(io.StringIO(text))
    return {view: table[view.letter].to_numpy().reshape(table["repeat"].max(), -1) for view in VIEWS}


def lock_document(lock: Lock, models: list[str]) -> Document:
    development: Development = lock.development
    candidates = [
        {
            "recipe": recipe_spec(candidate.recipe),
            "origin": candidate.origin,
            "run_id": candidate.run_id,
            "probability": [candidate.predictions[view].tolist() for view in VIEWS],
        }
        for candidate in development.candidates
    ]
    return {
        "identity": as_plain(lock.identity),
        "external_ids": lock.external_ids,
        "by_hand": development.by_hand,
        "left_out": development.left_out,
        "sites": development.sites,
        "comparators": encoded(lock.comparators),
        "thresholds": lock.thresholds,
        "models": models,
        "candidates": candidates,
        "labels": development.labels.tolist(),
    }


def audit_findings(audit: Audit) -> Document:
    return _findings({"audit": audit_document(audit)}, {"permutation": audit.null_table, "stability": audit.stability})


def read_audit(document: Document) -> Audit:
    facts = document["facts"]["audit"]
    nulls = _table(document["tables"]["permutation"])
    return Audit(
        PermutationResult(facts["fold_auroc"], nulls["C"].dropna().to_numpy(float), facts["permutation_p"]),
        PermutationResult(facts["added_value"], nulls["C minus A"].dropna().to_numpy(float), facts["added_value_p"]),
        tuple(facts["candidates"]),
        facts["fold_stability"],
        facts["bootstrap_stability"],
        facts["stability_bootstraps"],
        _table(document["tables"]["stability"]),
    )


def explanation_findings(explanation: Explanation) -> Document:
    facts: Document = {"models": [as_plain(model) for model in explanation.models]}
    if explanation.coefficients:
        facts["coefficients_of"] = explanation.coefficients.model
    if explanation.top_k:
        facts["top_k_of"] = explanation.top_k.model
    if explanation.change:
        facts["change"] = {name: value for name, value in vars(explanation.change).items() if name != "table"}
    return _findings(facts, explanation.tables())


def read_explanation(document: Document) -> Explanation:
    facts = document["facts"]
    tables = {name: _table(columns) for name, columns in document["tables"].items()}

    def table_of(name: str) -> TableOf | None:
        return TableOf(facts[f"{name}_of"], tables[name]) if name in tables else None

    return Explanation(
        tuple(ExplainedModel(model["model"], model["method"]) for model in facts["models"]),
        **{name: tables[name] for name in ("features", "attributions", "examples", "dependence", "overlap", "ranking")},
        **{name: tables.get(name) for name in ("panels", "batch_centring", "themes")},
        coefficients=table_of("coefficients"),
        top_k=table_of("top_k"),
        change=Change(tables["change_over_time"], **facts["change"]) if "change" in facts else None,
    )


def _findings(facts: Document, tables: dict[str, pd.DataFrame]) -> Document:
    with_nulls = {name: table.astype(object).where(table.notna(), None) for name, table in tables.items()}
    return {"facts": facts, "tables": {name: table.to_dict("list") for name, table in with_nulls.items()}}


def _table(columns: Document) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    return table.astype(object) if table.empty else table
