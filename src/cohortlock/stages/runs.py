"""What every run logs, and reading development runs back."""

import dataclasses
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from cohortlock.metrics.calibration import brier
from cohortlock.metrics.discrimination import auroc
from cohortlock.model.recipe import VIEWS, Recipe
from cohortlock.model.registry import build_recipe, recipe_key, recipe_label, recipe_spec
from cohortlock.report.predictions import Split, csv_text, predictions_csv
from cohortlock.report.result import Record
from cohortlock.schema import validated
from cohortlock.stages.session import Session
from cohortlock.tracking.provenance import provenance
from cohortlock.validation.cross_validation import Pooling, fold_aurocs
from cohortlock.validation.development import Candidate, Development
from cohortlock.validation.protocol import Protocol


def scope(session: Session, protocol: Protocol, recipe: Recipe | None = None) -> dict[str, str]:
    """The tags that make runs comparable."""
    return {"data": session.digest, "folds": protocol.key} | ({"recipe_key": recipe_key(recipe)} if recipe else {})


@contextmanager
def stage_run(
    session: Session,
    stage: str,
    recipe: Recipe,
    protocol: Protocol,
    pooling: Pooling = "balanced_folds",
    /,
    **tags: str,
) -> Iterator[str]:
    """A run with the same params as every other, the development data set, and config.json."""
    store, spec, label, code = session.store, recipe_spec(recipe), recipe_label(recipe), provenance()
    settings = {step: {k: v for k, v in spec[step].items() if k != "sets"} for step in spec if step != "views"}
    params = {step: spec[step]["name"] for step in ("normalisation", "selection", "classifier")}
    params |= {"k": spec["selection"].get("k", "all"), "views": recipe.views, "settings": json.dumps(settings)[:6000]}
    params |= {"protocol": protocol.name, "margin": protocol.margin} | dataclasses.asdict(protocol.folds)
    tags |= {"stage": stage, "chosen": "false", "locked": "false"} if stage == "develop" else {"stage": stage}
    tags |= scope(session, protocol, recipe) | {"simulated": str(session.study.simulated).lower()}
    tags |= {"unpinned": str(session.unpinned).lower(), "mlflow.source.git.commit": code["commit"] or ""}
    with store.run(session.name, label if stage == "develop" else f"{stage}: {label}", tags, params) as run_id:
        store.log_dataset(run_id, "development", session.digest, "training", session.hashes)
        config = {"recipe": spec, "protocol": dataclasses.asdict(protocol), "pooling": pooling, "provenance": code}
        store.log_files(run_id, {"config.json": session.logged() | config})
        yield run_id


def logged_design(config: dict[str, Any]) -> tuple[Recipe, Protocol]:
    recipe = build_recipe(config["recipe"], config["study"]["omics"]["scale"])
    return recipe, validated(Protocol, config["protocol"], "The logged protocol")


def internal_metrics(
    probability: np.ndarray, pooled: np.ndarray, labels: np.ndarray, dealt: np.ndarray
) -> dict[str, float]:
    """`probability` is every repeat's, and `pooled` the rows of predictions.csv."""
    within_folds = fold_aurocs(probability, labels, dealt).mean((1, 2))
    scores = {"oof_auroc": within_folds, "fold_auroc": within_folds, "pooled_auroc": auroc(labels, pooled)}
    metrics = {f"{name}_{view}": float(v) for name, each in scores.items() for view, v in zip(VIEWS, each, strict=True)}
    return metrics | {"oof_brier_C": float(brier(labels, pooled[2]))}


def development_files(
    session: Session, probability: np.ndarray, pooled: np.ndarray, dealt: np.ndarray
) -> dict[str, str]:
    ids, labels, study = session.cohort.ids, session.cohort.labels, session.study
    rows = [
        [sample, repeat + 1, dealt[repeat, i] + 1, labels[i], *(f"{p:.8f}" for p in probability[:, repeat, i])]
        for repeat in range(len(dealt))
        for i, sample in enumerate(ids)
    ]
    return {
        "folds.csv": csv_text([["sample_title", "repeat", "fold", "observed_label", *VIEWS], *rows]),
        "predictions.csv": predictions_csv(study.views, Split(study.splits[0], ids, labels, pooled)),
    }


def load_candidate(session: Session, run_id: str) -> Candidate:
    recipe, protocol = logged_design(session.store.document(run_id, "config.json"))
    table = pd.read_csv(io.StringIO(session.store.text(run_id, "folds.csv")), float_precision="round_trip")
    return Candidate(
        recipe,
        table[list(VIEWS)].to_numpy().T.reshape(len(VIEWS), protocol.n_repeats, -1),
        run_id,
        was_primary(session, run_id),
    )


def was_primary(session: Session, run_id: str) -> bool:
    """Of a development run that is gone from the store, that cannot be claimed."""
    return any(run.info.run_id == run_id for run in session.store.history(stage="develop", primary="true"))


def record_of(session: Session, development: Development) -> Record:
    """The history so far. Every recipe that was ever run on these data counts, even if its run was deleted."""
    runs = session.store.history(stage="develop", data=session.digest)
    tried = {run.data.tags["recipe_key"] for run in runs if run.data.metrics}
    tried |= {recipe_key(candidate.recipe) for candidate in development.candidates}
    labels, protocol = tuple(recipe_label(each.recipe) for each in development.candidates), development.protocol
    return Record(
        labels,
        protocol.margin,
        development.named_by_analyst,
        len(tried),
        protocol.bootstraps,
        session.unpinned,
        primary_first=development.candidates[0].primary,
    )
