"""`predict`: score new, unlabelled samples with a lock."""

from contextlib import suppress
from dataclasses import replace

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.commands.ledgers import ledger_of, sealed
from cohortlock.commands.locks import lock_by_id, open_locked
from cohortlock.commands.project import DevelopmentData, locate, open_store, read_development
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import say
from cohortlock.errors import CohortlockError, listed
from cohortlock.publish.predictions import csv_text
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.ids import match_ids
from cohortlock.readers.remarks import reading_remarks
from cohortlock.readers.source import open_source
from cohortlock.readers.study import Study
from cohortlock.readers.validity import check_measurements
from cohortlock.seal.check import check_external
from cohortlock.seal.entries import Entry, PredictionEntry, now
from cohortlock.seal.known_samples import Search, known_samples
from cohortlock.seal.ledger import Ledger
from cohortlock.seal.lock import Lock
from cohortlock.seal.rules import is_recorded
from cohortlock.tracking.launcher import user_path
from cohortlock.tracking.logbook import run_config
from cohortlock.tracking.workspace import Workspace


def main(request: Request) -> None:
    options = request.options
    if not (options.samples and options.omics):
        raise CohortlockError("Name the new files, laid out as the study's: cohortlock predict samples=FILE omics=FILE")
    out = user_path(options.out) if options.out else None
    if out and out.exists():
        raise CohortlockError(f"{out} exists. Name a new file with out=.")
    workspace = Workspace.find(options.workdir)
    lock, todays_study, development = _open(request, workspace)
    study = replace(
        lock.study,
        samples=replace(lock.study.samples, files=(str(user_path(options.samples)),)),
        omics=replace(lock.study.omics, files=(str(user_path(options.omics)),), batch=None, panel=None),
        columns=todays_study.columns,
        values=todays_study.values,
    )
    source = open_source(study, user_path("."))
    if source.table.empty or source.table.index.has_duplicates:
        raise CohortlockError(f"{options.samples} must list each new sample once.")
    new = source.samples(source.table, lock.fitted.levels, source.table.index)
    notes = check_measurements(new.omics, study.omics)
    by_view = lock.fitted.predict(new.data)
    if not lock.study.simulated:
        folder = development.inputs.location.folder if development else workspace.folder
        with sealed(ledger_of(workspace, folder), open_store(workspace)) as ledger:
            _record(lock, development, new, ledger)
    for caveat in gravest_first(_compared(lock, development, new) + reading_remarks(source, new, "external") + notes):
        say(caveat)
    columns = [[f"{p:.8f}" for p in by_view[view]] for view in study.view_names]
    text = csv_text([["sample_title", *study.views], *zip(new.ids, *columns, strict=True)])
    if out:
        out.write_bytes(text.encode())
    else:
        print(text, end="")
    simulated = " It was fitted to SIMULATED data." if study.simulated else ""
    say(f"Scored {len(new.ids)} samples with the lock {lock.run_id}.{simulated}")


def _open(request: Request, workspace: Workspace) -> tuple[Lock, Study, DevelopmentData | None]:
    """A lock that is named by its ID needs none of the study's files."""
    if not request.options.run_id:
        project, lock = open_locked(request)
        return lock, project.data.inputs.study, project.data
    store = open_store(workspace)
    lock = lock_by_id(request, store, request.options.run_id)
    location = locate(request, workspace).as_locked(lock.study.samples.missing, run_config(store, lock.run_id).features)
    if not all((location.folder / file).exists() for file in location.study.files):
        return lock, location.study, None
    try:
        return lock, location.study, read_development(request, location)
    except CohortlockError:
        return lock, location.study, None


def _compared(lock: Lock, development: DevelopmentData | None, new: Unlabelled) -> list[Caveat]:
    """The check's findings on new samples. No look is at stake, so a grave one only warns."""
    if development is None or development.identity.digest != lock.identity.data:
        return [Caveat("warning", "The lock's development data are not at hand, so these samples are unchecked.")]
    out_of_fold = lock.development.chosen.predictions
    return check_external(development.inputs.study, lock.fitted, out_of_fold, development.cohort, new).caveats(
        accepted=()
    )


def _record(lock: Lock, development: DevelopmentData | None, new: Unlabelled, ledger: Ledger) -> None:
    """Unless they are sealed. Should they become an external cohort later, `final` must know of this."""
    entries = ledger.entries()
    if sealed_ids := _still_sealed(lock, development, new, entries):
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


def _still_sealed(lock: Lock, development: DevelopmentData | None, new: Unlabelled, entries: list[Entry]) -> set[str]:
    """By their ids, then or now, and by their measurements. Those that this lock has looked at are free."""
    samples = Search(new.ids, new.data)
    declared = set(match_ids(new.ids, lock.external_ids))
    for external in development.inputs.externals.values() if development else ():
        if not external.own_files:  # another laboratory's ids may be anyone's
            declared |= set(match_ids(new.ids, external.ids()))
        with suppress(CohortlockError):  # its measurements may not have arrived
            cohort = external.source.unlabelled("external", lock.fitted.levels)
            known = known_samples(cohort.ids, cohort.data, None)
            declared |= {new.ids[row] for row in samples.among(known, same_study=True)}
    looks = [entry for entry in entries if entry.kind == "look" and entry.lock.same_as(lock.identity)]
    return declared - {new.ids[row] for look in looks for row in samples.among(look.external, same_study=True)}
