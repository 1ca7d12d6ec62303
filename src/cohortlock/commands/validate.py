"""`validate`: check and score all of a study's samples with an exported lock, once. It uses no MLflow store."""

import tempfile
import uuid
from dataclasses import replace
from pathlib import Path

from cohortlock.caveats import Caveat
from cohortlock.commands.destination import Outputs, deliver
from cohortlock.commands.ledgers import ledger_of, sealed
from cohortlock.commands.project import inputs_of, locate
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import note_idle_acceptances, print_results
from cohortlock.errors import CohortlockError, listed
from cohortlock.publish.exported import ExportedLock, Origin
from cohortlock.publish.predictions import predictions_csv
from cohortlock.publish.report import files_and_code, write_report
from cohortlock.publish.results import Results
from cohortlock.readers.download import sha256_of
from cohortlock.readers.external import ExternalCohort
from cohortlock.readers.inputs import Inputs
from cohortlock.readers.names import plain
from cohortlock.readers.remarks import check_respellings
from cohortlock.readers.study import Study
from cohortlock.seal.known_samples import KnownSamples
from cohortlock.seal.look import check_cohort, look_entry, take_look
from cohortlock.tracking.launcher import user_path
from cohortlock.tracking.lock_file import read_lock_file
from cohortlock.tracking.workspace import Workspace


def main(request: Request) -> None:
    options = request.options
    if not (options.lock and request.names_study):
        raise CohortlockError("Name the exported lock and your study: cohortlock validate FILE study=STUDY")
    file = user_path(options.lock)
    lock = read_lock_file(file)
    origin = lock.origin
    workspace = Workspace.find(options.workdir)
    location = locate(request, workspace)
    caveats = _differences(location.study, origin.study)
    inputs = inputs_of(request, replace(location, study=location.study.with_covariates_of(origin.study)))
    external = _whole_study(inputs, lock, request.id_map)
    checked = check_cohort(lock.scorer, external)
    note_idle_acceptances(request, checked)

    run_id = uuid.uuid4().hex
    record = replace(origin.record, unpinned=origin.record.unpinned or inputs.unpinned)
    with sealed(ledger_of(workspace, location.folder)) as ledger:
        look = take_look(checked, record, ledger, request.permissions)
        if look.is_new:
            ledger.append(look_entry(look, inputs, KnownSamples(), run_id))
    run_id = look.reproduces.run_id if look.reproduces else run_id

    results = _before_look(inputs.study, origin, caveats).with_look(look, run_id)
    hashes = inputs.hashes | {path.name: sha256_of(path) for path in (file, external.id_map) if path}
    lines = {"Run: lock": lock.scorer.run_id, "Made with": origin.code, "Run: validate": run_id}
    lines |= {"Ledger": look.ledger_line, "Development data": lock.scorer.identity.data, **files_and_code(hashes)}
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch)
        write_report(results, lines, built)
        (built / "submission").mkdir()
        rows = predictions_csv(inputs.study.view_names, look.predictions)
        (built / "submission" / "predictions.csv").write_bytes(rows.encode())
        target = deliver(Outputs(workspace, inputs, None), built, run_id, look, whole=True)
    print_results(results, target)
    print(f"Lock:    {lock.scorer.run_id} ({lock.scorer.recipe})\nLedger:  {look.ledger_line}")


def _differences(study: Study, locked: Study) -> list[Caveat]:
    """Between the question that this study asks and the lock's. Those that make no sense are refused."""
    if study.external_names:
        raise CohortlockError(
            "`validate` scores all of a study's samples, and this one has `cohorts` or `external`. Remove that key, "
            "and pick the rows to score with `samples.keep`."
        )
    ours = study.outcome
    theirs = locked.outcome
    lock_predicts = f"The lock predicts {theirs.column!r}: {theirs.positive!r} against {theirs.negative!r}"
    if plain(ours.positive) == plain(theirs.negative) or plain(ours.negative) == plain(theirs.positive):
        raise CohortlockError(
            f"{lock_predicts}. This study has a label on the other side. Swap `outcome.positive` and `.negative`; or, "
            "if its codes mean the opposite, respell them as the lock's under `values`."
        )
    notes = []
    if list(map(plain, ours.names)) != list(map(plain, theirs.names)):
        notes.append(f"{lock_predicts}. Here that is {ours.column!r}: {ours.positive!r} against {ours.negative!r}.")
    used = {plain(covariate.name) for covariate in locked.clinical}
    if unused := [covariate.name for covariate in study.clinical if plain(covariate.name) not in used]:
        notes.append(f"The lock does not use the covariates {listed(unused)}, so A is without them.")
    return [Caveat("note", note) for note in notes]


def _whole_study(inputs: Inputs, lock: ExportedLock, id_map: Path | None) -> ExternalCohort:
    fitted = lock.scorer.fitted
    source = replace(inputs.source, absent_covariates_are_blank=True)
    check_respellings(source)
    return ExternalCohort(inputs.study.name, source, fitted.scale).matched_to(fitted.features, id_map, "id_map=")


def _before_look(study: Study, origin: Origin, caveats: list[Caveat]) -> Results:
    """A lock of simulated data marks its results as simulated, whatever it scores."""
    locked = origin.study
    study = replace(study, simulated=study.simulated or locked.simulated)
    study = replace(study, limitations=tuple(dict.fromkeys(study.limitations + locked.limitations)))
    at_home = [replace(caveat, text=f"From the lock's development: {caveat.text}") for caveat in origin.caveats]
    return Results(study, origin.synopsis, origin.record, (*caveats, *at_home), "")
