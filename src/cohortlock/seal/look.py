"""A look: one lock scoring one external cohort."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.core.fitted import predict_by_name
from cohortlock.core.registry import recipe_label
from cohortlock.core.views import Predictions
from cohortlock.errors import CohortlockError
from cohortlock.explain.flags import flags
from cohortlock.provenance import provenance
from cohortlock.readers.cohort import Cohort, Unlabelled
from cohortlock.readers.external import ExternalCohort
from cohortlock.readers.identity import cohort_digest
from cohortlock.readers.inputs import Inputs
from cohortlock.readers.study import Study
from cohortlock.seal import rules
from cohortlock.seal.check import check_external, namesakes, refuse_shared_samples
from cohortlock.seal.entries import CheckEntry, DevelopmentEntry, LookEntry, now
from cohortlock.seal.findings import Check
from cohortlock.seal.known_samples import KnownSamples, Search, known_samples
from cohortlock.seal.ledger import Ledger
from cohortlock.seal.lock import Lock
from cohortlock.seal.record import Record


@dataclass(frozen=True)
class Permissions:
    post_hoc: bool = False
    accepted: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class Checked:
    """An external cohort whose measurements have been compared with a lock's. No label has been read."""

    lock: Lock
    external: ExternalCohort
    cohort: Unlabelled
    check: Check
    remarks: list[Caveat]  # on how it was read


@dataclass(frozen=True, eq=False)
class Look:
    lock: Lock
    external: ExternalCohort
    cohort: Cohort
    check: Check
    predictions: Predictions
    record: Record
    caveats: tuple[Caveat, ...]
    earlier: tuple[LookEntry, ...]  # at these samples, for this outcome
    reproduces: LookEntry | None  # the one of those that this only repeats

    @property
    def external_data(self) -> str:
        return cohort_digest(self.cohort.ids, self.cohort.data, self.cohort.labels)


def record_development(study: Study, cohort: Cohort, data: str, recipes: Collection[str], ledger: Ledger) -> None:
    """So that these samples cannot pass for untouched, and no recipe is forgotten. Hold the seal."""
    earlier = rules.recipes_tried(ledger.entries(), data)
    new = tuple(key for key in recipes if key not in earlier)
    if new and not study.simulated:
        samples = KnownSamples() if earlier else known_samples(cohort.ids, cohort.data, cohort.labels)
        outcome = study.outcome.names
        ledger.append(
            DevelopmentEntry(time=now(), study=study.name, outcome=outcome, data=data, recipes=new, development=samples)
        )


def check_cohort(lock: Lock, development: Cohort, external: ExternalCohort) -> Checked:
    study = external.source.study
    cohort, remarks = external.unlabelled(lock.fitted.levels)
    scales = (lock.fitted.scale, study.omics.scale)
    if scales[0] != scales[1] and not lock.fitted.model.normaliser.scale_free:
        raise CohortlockError(
            f"This lock was made for {scales[0]} values, and the cohort {external.name!r} has {scales[1]} values. "
            "Develop and lock again with normalisation=ranks, which is the default now that it is declared."
        )
    refuse_shared_samples(study, development, cohort, same_table=not external.own_files)
    check = check_external(study, lock.fitted, lock.development.chosen.predictions, development, cohort)
    if external.own_files:
        check = Check((*check.findings, *namesakes(lock.study, development, study, cohort)))
    return Checked(lock, external, cohort, check, remarks)


def admit(checked: Checked, ledger: Ledger, permissions: Permissions) -> bool:
    """Refuse what can be refused without labels. Returns whether this lock has looked already. Hold the seal."""
    samples = Search(checked.cohort.ids, checked.cohort.data)
    history = rules.history_of(ledger.entries(), checked.external.source.study, samples, None, checked.external.name)
    if history.looks_by(checked.lock.identity):
        return True
    _refuse_obstacles(checked, history, ledger, permissions)
    return False


def _refuse_obstacles(checked: Checked, history: rules.History, ledger: Ledger, permissions: Permissions) -> None:
    if not permissions.post_hoc:
        rules.refuse_second_look(history, checked.lock.identity)
    if obstacles := checked.check.obstacles(permissions.accepted):
        record_check(checked, ledger, refused=tuple(dict.fromkeys(finding.name for finding in obstacles)))
        raise rules.check_refusal(checked.check, permissions.accepted)


def record_check(checked: Checked, ledger: Ledger, refused: tuple[str, ...] = ()) -> None:
    """A check is information about the external cohort, so the ledger keeps it. Hold the seal."""
    study = checked.external.source.study
    entry = CheckEntry(
        time=now(),
        study=study.name,
        cohort=checked.external.name,
        lock_run_id=checked.lock.run_id,
        refused=refused,
        lock=checked.lock.identity,
        external=known_samples(checked.cohort.ids, checked.cohort.data, None),
    )
    if not study.simulated and not rules.is_recorded(entry, ledger.entries()):
        ledger.append(entry)


def take_look(checked: Checked, inputs: Inputs, record: Record, ledger: Ledger, permissions: Permissions) -> Look:
    """`record` is development's. Hold the seal, and show nothing of the look until the ledger has it."""
    lock = checked.lock
    study = inputs.study
    admit(checked, ledger, permissions)
    cohort, notes = checked.external.labelled(lock.fitted.levels)  # the first reading of its labels
    history = rules.history_of(
        ledger.entries(), study, Search(cohort.ids, cohort.data), cohort.labels, checked.external.name
    )
    reproduces = history.reproduced_by(lock.identity, cohort_digest(cohort.ids, cohort.data, cohort.labels))
    if reproduces:
        record = replace(reproduces.record, unpinned=inputs.unpinned)
    else:
        _refuse_obstacles(checked, history, ledger, permissions)
        changes = rules.changed_settings(lock.study, study) + rules.changed_files(lock.data.files, inputs.hashes)
        record = rules.declared(record, history, lock.identity, checked.check, study.simulated)
        record = replace(record, changed_since_lock=tuple(changes))
        record = replace(record, cohort=checked.external.name if checked.external.own_files else "")
    warnings = [
        replace(flag, text=f"In the external cohort: {flag.text}")
        for flag in flags(cohort, checked.external.source.study)
    ]
    caveats = gravest_first(
        checked.check.caveats(record.accepted) + warnings + record.caveats + checked.remarks + notes
    )
    by_view = predict_by_name(lock.fitted.model, lock.fitted.features, cohort.data)
    predictions = Predictions(study.splits[1], cohort.ids, cohort.labels, by_view)
    return Look(
        lock, checked.external, cohort, checked.check, predictions, record, caveats, tuple(history.looks), reproduces
    )


def look_entry(look: Look, inputs: Inputs, development: Cohort, run_id: str) -> LookEntry:
    return LookEntry(
        time=now(),
        look="post hoc" if look.record.post_hoc else "first",
        study=inputs.name,
        cohort=look.external.name,
        outcome=inputs.study.outcome.names,
        recipe=recipe_label(look.lock.recipe),
        run_id=run_id,
        lock_run_id=look.lock.run_id,
        code=provenance().name,
        record=look.record,
        lock=look.lock.identity,
        external_data=look.external_data,
        external=known_samples(look.cohort.ids, look.cohort.data, look.cohort.labels),
        development=known_samples(development.ids, development.data, development.labels),
    )
