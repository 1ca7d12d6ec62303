"""Whether a lock may look at an external cohort, and the record of that look."""

import dataclasses
from datetime import UTC, datetime
from typing import Any

from cohortlock.data.checks import check_categories, check_cohort
from cohortlock.data.cohort import Cohort
from cohortlock.data.identity import cohort_digest, fingerprints
from cohortlock.data.samples import subjects_of
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.clinical import levels_of
from cohortlock.model.registry import recipe_label
from cohortlock.report.result import Record
from cohortlock.schema import validated
from cohortlock.stages.lock import Lock
from cohortlock.stages.runs import record_of
from cohortlock.stages.session import Session
from cohortlock.tracking.ledger import Entry, Ledger, same_lock, sample_lines
from cohortlock.tracking.provenance import code_name, provenance


def ledger_of(session: Session) -> Ledger:
    return Ledger(session.workspace.folder / "ledger.yaml")


def read_external(session: Session) -> tuple[Cohort, list[str]]:
    """The external cohort, checked, with notes on it. Nothing is scored yet, so an error here costs no look."""
    study, development = session.study, session.cohort
    external = session.source.cohort("external", levels_of(development.clinical))
    notes = check_cohort(external, study, "external")
    notes += check_categories(external.clinical, levels_of(development.clinical))
    known, subjects = set().union(*fingerprints(development)), set(subjects_of(development.rows, study))
    marked = zip(external.ids, subjects_of(external.rows, study), fingerprints(external, searching=True), strict=True)
    if both := [sample for sample, subject, marks in marked if subject in subjects or marks & known]:
        raise CohortlockError(
            f"The external samples {listed(both)} share a subject or their measurements with the development cohort. "
            "Remove them from one cohort."
        )
    return external, notes


def permit(session: Session, lock: Lock, external: Cohort) -> tuple[Record, Entry | None]:
    """The record to declare, and the earlier entry if this only reproduces it. Raises if the look is refused."""
    history, data = ledger_of(session).history(external, session.study.outcome), cohort_digest(external)
    for entry in history.looks:
        if same_lock(entry["lock"], lock.identity) and entry["external_data"] == data:
            frozen = validated(Record, entry["record"], "The ledger's record")
            return dataclasses.replace(frozen, unpinned=session.unpinned), entry
    if (earlier := history.looks + history.developed_on) and not session.config.options.post_hoc:
        raise CohortlockError(_refusal(earlier[0], lock, swapped=not history.looks))
    return dataclasses.replace(
        record_of(session, lock.development),
        sealed=bool(earlier) or not session.study.simulated,
        earlier_looks=len(history.looks),
        developed_on_before=bool(history.developed_on),
        other_outcomes=len(history.other_outcomes),
    ), None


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
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "look": "post hoc" if record.post_hoc else "first",
        "study": session.name,
        "outcome": list(vars(session.study.outcome).values()),
        "recipe": recipe_label(lock.development.chosen.recipe),
        "run_id": run_id,
        "lock_run_id": lock.run_id,
        "code": code_name(provenance()),
        "record": dataclasses.asdict(record) | {"candidates": list(record.candidates)},
        "lock": lock.identity,
        "external_data": cohort_digest(external),
        "external": sample_lines(external),
        "development": sample_lines(session.cohort),
    }
