"""A look: one lock scoring one external cohort."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.core.fitted import predict_by_name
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
from cohortlock.seal.check import check_external, namesakes, refuse_shared_samples, require_scale
from cohortlock.seal.comparators import score_comparators
from cohortlock.seal.entries import CheckEntry, DevelopmentEntry, LookEntry, now
from cohortlock.seal.findings import Check
from cohortlock.seal.known_samples import KnownSamples, Search, known_samples
from cohortlock.seal.ledger import Ledger
from cohortlock.seal.lock import Scorer
from cohortlock.seal.record import Record


@dataclass(frozen=True)
class Permissions:
    post_hoc: bool = False
    accepted: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class Checked:
    """An external cohort whose measurements have been compared with a lock's. No label has been read."""

    lock: Scorer
    external: ExternalCohort
    cohort: Unlabelled
    check: Check
    remarks: list[Caveat]  # on how it was read


@dataclass(frozen=True, eq=False)
class Look:
    lock: Scorer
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

    @property
    def is_new(self) -> bool:
        """Whether the ledger must be told of it."""
        return self.record.sealed and not self.reproduces

    @property
    def ledger_line(self) -> str:
        if self.reproduces:
            return f"a reproduction of the look in run {self.reproduces.run_id}, on {self.reproduces.time[:10]}"
        if not self.record.sealed:
            return "none; a simulated study has no seal"
        which = "a post hoc look" if self.record.post_hoc else "the first look"
        return f"{which}, recorded in ledger.yaml; commit that file"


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


def check_cohort(lock: Scorer, external: ExternalCohort) -> Checked:
    scale = external.source.study.omics.scale
    require_scale(lock.fitted, scale, external.name)
    cohort, remarks = external.unlabelled(lock.fitted.levels)
    remarks += score_comparators(lock.comparators, external.source.study, cohort)[1]
    return Checked(lock, external, cohort, check_external(lock.fitted, lock.profile, cohort, scale), remarks)


def apart_from(study: Study, development: Cohort, checked: Checked) -> Checked:
    """What only the development cohort itself can show: that no subject is in both."""
    external = checked.external
    theirs = external.source.study
    refuse_shared_samples(theirs, development, checked.cohort, same_table=not external.own_files)
    if not external.own_files:
        return checked
    same_ids = namesakes(study, development, theirs, checked.cohort)
    return replace(checked, check=Check((*checked.check.findings, *same_ids)))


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


def take_look(checked: Checked, record: Record, ledger: Ledger, permissions: Permissions) -> Look:
    """`record` lacks what the ledger adds. Hold the seal, and show nothing of the look until the ledger has it."""
    lock = checked.lock
    study = checked.external.source.study
    admit(checked, ledger, permissions)
    cohort, notes = checked.external.labelled(lock.fitted.levels)  # the first reading of its labels
    external_data = cohort_digest(cohort.ids, cohort.data, cohort.labels)
    if external_data == lock.identity.data:
        raise CohortlockError("Refused. These samples are the lock's own development cohort.")
    history = rules.history_of(
        ledger.entries(), study, Search(cohort.ids, cohort.data), cohort.labels, checked.external.name
    )
    reproduces = history.reproduced_by(lock.identity, external_data)
    if reproduces:
        record = replace(reproduces.record, unpinned=record.unpinned)
    else:
        _refuse_obstacles(checked, history, ledger, permissions)
        record = rules.declared(record, history, lock.identity, checked.check, study.simulated)
    warnings = [replace(flag, text=f"In the external cohort: {flag.text}") for flag in flags(cohort, study)]
    comparators, _ = score_comparators(lock.comparators, study, cohort)  # the check has the remarks
    caveats = gravest_first(
        checked.check.caveats(record.accepted) + warnings + record.caveats + checked.remarks + notes
    )
    by_view = predict_by_name(lock.fitted.model, lock.fitted.features, cohort.data) | comparators
    predictions = Predictions(study.splits[1], cohort.ids, cohort.labels, by_view)
    return Look(
        lock, checked.external, cohort, checked.check, predictions, record, caveats, tuple(history.looks), reproduces
    )


def look_entry(look: Look, inputs: Inputs, development: KnownSamples, run_id: str) -> LookEntry:
    return LookEntry(
        time=now(),
        look="post hoc" if look.record.post_hoc else "first",
        study=inputs.name,
        cohort=look.external.name,
        outcome=inputs.study.outcome.names,
        recipe=look.lock.recipe,
        run_id=run_id,
        lock_run_id=look.lock.run_id,
        code=provenance().name,
        record=look.record,
        lock=look.lock.identity,
        external_data=look.external_data,
        external=known_samples(look.cohort.ids, look.cohort.data, look.cohort.labels),
        development=development,
    )
