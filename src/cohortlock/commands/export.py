"""`export`: a lock as one file, for a collaborator who has neither the data nor the store."""

from dataclasses import replace

from cohortlock.commands.ledgers import sealed
from cohortlock.commands.locks import open_locked
from cohortlock.commands.outputs import locked_results, logged_scrutiny
from cohortlock.commands.project import DevelopmentData
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import print_caveats
from cohortlock.errors import CohortlockError
from cohortlock.publish.exported import exported, lone_categories
from cohortlock.readers.samples import column_of
from cohortlock.seal.lock import still_valid
from cohortlock.seal.rules import looks_of
from cohortlock.tracking.lock_file import lock_text


def main(request: Request) -> None:
    out = request.new_file()
    if out is None:
        raise CohortlockError("Name the file to write: cohortlock export out=lock.json")
    project, lock = open_locked(request)
    data = project.data
    study = data.inputs.study
    lock = still_valid(lock, data.cohort, data.identity)
    results = locked_results(project, lock, logged_scrutiny(project, lock.development))
    with sealed(project.ledger, project.logbook.store) as ledger:
        results = replace(results, record=replace(results.record, other_looks=looks_of(ledger.entries(), study)))
    scorer = lock.scorer(study, data.cohort)
    text = lock_text(exported(scorer, lock.recipe, results, _ids(data), lock.code.name))
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("x", encoding="utf-8") as file:
        file.write(text)
    print(f"Wrote {out} ({len(text) / 1e3:,.0f} kB): the lock {lock.run_id} ({scorer.recipe}).")
    print_caveats(lone_categories(scorer))
    print(f"There:   cohortlock validate {out.name} study=THEIR_STUDY.yaml")


def _ids(data: DevelopmentData) -> set[str]:
    table = data.inputs.source.table
    subject = data.inputs.study.samples.subject
    return {*table.index, *data.cohort.omics.renamed, *(column_of(table, subject) if subject else ())}
