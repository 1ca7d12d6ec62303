"""`final`: score the external cohort with a lock, once."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from cohortlock.commands.check import check
from cohortlock.commands.ledgers import sealed
from cohortlock.commands.locks import open_locked
from cohortlock.commands.outputs import (
    Scrutiny,
    locked_results,
    logged_scrutiny,
    provenance_lines,
    publish,
)
from cohortlock.commands.overview import publish_overview
from cohortlock.commands.project import Project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, print_results
from cohortlock.core.registry import recipe_label
from cohortlock.errors import CohortlockError
from cohortlock.publish.report import write_report
from cohortlock.publish.results import Results
from cohortlock.publish.submission import Submission
from cohortlock.seal.known_samples import known_samples
from cohortlock.seal.lock import Lock, still_valid
from cohortlock.seal.look import Look, look_entry, take_look
from cohortlock.seal.rules import changed_files, changed_settings


def main(request: Request) -> None:
    project, lock = open_locked(request)
    lock = still_valid(lock, project.data.cohort, project.data.identity)
    final(project, lock, logged_scrutiny(project, lock.development), request.options.cohort)


def final_of_each(project: Project, lock: Lock, scrutiny: Scrutiny) -> None:
    """Or of the one that is named. A cohort that is refused does not hold up the others."""
    named = project.request.options.cohort
    names = [named] if named else project.data.inputs.study.external_names
    refusals = []
    for name in names:
        try:
            final(project, lock, scrutiny, name)
        except CohortlockError as error:
            refusals.append(f"{name}: {error}" if len(names) > 1 else str(error))
    if refusals:
        raise CohortlockError("\n\n".join(refusals))


def final(project: Project, lock: Lock, scrutiny: Scrutiny, cohort: str | None) -> None:
    data = project.data
    checked = check(project, lock, cohort)
    inputs = data.inputs
    before_look = locked_results(project, lock, scrutiny)
    changes = changed_settings(lock.study, inputs.study) + changed_files(lock.data.files, inputs.hashes)
    name = checked.external.name if checked.external.own_files else ""
    record = replace(before_look.record, changed_since_lock=tuple(changes), cohort=name)
    with ExitStack() as open_run:
        with sealed(project.ledger, project.logbook.store) as ledger:
            look = take_look(checked, record, ledger, project.request.permissions)
            run_id = open_run.enter_context(project.logbook.final_run(lock, look))
            if look.is_new:
                trained_on = known_samples(data.cohort.ids, data.cohort.data, data.cohort.labels)
                ledger.append(look_entry(look, inputs, trained_on, run_id))
        results = before_look.with_look(look, run_id)
        runs = {"develop": lock.development.chosen.run_id, **scrutiny.runs, "lock": lock.run_id, "final": run_id}

        def write(folder: Path) -> None:
            (folder / "submission").mkdir()
            for name, text in _submission(project, look, results).files().items():
                (folder / "submission" / name).write_bytes(text.encode())
            write_report(results, provenance_lines(project, runs, {"Ledger": look.ledger_line}), folder)
            project.logbook.log_look(run_id, look, results)

        target = publish(project, run_id, write, look, runs=scrutiny.runs)
    project.logbook.retell()
    if inputs.study.external:
        print(f"\nExternal cohort: {look.external.name}")
    print_results(results, target)
    if inputs.study.external:
        publish_overview(project, lock, run_id)
    print(f"Lock:    {lock.run_id} ({recipe_label(lock.recipe)})")
    print(f"Ledger:  {look.ledger_line}\nBrowse:  {next_command(project.request, 'ui')}")
    print(f"Next:    {next_command(project.request, 'reproduce', f'run_id={run_id}')}")


def _submission(project: Project, look: Look, results: Results) -> Submission:
    internal = results.internal
    assert internal
    return Submission(
        project.data.inputs,
        internal.design,
        project.data.cohort,
        look.external.source,
        look.cohort,
        internal.rows,
        internal.development.headline(internal.development.chosen),
        look.predictions,
        look.record,
        results.caveats,
    )
