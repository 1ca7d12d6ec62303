"""`lock`: fit the chosen recipe on the whole development cohort, and freeze it."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortlock.config import Config
from cohortlock.errors import CohortlockError
from cohortlock.model.fitted import Fitted
from cohortlock.model.registry import build_recipe, recipe_key, recipe_spec
from cohortlock.model.storage import dump_model, load_model
from cohortlock.stages.develop import current_development
from cohortlock.stages.outputs import finish_development, internal_split
from cohortlock.stages.runs import development_files, internal_metrics, logged_design, stage_run, was_primary
from cohortlock.stages.session import Session
from cohortlock.stages.terminal import next_command
from cohortlock.tracking.ledger import lock_identity, same_predictions
from cohortlock.validation.cross_validation import cross_predict, mean_of_repeats
from cohortlock.validation.development import Candidate, Development


@dataclass(frozen=True, eq=False)
class Lock:
    run_id: str
    development: Development
    fitted: Fitted
    identity: dict[str, Any]  # what makes two locks the same
    external_ids: list[str]
    config: dict[str, Any]


def main(config: Config) -> None:
    session = Session.open(config)
    development = current_development(session)
    finish_lock(session, lock(session, development))


def finish_lock(session: Session, locked: Lock) -> None:
    finish_development(session, locked.development, locked.run_id)
    if session.study.cohorts:
        once = "" if session.study.simulated else "   # scores the external cohort, once"
        print(f"Next:    {next_command(session, 'final', f'run_id={locked.run_id}')}{once}")


def refit(session: Session, development: Development) -> tuple[Fitted, dict[str, Any], np.ndarray]:
    """With today's code: the models, the identity that their lock would have, and each repeat's predictions."""
    recipe, labels = development.chosen.recipe, session.cohort.labels
    [probability] = cross_predict([recipe], session.data, labels, development.protocol.deal(labels))
    fitted = Fitted.fit(recipe, session.data, labels)
    predictions = np.array([mean_of_repeats(probability), list(fitted.predict(session.data).values())])
    return fitted, lock_identity(recipe_key(recipe), session.digest, predictions), probability


def lock(session: Session, development: Development) -> Lock:
    from cohortlock.tracking.models import log_models

    store, chosen, labels = session.store, development.chosen, development.labels
    fitted, identity, probability = refit(session, development)
    if not same_predictions(probability, chosen.probability):
        raise CohortlockError(f"The code no longer gives the predictions of run {chosen.run_id}. Develop it again.")
    rows = internal_split(session, development).probability
    with stage_run(session, "lock", chosen.recipe, development.protocol, development_run=chosen.run_id) as run_id:
        model = dump_model(fitted)
        candidates = [
            {"recipe": recipe_spec(each.recipe), "run_id": each.run_id, "probability": each.probability.tolist()}
            for each in development.candidates
        ]
        document: dict[str, Any] = {
            "identity": identity,
            "external_ids": session.external_ids,
            "by_hand": development.by_hand,
        }
        document |= {"models": log_models(store, run_id, fitted, model, session.study.views), "candidates": candidates}
        document["labels"] = labels.tolist()
        store.log_files(run_id, {"lock.json": document, "model.json": json.dumps(model)})
        store.log_files(run_id, development_files(session, chosen.probability, rows, development.dealt))
        store.log_metrics(run_id, internal_metrics(chosen.probability, rows, labels, development.dealt))
    for tag in ("chosen", "locked"):
        store.mark(tag, chosen.run_id, session.digest)
    return dataclasses.replace(load_lock(session, run_id), development=development)


def load_lock(session: Session, run_id: str) -> Lock:
    store, scale = session.store, session.study.omics.scale
    document, config = store.document(run_id, "lock.json"), store.document(run_id, "config.json")
    candidates = [
        Candidate(
            build_recipe(each["recipe"], scale),
            np.array(each["probability"]),
            each["run_id"],
            was_primary(session, each["run_id"]),
        )
        for each in document["candidates"]
    ]
    development = Development(
        candidates, np.array(document["labels"]), logged_design(config)[1], document["by_hand"], config["pooling"]
    )
    fitted = load_model(json.loads(store.text(run_id, "model.json")))
    return Lock(run_id, development, fitted, document["identity"], document["external_ids"], config)


def find_lock(session: Session) -> tuple[Session, Lock]:
    """That of `run_id=`, else the latest for these development data; and of the named recipe, if there is one.

    The session that comes with it reads missing values as the lock did.
    """
    store, config = session.store, session.config
    if config.options.run_id:
        run = store.find(config.options.run_id, "lock", "develop", "final")
        run_id, stage = run.info.run_id, run.data.tags["stage"]
        locks = store.search(stage="lock", development_run=run_id) if stage == "develop" else [run]
        absent = f"Run {run_id} is not locked. First: {next_command(session, 'lock', f'run_id={run_id}')}"
    else:
        locks = store.search(stage="lock", data=session.digest) or _locks_read_otherwise(session)
        absent = "There is no lock for these development data. If there was one, the data have changed since. "
        absent += f"Make one with: {next_command(session, 'run')}"
    if locks and config.names_recipe:
        named = [recipe_key(recipe) for recipe in config.recipes(session.study.omics.scale)]
        locks = [run for run in locks if run.data.tags["recipe_key"] in named]
        absent = "Refused. The recipe that you named is not locked, and only a lock can score. Use `lock` first."
    if not locks:
        raise CohortlockError(absent)
    found = load_lock(session, locks[0].data.tags.get("lock_run", locks[0].info.run_id))
    return session.with_missing(found.config["study"]["samples"]["missing"]), found


def _locks_read_otherwise(session: Session) -> list[Any]:
    """Locks of these same data that had another list of spellings for a missing value."""
    digests: dict[tuple[str, ...], str] = {}
    locks = []
    for run in session.store.search(stage="lock"):
        missing = tuple(session.store.document(run.info.run_id, "config.json")["study"]["samples"]["missing"])
        if missing not in digests:
            try:
                digests[missing] = session.with_missing(missing).digest
            except CohortlockError:  # these data cannot be read that way, so it is no lock of theirs
                digests[missing] = ""
        if run.data.tags["data"] == digests[missing]:
            locks.append(run)
    return locks
