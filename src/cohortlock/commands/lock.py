"""`lock`: fit the chosen recipe on the whole development cohort, and freeze it."""

from dataclasses import replace

from cohortlock.commands.develop import current_development
from cohortlock.commands.outputs import Scrutiny, logged_scrutiny, publish_development
from cohortlock.commands.project import Project, open_project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, say
from cohortlock.core.development import Development
from cohortlock.seal.lock import Lock, internal_predictions, make_lock


def main(request: Request) -> None:
    project = open_project(request)
    development = current_development(project)
    show_lock(project, logged_lock(project, development), logged_scrutiny(project, development))


def logged_lock(project: Project, development: Development) -> Lock:
    data = project.data
    study = data.inputs.study
    split = [cohort for cohort in data.inputs.externals.values() if not cohort.own_files]
    lock = make_lock(study, data.cohort, data.identity, development, data.scores, split[0].ids() if split else [])
    if earlier := project.logbook.same_lock(lock):
        say(f"note: This is the lock {earlier.info.run_id[:8]} again, which stands for it.")
        return replace(lock, run_id=project.logbook.store.reuse(earlier))
    return project.logbook.log_lock(lock, internal_predictions(study, data.cohort, development))


def show_lock(project: Project, lock: Lock, scrutiny: Scrutiny) -> None:
    publish_development(project, lock.development, scrutiny, lock.run_id, lock)
    names = project.data.inputs.study.external_names
    for name in names:
        which = [f"cohort={name}"] if len(names) > 1 else []
        once = "" if lock.study.simulated else "   # scores the external cohort, once"
        print(f"Next:    {next_command(project.request, 'final', f'run_id={lock.run_id}', *which)}{once}")
