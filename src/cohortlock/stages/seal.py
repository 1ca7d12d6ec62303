"""Whether a lock may look at an external cohort, and the record of its checks and of that look."""

import dataclasses
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cohortlock.data.cohort import Cohort, Unlabelled
from cohortlock.data.identity import cohort_digest
from cohortlock.errors import CohortlockError
from cohortlock.model.registry import recipe_label
from cohortlock.report.result import Record
from cohortlock.schema import validated
from cohortlock.seal.findings import Check
from cohortlock.stages.lock import Lock
from cohortlock.stages.runs import record_of
from cohortlock.stages.session import Session
from cohortlock.tracking.ledger import Entry, History, Ledger, same_lock, sample_lines
from cohortlock.tracking.provenance import code_name, provenance

READING_KEYS = ("samples", "omics", "outcome", "clinical", "cohorts", "expected", "columns", "values")


def ledger_of(session: Session) -> Ledger:
    return Ledger(session.workspace.folder / "ledger.yaml")


def permit(session: Session, lock: Lock, external: Cohort, check: Check) -> tuple[Record, Entry | None]:
    """The record to declare, and the earlier entry if this only reproduces it. Raises if the look is refused."""
    history = ledger_of(session).history(external, external.labels, session.study)
    data = cohort_digest(external)
    for entry in history.looks:
        if same_lock(entry["lock"], lock.identity) and entry["external_data"] == data:
            frozen = validated(Record, entry["record"], "The ledger's record")
            return dataclasses.replace(frozen, unpinned=session.unpinned), entry
    refuse_second_look(session, lock, history)
    refused = [name for entry in history.checks for name in entry["refused"] if name not in check.grave]
    return dataclasses.replace(
        record_of(session, lock.development),
        sealed=bool(history.looks or history.developed_on) or not session.study.simulated,
        earlier_looks=len(history.looks),
        developed_on_before=bool(history.developed_on),
        other_outcomes=len(history.other_outcomes),
        checks=len(history.checks),
        checks_with_other_locks=sum(not same_lock(entry["lock"], lock.identity) for entry in history.checks),
        accepted=check.grave,
        mended=tuple(dict.fromkeys(refused)),
        changed_since_lock=tuple(_changes_since(lock, session)),
    ), None


def _changes_since(lock: Lock, session: Session) -> list[str]:
    """The study's settings and files that are not as they were at the lock. No path is given."""
    then, now = lock.config["study"], json.loads(json.dumps(dataclasses.asdict(session.study)))
    changes = []
    for key in READING_KEYS:
        before, after = then.get(key) or {}, now[key] or {}
        if isinstance(before, dict) and isinstance(after, dict):
            changes += [f"{key}.{name}" for name in {**before, **after} if before.get(name) != after.get(name)]
        elif before != after:
            changes.append(key)
    known = lock.config["files"].values()
    return changes + [f"the file {Path(file).name}" for file, found in session.hashes.items() if found not in known]


def refuse_second_look(session: Session, lock: Lock, history: History) -> None:
    if (earlier := history.looks + history.developed_on) and not session.config.options.post_hoc:
        raise CohortlockError(_refusal(earlier[0], lock, swapped=not history.looks))


def _refusal(entry: Entry, lock: Lock, *, swapped: bool) -> str:
    first, now = entry["lock"], lock.identity
    if swapped:
        cause = "These external samples were the development cohort"
    elif same_lock(first, now):
        cause = "The external data have changed since this lock scored them"
    elif (first["recipe"], first["data"]) == (now["recipe"], now["data"]):
        cause = (
            "The folds or the code now give this recipe other predictions than when it scored these external samples"
        )
    else:
        cause = f"These external samples were already scored, with another lock ({entry['recipe']}),"
    return (
        f"Refused. {cause} in run {entry['run_id']} on {entry['time'][:10]}.\n"
        f"That look used the lock {entry['lock_run_id']}, and {entry['code']} reproduces it.\n"
        "To look again anyway, add post_hoc=true. The ledger and every output will say so."
    )


def ledger_entry(session: Session, lock: Lock, external: Cohort, record: Record, run_id: str) -> dict[str, Any]:
    return {
        "time": _now(),
        "kind": "look",
        "look": "post hoc" if record.post_hoc else "first",
        "study": session.name,
        "outcome": list(vars(session.study.outcome).values()),
        "recipe": recipe_label(lock.development.chosen.recipe),
        "run_id": run_id,
        "lock_run_id": lock.run_id,
        "code": code_name(provenance()),
        "record": json.loads(json.dumps(dataclasses.asdict(record))),
        "lock": lock.identity,
        "external_data": cohort_digest(external),
        "external": sample_lines(external, external.labels),
        "development": sample_lines(session.cohort, session.cohort.labels),
    }


def record_check(session: Session, lock: Lock, external: Unlabelled, refused: tuple[str, ...]) -> None:
    """A check is information about the external cohort, so the ledger keeps it, once. Hold the seal."""
    if session.study.simulated:
        return
    ledger = ledger_of(session)
    entry = {"kind": "check", "study": session.name, "lock_run_id": lock.run_id, "refused": list(refused)}
    samples = {"lock": lock.identity, "external": sample_lines(external, None)}
    if not any(old | entry | samples == old for old in ledger.entries()):
        ledger.append({"time": _now()} | entry | samples)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
