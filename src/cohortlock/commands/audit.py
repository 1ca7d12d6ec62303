"""`audit`: permutation tests and stability, on the development cohort."""

from dataclasses import replace

from cohortlock.audits.audit import audit
from cohortlock.audits.workers import Workers
from cohortlock.commands.develop import current_development
from cohortlock.commands.outputs import Scrutiny, logged_scrutiny, publish_development
from cohortlock.commands.project import Project, open_project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command
from cohortlock.core.development import Development
from cohortlock.core.stacks import Stacker


def main(request: Request) -> None:
    project = open_project(request)
    development = current_development(project)
    scrutiny = audited(project, development, logged_scrutiny(project, development))
    publish_development(project, development, scrutiny, scrutiny.runs["audit"])
    print(f"Next:    {next_command(request, 'lock')}")


def audited(project: Project, development: Development, scrutiny: Scrutiny) -> Scrutiny:
    options = project.request.options
    with project.logbook.later_run("audit", development) as run_id:
        result = audit(development, Stacker(project.data.cohort.data), Workers(options.n_jobs, options.scheduler))
        project.logbook.log_audit(run_id, result)
    return replace(scrutiny, audit=result, runs=scrutiny.runs | {"audit": run_id})
