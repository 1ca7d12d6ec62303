"""The seal's rules: what the ledger knows of some samples, and whether a lock may look at them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from cohortlock.core.data import Ints
from cohortlock.errors import CohortlockError
from cohortlock.readers.names import plain
from cohortlock.readers.study import Study
from cohortlock.schema import as_plain
from cohortlock.seal.entries import CheckEntry, DevelopmentEntry, Entry, LookEntry, PredictionEntry
from cohortlock.seal.findings import Check
from cohortlock.seal.known_samples import KnownSample, Search
from cohortlock.seal.lock import LockIdentity
from cohortlock.seal.record import Record

SAME_OUTCOME = 0.6  # labels that correlate this much, either way, ask the same question under any name
READING_KEYS = ("samples", "omics", "outcome", "clinical", "cohorts", "expected", "columns", "values", "external")


@dataclass(frozen=True)
class History:
    """What the ledger knows of some external samples."""

    looks: list[LookEntry] = field(default_factory=list)  # they were scored for this outcome
    developed_on: list[LookEntry | DevelopmentEntry] = field(default_factory=list)  # they were developed on for it
    other_outcomes: list[LookEntry] = field(default_factory=list)  # they were scored for another
    checks: list[CheckEntry] = field(default_factory=list)
    predictions: list[PredictionEntry] = field(default_factory=list)  # `predict` scored them for this outcome
    other_cohorts: list[LookEntry] = field(default_factory=list)  # the study's looks at other samples

    def predictions_by_others(self, lock: LockIdentity) -> list[PredictionEntry]:
        return [entry for entry in self.predictions if not entry.lock.same_as(lock)]

    def looks_by(self, lock: LockIdentity) -> list[LookEntry]:
        return [look for look in self.looks if look.lock.same_as(lock)]

    def reproduced_by(self, lock: LockIdentity, external_data: str) -> LookEntry | None:
        """The earlier look that this lock and these data would only repeat."""
        return next((look for look in self.looks_by(lock) if look.external_data == external_data), None)


def history_of(
    entries: Sequence[Entry], study: Study, samples: Search, labels: Ints | None, cohort: str = ""
) -> History:
    """Without labels, an outcome is known only by its name."""
    history = History()
    for entry in entries:
        same_study = _is_of(entry, study)
        if entry.kind == "check":
            mended = same_study and entry.cohort == cohort  # which may have changed the samples
            if mended or samples.among(entry.external, same_study=False):
                history.checks.append(entry)
            continue
        same_name = list(map(plain, entry.outcome)) == list(map(plain, study.outcome.names))
        if entry.kind != "prediction":
            trained_on = samples.among(entry.development, same_study=same_study)
            if trained_on and (same_name or _same_labels(trained_on, labels)):
                history.developed_on.append(entry)
        if entry.kind == "development":
            continue
        scored = samples.among(entry.external, same_study=same_study)
        if entry.kind == "prediction":
            if scored and same_name:
                history.predictions.append(entry)
        elif scored and (same_name or _same_labels(scored, labels)):
            history.looks.append(entry)
        elif scored:
            history.other_outcomes.append(entry)
        elif same_study:
            history.other_cohorts.append(entry)
    return history


def _same_labels(known: dict[int, KnownSample], labels: Ints | None) -> bool:
    """By correlation, since any two rare outcomes agree on most subjects."""
    if labels is None:
        return False
    then = np.array([sample.label for sample in known.values()], float)
    now = labels[list(known)]
    if np.ptp(then) == 0 or np.ptp(now) == 0:
        return bool(np.ptp(then) == np.ptp(now))  # too few in common to tell them apart
    return bool(abs(np.corrcoef(then, now)[0, 1]) >= SAME_OUTCOME - 1e-9)


def refuse_second_look(history: History, lock: LockIdentity) -> None:
    way_on = "To look anyway, add post_hoc=true. The ledger and every output will say so."
    earlier = history.looks or [entry for entry in history.developed_on if entry.kind == "look"]
    if earlier:
        raise CohortlockError(f"Refused. {_earlier_look(history, earlier[0], lock)}\n{way_on}")
    if history.developed_on:
        entry = history.developed_on[0]
        raise CohortlockError(
            f"Refused. Development has used samples that are now external, in the study {entry.study!r} on "
            f"{entry.time[:10]}.\n{way_on}"
        )
    if predictions := history.predictions_by_others(lock):
        raise CohortlockError(
            f"Refused. `predict` scored these external samples with another lock, {predictions[0].lock_run_id}, on "
            f"{predictions[0].time[:10]}.\n{way_on}"
        )


def _earlier_look(history: History, first: LookEntry, lock: LockIdentity) -> str:
    if not history.looks:
        cause = "These external samples were the development cohort"
    elif first.lock.same_as(lock):
        cause = "The external data have changed since this lock scored them"
    elif replace(first.lock, declared=lock.declared).same_as(lock):
        cause = "These external samples were already scored, with another threshold or other comparators,"
    elif (first.lock.recipe, first.lock.data) == (lock.recipe, lock.data):
        cause = "The folds or the code now give this recipe other predictions than when it scored these samples"
    else:
        cause = f"These external samples were already scored, with another lock ({first.recipe}),"
    return (
        f"{cause} in run {first.run_id} on {first.time[:10]}.\n"
        f"That look used the lock {first.lock_run_id}, and {first.code} reproduces it."
    )


def check_refusal(check: Check, accepted: Collection[str]) -> CohortlockError:
    lines = ["Refused. The external cohort fails the check. No label was read, and the look is not spent."]
    lines += [f"\n{finding.name}\n  {finding.seen}\n  {finding.way_on}" for finding in check.obstacles(accepted)]
    lines.append(
        "\nMending the external cohort, or how it is read, needs no new lock. To score it as it is, add "
        f"accept={','.join(check.grave)}. Every output will then say so."
    )
    return CohortlockError("\n".join(lines))


def is_recorded(check: CheckEntry | PredictionEntry, entries: Sequence[Entry]) -> bool:
    """The same check or prediction again tells nothing new."""
    return any(replace(check, time=entry.time) == entry for entry in entries)


def declared(record: Record, history: History, lock: LockIdentity, check: Check, simulated: bool) -> Record:
    """Development's record, with what the ledger and the check add to it at a look."""
    refused_before = dict.fromkeys(name for entry in history.checks for name in entry.refused)
    return replace(
        record,
        sealed=bool(history.looks or history.developed_on) or not simulated,
        earlier_looks=len(history.looks) + len(history.predictions_by_others(lock)),
        predicted_before=bool(history.predictions),
        other_looks=(*record.other_looks, *map(_look_described, history.other_cohorts)),
        developed_on_before=bool(history.developed_on),
        other_outcomes=len(history.other_outcomes),
        checks=len(history.checks),
        checks_with_other_locks=sum(not entry.lock.same_as(lock) for entry in history.checks),
        accepted=check.grave,
        mended=tuple(name for name in refused_before if name not in check.grave),
    )


def looks_of(entries: Sequence[Entry], study: Study) -> tuple[str, ...]:
    return tuple(_look_described(entry) for entry in entries if entry.kind == "look" and _is_of(entry, study))


def _is_of(entry: Entry, study: Study) -> bool:
    return entry.study.removesuffix("-unpinned") == study.name


def _look_described(look: LookEntry) -> str:
    return f"{look.cohort or 'another cohort'} for {look.outcome[0]}, with {look.recipe}"


def recipes_tried(entries: Sequence[Entry], data: str) -> set[str]:
    return {key for entry in entries if entry.kind == "development" and entry.data == data for key in entry.recipes}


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
