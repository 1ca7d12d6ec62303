"""`explain`: attributions and sensitivity analyses, on the development cohort."""

from threadpoolctl import threadpool_limits

from cohortlock.commands.audit import audited
from cohortlock.commands.develop import current_development
from cohortlock.commands.outputs import Scrutiny, logged_scrutiny, publish_development
from cohortlock.commands.project import Project, open_project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command
from cohortlock.core.development import Development
from cohortlock.core.registry import LINEAGE, read_gmt
from cohortlock.explain.explanation import explain
from cohortlock.tracking.launcher import user_path


def main(request: Request) -> None:
    themes = read_themes(request)
    project = open_project(request)
    development = current_development(project)
    scrutiny = explained(project, development, logged_scrutiny(project, development), themes)
    publish_development(project, development, scrutiny, scrutiny.runs["explain"])
    print(f"Next:    {next_command(request, 'lock')}")


def read_themes(request: Request) -> dict[str, list[str]]:
    file = request.options.themes
    return read_gmt(file if file == LINEAGE else str(user_path(file))) if file else {}


def explained(project: Project, development: Development, scrutiny: Scrutiny, themes: dict[str, list[str]]) -> Scrutiny:
    """It audits first if need be, so that no feature is listed without the audit's verdict beside it."""
    scrutiny = scrutiny if scrutiny.audit else audited(project, development, scrutiny)
    assert scrutiny.audit
    with project.logbook.later_run("explain", development) as run_id:
        with threadpool_limits(1):
            result = explain(development, scrutiny.audit, project.data.inputs, project.data.cohort, themes)
        project.logbook.log_explanation(run_id, result)
    return Scrutiny(scrutiny.audit, result, scrutiny.runs | {"explain": run_id})
