"""`predict`: score new, unlabelled samples with a lock, or with an exported one."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.commands.ledgers import ledger_of, sealed
from cohortlock.commands.project import DevelopmentData, locate, open_store, read_development
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import say
from cohortlock.core.fitted import Fitted
from cohortlock.core.metrics.decisions import THRESHOLD
from cohortlock.core.views import C
from cohortlock.errors import CohortlockError, listed
from cohortlock.publish.predictions import csv_text
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.external import ExternalCohort
from cohortlock.readers.ids import match_ids
from cohortlock.readers.paths import all_there
from cohortlock.readers.remarks import reading_remarks
from cohortlock.readers.samples import require_one_row_each
from cohortlock.readers.source import open_source
from cohortlock.readers.study import Study
from cohortlock.readers.validity import check_measurements
from cohortlock.seal.check import check_external, require_scale
from cohortlock.seal.entries import Entry, PredictionEntry, now
from cohortlock.seal.known_samples import Search, known_samples
from cohortlock.seal.ledger import Ledger
from cohortlock.seal.lock import Lock, LockIdentity
from cohortlock.seal.profile import Profile
from cohortlock.seal.rules import is_recorded
from cohortlock.tracking.launcher import user_path
from cohortlock.tracking.lock_file import read_lock_file
from cohortlock.tracking.workspace import Workspace

if TYPE_CHECKING:
    from cohortlock.tracking.store import Store


@dataclass(frozen=True, eq=False)
class Predictor:
    """A lock, with as much as is at hand of where it came from."""

    run_id: str
    identity: LockIdentity
    fitted: Fitted
    profile: Profile | None
    study: Study  # which says how the new files are laid out
    folder: Path  # the study's
    threshold: float  # C's
    store: "Store | None" = None
    sealed_ids: tuple[str, ...] = ()  # of the external cohort, when the lock was made
    externals: tuple[ExternalCohort, ...] = ()  # and the study's cohorts today


def main(request: Request) -> None:
    options = request.options
    if not (options.samples and options.omics):
        raise CohortlockError("Name the new files, laid out as the study's: cohortlock predict samples=FILE omics=FILE")
    out = request.new_file()
    workspace = Workspace.find(options.workdir)
    lock = _exported(request, workspace, options.lock) if options.lock else _logged(request, workspace)
    study = lock.study
    new, remarks = _read(lock, user_path(options.samples), user_path(options.omics), request.id_map)
    by_view = lock.fitted.predict(new.data)
    if not study.simulated:
        with sealed(ledger_of(workspace, lock.folder), lock.store) as ledger:
            _record(lock, new, ledger)
    for caveat in gravest_first(_compared(lock, new) + remarks):
        say(caveat)
    columns = [[f"{p:.8f}" for p in by_view[view]] for view in study.view_names]
    header = ["sample_title", *study.views]
    if lock.threshold != THRESHOLD:
        header.append("called_positive")
        columns.append([str(int(p >= lock.threshold)) for p in by_view[C]])
    text = csv_text([header, *zip(new.ids, *columns, strict=True)])
    if out:
        out.write_bytes(text.encode())
    else:
        print(text, end="")
    simulated = " It was fitted to SIMULATED data." if study.simulated else ""
    say(f"Scored {len(new.ids)} samples with the lock {lock.run_id}.{simulated}")


def _exported(request: Request, workspace: Workspace, file: str) -> Predictor:
    """With `study=`, the files are laid out as that study's."""
    lock = read_lock_file(user_path(file))
    scorer = lock.scorer
    study = lock.origin.study
    folder = workspace.folder
    if request.names_study:
        location = locate(request, workspace)
        study = replace(location.study.with_covariates_of(study), simulated=study.simulated)
        folder = location.folder
    threshold = lock.origin.synopsis.thresholds[C.letter]
    return Predictor(scorer.run_id, scorer.identity, scorer.fitted, scorer.profile, study, folder, threshold)


def _logged(request: Request, workspace: Workspace) -> Predictor:
    lock, today, development = _open(request, workspace)
    same_data = development and development.identity.digest == lock.identity.data
    return Predictor(
        lock.run_id,
        lock.identity,
        lock.fitted,
        lock.scorer(today, development.cohort).profile if development and same_data else None,
        replace(lock.study, columns=today.columns, values=today.values),
        development.inputs.location.folder if development else workspace.folder,
        lock.thresholds[C.letter],
        open_store(workspace),
        tuple(lock.external_ids),
        tuple(development.inputs.externals.values()) if development else (),
    )


def _open(request: Request, workspace: Workspace) -> tuple[Lock, Study, DevelopmentData | None]:
    """A lock that is named by its ID needs none of the study's files."""
    from cohortlock.commands.locks import lock_by_id, open_locked
    from cohortlock.tracking.logbook import run_config

    if not request.options.run_id:
        project, lock = open_locked(request)
        return lock, project.data.inputs.study, project.data
    store = open_store(workspace)
    lock = lock_by_id(request, store, request.options.run_id)
    location = locate(request, workspace).as_locked(lock.study, run_config(store, lock.run_id).features)
    if not all_there(location.study.files, location.folder):
        return lock, location.study, None
    try:
        return lock, location.study, read_development(request, location)
    except CohortlockError:
        return lock, location.study, None


def _read(lock: Predictor, samples: Path, omics: Path, id_map: Path | None) -> tuple[Unlabelled, list[Caveat]]:
    """Every row of the sample table, with remarks on how it was read."""
    study = replace(
        lock.study,
        samples=replace(lock.study.samples, files=(str(samples),), keep={}),
        omics=replace(lock.study.omics, files=(str(omics),), batch=None, panel=None),
        cohorts=None,
    )
    fitted = lock.fitted
    require_scale(fitted, study.omics.scale, study.name)
    source = open_source(study, user_path("."))
    if source.table.empty:
        raise CohortlockError(f"{samples.name} lists no sample.")
    require_one_row_each(source.table, study)
    external = ExternalCohort(study.name, source, fitted.scale).matched_to(fitted.features, id_map, "id_map=")
    source = external.source
    new = source.samples(source.table, fitted.levels, source.table.index)
    remarks = reading_remarks(source, new, "external") + check_measurements(new.omics, study.omics)
    return external.for_the_model(new), remarks + external.matching_notes()


def _compared(lock: Predictor, new: Unlabelled) -> list[Caveat]:
    """The check's findings on new samples. No look is at stake, so a grave one only warns."""
    if lock.profile is None:
        return [Caveat("warning", "The lock's development data are not at hand, so these samples are unchecked.")]
    return check_external(lock.fitted, lock.profile, new, lock.study.omics.scale).caveats(accepted=())


def _record(lock: Predictor, new: Unlabelled, ledger: Ledger) -> None:
    """Unless they are sealed. Should they become an external cohort later, its look must know of this."""
    entries = ledger.entries()
    if sealed_ids := _still_sealed(lock, new, entries):
        raise CohortlockError(
            f"The samples {listed(sorted(sealed_ids))} belong to the external cohort, which is still sealed for this "
            "lock. Only `final` may score them."
        )
    entry = PredictionEntry(
        time=now(),
        study=lock.study.name,
        outcome=lock.study.outcome.names,
        lock_run_id=lock.run_id,
        lock=lock.identity,
        external=known_samples(new.ids, new.data, None),
    )
    if not is_recorded(entry, entries):
        ledger.append(entry)


def _still_sealed(lock: Predictor, new: Unlabelled, entries: list[Entry]) -> set[str]:
    """By their ids, then or now, and by their measurements. Those that this lock has looked at are free."""
    samples = Search(new.ids, new.data)
    declared = set(match_ids(new.ids, lock.sealed_ids))
    for external in lock.externals:
        if not external.own_files:  # another laboratory's ids may be anyone's
            declared |= set(match_ids(new.ids, external.ids()))
        with suppress(CohortlockError):  # its measurements may not have arrived
            cohort = external.source.unlabelled("external", lock.fitted.levels)
            known = known_samples(cohort.ids, cohort.data, None)
            declared |= {new.ids[row] for row in samples.among(known, same_study=True)}
    looks = [entry for entry in entries if entry.kind == "look" and entry.lock.same_as(lock.identity)]
    return declared - {new.ids[row] for look in looks for row in samples.among(look.external, same_study=True)}
