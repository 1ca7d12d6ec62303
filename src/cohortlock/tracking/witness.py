"""The store as a second witness: ledger entries for the runs that no ledger knows. It has only ids to go by."""

import io
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import pandas as pd
from mlflow.entities import Run

from cohortlock.core.registry import recipe_label
from cohortlock.errors import CohortlockError
from cohortlock.seal.entries import DevelopmentEntry, Entry, LookEntry
from cohortlock.seal.known_samples import KnownSamples, known_by_id
from cohortlock.tracking.logbook import load_lock_identity, load_look, run_config
from cohortlock.tracking.store import Store


def witnessed_entries(store: Store, recorded: Sequence[Entry]) -> Iterator[Entry]:
    """Deleted runs count too, until their files are gone."""
    known = {entry.run_id for entry in recorded if entry.kind == "look" and entry.external.features}
    known |= {entry.data for entry in recorded if entry.kind == "development"}
    for run in reversed(store.history(simulated="false")):
        tags = run.data.tags
        name = {"develop": tags["data"], "final": tags.get("reproduces", run.info.run_id)}.get(tags["stage"])
        if name is None or name in known:
            continue
        try:
            entry = _development(store, run) if tags["stage"] == "develop" else _look(store, run)
        except CohortlockError:  # it ended before it had a result
            continue
        known.add(name)
        yield entry


def _development(store: Store, run: Run) -> DevelopmentEntry:
    study = run_config(store, run.info.run_id).study
    return DevelopmentEntry(
        time=_time(run),
        study=study.name,
        outcome=study.outcome.names,
        data=run.data.tags["data"],
        recipes=(),
        development=_samples(store.text(run.info.run_id, "predictions.csv"), study.splits[0]),
    )


def _look(store: Store, run: Run) -> LookEntry:
    run_id = run.info.run_id
    config = run_config(store, run_id)
    study = config.study
    look = load_look(store, run_id)
    lock_run_id = run.data.tags["lock_run"]
    predictions = store.text(run_id, "submission/predictions.csv")
    return LookEntry(
        time=_time(run),
        look="post hoc" if look.record.post_hoc else "first",
        study=study.name,
        cohort=study.cohort_called(look.record.cohort),
        outcome=study.outcome.names,
        recipe=recipe_label(config.recipe),
        run_id=run_id,
        lock_run_id=lock_run_id,
        code=config.provenance.name,
        record=look.record,
        lock=load_lock_identity(store, lock_run_id),
        external_data=look.external_data,
        external=_samples(predictions, study.splits[1]),
        development=_samples(predictions, study.splits[0]),
    )


def _samples(predictions_csv: str, split: str) -> KnownSamples:
    rows = pd.read_csv(io.StringIO(predictions_csv), dtype=str, na_filter=False)
    rows = rows[rows["split"] == split].drop_duplicates("sample_title")
    return known_by_id(list(rows["sample_title"]), [int(label) for label in rows["observed_label"]])


def _time(run: Run) -> str:
    return datetime.fromtimestamp(run.info.start_time / 1000, UTC).isoformat(timespec="seconds")
