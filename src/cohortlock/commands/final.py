"""`final`: score the external cohort with a lock, once."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from cohortlock.caveats import gravest_first
from cohortlock.commands.check import check, permissions_of
from cohortlock.commands.ledgers import sealed
from cohortlock.commands.locks import open_locked
from cohortlock.commands.outputs import (
    Scrutiny,
    development_results,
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
from cohortlock.explain.cohort_table import characteristics, flow_table
from cohortlock.explain.shift import cohort_shift
from cohortlock.publish.report import write_report
from cohortlock.publish.results import External, Results
from cohortlock.publish.submission import Submission
from cohortlock.seal.lock import Lock, still_valid
from cohortlock.seal.look import Look, look_entry, take_look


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
    before_look = development_results(project, lock.development, scrutiny, lock.run_id, lock.pooling)
    record = replace(
        before_look.record, other_locks=project.logbook.other_locks(lock), narrowed=bool(data.inputs.features)
    )
    with ExitStack() as open_run:
        with sealed(project.ledger, project.logbook.store) as ledger:
            look = take_look(checked, data.inputs, record, ledger, permissions_of(project.request))
            run_id = open_run.enter_context(project.logbook.final_run(look))
            if look.record.sealed and not look.reproduces:
                ledger.append(look_entry(look, data.inputs, data.cohort, run_id))
        results = _with_look(before_look, project, look, run_id)
        runs = {"develop": lock.development.chosen.run_id, **scrutiny.runs, "lock": lock.run_id, "final": run_id}

        def write(folder: Path) -> None:
            (folder / "submission").mkdir()
            for name, text in _submission(project, look, results).files().items():
                (folder / "submission" / name).write_bytes(text.encode())
            write_report(results, provenance_lines(project, runs, {"Ledger": _ledger_line(look)}), folder)
            project.logbook.log_look(run_id, look, results)

        target = publish(project, run_id, write, look)
    if data.inputs.study.external:
        print(f"\nExternal cohort: {look.external.name}")
    print_results(results, target)
    if data.inputs.study.external:
        publish_overview(project, lock, run_id)
    print(f"Lock:    {lock.run_id} ({recipe_label(lock.recipe)})")
    print(f"Ledger:  {_ledger_line(look)}\nBrowse:  {next_command(project.request, 'ui')}")
    print(f"Next:    {next_command(project.request, 'reproduce', f'run_id={run_id}')}")


def _with_look(results: Results, project: Project, look: Look, run_id: str) -> Results:
    cohort = look.cohort
    external = External(
        look.predictions,
        flow_table("external samples", cohort.flow),
        characteristics(cohort.data.covariates, cohort.labels),
        cohort_shift(look.lock.fitted, project.data.cohort.data, cohort.data),
    )
    caveats = gravest_first(look.caveats + results.caveats)
    return replace(results, record=look.record, caveats=caveats, run_id=run_id, external=external)


def _submission(project: Project, look: Look, results: Results) -> Submission:
    return Submission(
        project.data.inputs,
        results.design,
        project.data.cohort,
        look.external.source,
        look.cohort,
        results.internal,
        results.development.headline(results.development.chosen),
        look.predictions,
        look.record,
        results.caveats,
    )


def _ledger_line(look: Look) -> str:
    if look.reproduces:
        return f"a reproduction of the look in run {look.reproduces.run_id}, on {look.reproduces.time[:10]}"
    if not look.record.sealed:
        return "none; a simulated study has no seal"
    return (
        f"{'a post hoc look' if look.record.post_hoc else 'the first look'}, recorded in ledger.yaml; commit that file"
    )
