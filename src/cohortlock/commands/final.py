"""`final`: score the external cohort with a lock, once."""

from contextlib import ExitStack
from dataclasses import replace

from cohortlock.caveats import gravest_first
from cohortlock.commands.check import check, permissions_of
from cohortlock.commands.locks import open_locked
from cohortlock.commands.outputs import (
    Scrutiny,
    development_results,
    logged_scrutiny,
    outputs_folder,
    provenance_lines,
    publishing,
)
from cohortlock.commands.project import Project, ledger_of
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, print_results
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
    final(project, lock, logged_scrutiny(project, lock.development))


def final(project: Project, lock: Lock, scrutiny: Scrutiny) -> None:
    data = project.data
    ledger = ledger_of(project.workspace)
    checked = check(project, lock)
    before_look = development_results(project, lock.development, scrutiny, lock.run_id, lock.pooling)
    with ExitStack() as open_run:
        with project.workspace.exclusive("seal"):
            look = take_look(checked, data.inputs, before_look.record, ledger, permissions_of(project.request))
            run_id = open_run.enter_context(project.logbook.final_run(look))
            if look.record.sealed and not look.reproduces:
                ledger.append(look_entry(look, data.inputs, data.cohort, run_id))
        results = _with_look(before_look, project, look, run_id)
        runs = {"develop": lock.development.chosen.run_id, **scrutiny.runs, "lock": lock.run_id, "final": run_id}
        target = outputs_folder(project) / "post_hoc" / run_id if look.record.post_hoc else outputs_folder(project)
        with publishing(project, run_id, target) as folder:
            (folder / "submission").mkdir()
            for name, text in _submission(project, look, results).files().items():
                (folder / "submission" / name).write_bytes(text.encode())
            write_report(results, provenance_lines(project, runs, {"Ledger": _ledger_line(look)}), folder)
            project.logbook.log_look(run_id, look, results)
    print_results(results, target)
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
