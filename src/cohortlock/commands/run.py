"""`run`: develop, choose, audit, explain and lock; then `final`, if that spends no look or was asked for."""

from cohortlock.commands.audit import audited
from cohortlock.commands.develop import develop
from cohortlock.commands.explain import explained, read_themes
from cohortlock.commands.final import final_of_each
from cohortlock.commands.lock import logged_lock, show_lock
from cohortlock.commands.outputs import Scrutiny
from cohortlock.commands.project import open_project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import print_candidates, say
from cohortlock.errors import CohortlockError


def main(request: Request) -> None:
    if request.options.run_id:
        raise CohortlockError("`run` starts from the data and takes no run_id. Did you mean `reproduce` or `final`?")
    themes = read_themes(request)
    project = open_project(request)
    inputs = project.data.inputs
    development = develop(project)
    print_candidates(development, inputs)
    say("Auditing...")
    scrutiny = audited(project, development, Scrutiny(None, None, {}))
    say("Explaining and locking...")
    scrutiny = explained(project, development, scrutiny, themes)
    lock = logged_lock(project, development)
    if inputs.externals and (inputs.study.simulated or request.options.open_external):
        final_of_each(project, lock, scrutiny)
    else:
        show_lock(project, lock, scrutiny)
