"""The seal's rules: what the ledger knows of some samples, and whether a lock may look at them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from cohortlock.core.data import Ints, Measurements
from cohortlock.errors import CohortlockError
from cohortlock.readers.names import plain
from cohortlock.readers.study import Study
from cohortlock.schema import as_plain
from cohortlock.seal.findings import Check
from cohortlock.seal.fingerprints import fingerprints
from cohortlock.seal.ledger import CheckEntry, Entry, LookEntry
from cohortlock.seal.lock import LockIdentity
from cohortlock.seal.record import Record

SAME_OUTCOME = 0.8  # labels that agree this often, or this seldom, ask the same question under any name
READING_KEYS = ("samples", "omics", "outcome", "clinical", "cohorts", "expected", "columns", "values")


@dataclass(frozen=True)
class History:
    """What the ledger knows of some external samples."""

    looks: list[LookEntry] = field(default_factory=list)  # they were scored for this outcome
    developed_on: list[LookEntry] = field(default_factory=list)  # they were the development cohort for it
    other_outcomes: list[LookEntry] = field(default_factory=list)  # they were scored for another
    checks: list[CheckEntry] = field(default_factory=list)

    def looks_by(self, lock: LockIdentity) -> list[LookEntry]:
        return [look for look in self.looks if look.lock.same_as(lock)]

    def reproduced_by(self, lock: LockIdentity, external_data: str) -> LookEntry | None:
        """The earlier look that this lock and these data would only repeat."""
        return next((look for look in self.looks_by(lock) if look.external_data == external_data), None)


def history_of(entries: Sequence[Entry], study: Study, data: Measurements, labels: Ints | None) -> History:
    """Without labels, an outcome is known only by its name."""
    history = History()
    marks = fingerprints(data, searching=True)
    outcome = [plain(text) for text in vars(study.outcome).values()]
    for entry in entries:
        scored = _recorded_labels(entry.external, marks)
        if entry.kind == "check":
            if scored or entry.study == study.name:  # mending the measurements may have changed their fingerprints
                history.checks.append(entry)
            continue
        same_name = [plain(text) for text in entry.outcome] == outcome
        if scored and (same_name or _same_labels(scored, labels)):
            history.looks.append(entry)
        elif scored:
            history.other_outcomes.append(entry)
        trained_on = _recorded_labels(entry.development, marks)
        if trained_on and (same_name or _same_labels(trained_on, labels)):
            history.developed_on.append(entry)
    return history


def _recorded_labels(lines: list[str], marks: list[set[str]]) -> dict[int, str]:
    """For each sample that the ledger's lines know, the label that they give it."""
    label_of = {mark: line[0] for line in lines for mark in line.split()[1:]}
    in_common = [own & label_of.keys() for own in marks]
    return {row: label_of[min(common)] for row, common in enumerate(in_common) if common}


def _same_labels(recorded: dict[int, str], labels: Ints | None) -> bool:
    if labels is None:
        return False
    agreement = np.mean([label == str(labels[row]) for row, label in recorded.items()])
    return bool(max(agreement, 1 - agreement) >= SAME_OUTCOME)


def refuse_second_look(history: History, lock: LockIdentity) -> None:
    if not (history.looks or history.developed_on):
        return
    first = (history.looks or history.developed_on)[0]
    if not history.looks:
        cause = "These external samples were the development cohort"
    elif first.lock.same_as(lock):
        cause = "The external data have changed since this lock scored them"
    elif (first.lock.recipe, first.lock.data) == (lock.recipe, lock.data):
        cause = "The folds or the code now give this recipe other predictions than when it scored these samples"
    else:
        cause = f"These external samples were already scored, with another lock ({first.recipe}),"
    raise CohortlockError(
        f"Refused. {cause} in run {first.run_id} on {first.time[:10]}.\n"
        f"That look used the lock {first.lock_run_id}, and {first.code} reproduces it.\n"
        "To look again anyway, add post_hoc=true. The ledger and every output will say so."
    )


def check_refusal(check: Check, accepted: Collection[str]) -> CohortlockError:
    lines = ["Refused. The external cohort fails the check. No label was read, and the look is not spent."]
    lines += [f"\n{finding.name}\n  {finding.seen}\n  {finding.way_on}" for finding in check.obstacles(accepted)]
    lines.append(
        "\nMending the external cohort, or how it is read, needs no new lock. To score it as it is, add "
        f"accept={','.join(check.grave)}. Every output will then say so."
    )
    return CohortlockError("\n".join(lines))


def is_recorded(check: CheckEntry, entries: Sequence[Entry]) -> bool:
    """The same check again tells nothing new."""
    return any(replace(check, time=entry.time) == entry for entry in entries)


def declared(record: Record, history: History, lock: LockIdentity, check: Check, simulated: bool) -> Record:
    """Development's record, with what the ledger and the check add to it at a look."""
    refused_before = dict.fromkeys(name for entry in history.checks for name in entry.refused)
    return replace(
        record,
        sealed=bool(history.looks or history.developed_on) or not simulated,
        earlier_looks=len(history.looks),
        developed_on_before=bool(history.developed_on),
        other_outcomes=len(history.other_outcomes),
        checks=len(history.checks),
        checks_with_other_locks=sum(not entry.lock.same_as(lock) for entry in history.checks),
        accepted=check.grave,
        mended=tuple(name for name in refused_before if name not in check.grave),
    )


def changed_settings(locked: Study, study: Study) -> list[str]:
    """Those that say how the files are read."""
    then = as_plain(locked)
    now = as_plain(study)
    changes = []
    for key in READING_KEYS:
        before = then[key]
        after = now[key]
        if isinstance(before, dict) and isinstance(after, dict):
            changes += [f"{key}.{name}" for name in before | after if before.get(name, ()) != after.get(name, ())]
        elif before != after:
            changes.append(key)
    return changes


def changed_files(locked: dict[str, str], hashes: dict[str, str]) -> list[str]:
    return [f"the file {PurePath(file).name}" for file, sha256 in hashes.items() if sha256 not in locked.values()]
