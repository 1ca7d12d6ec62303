"""`check`: the check that `final` makes, alone. It reads no label and spends no look."""

from cohortlock.caveats import gravest_first
from cohortlock.commands.ledgers import sealed
from cohortlock.commands.locks import open_locked
from cohortlock.commands.project import Project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, note_idle_acceptances, print_caveats, titled
from cohortlock.seal.lock import Lock, still_valid
from cohortlock.seal.look import Checked, admit, apart_from, check_cohort, record_check


def main(request: Request) -> None:
    project, lock = open_locked(request)
    checked = check(project, still_valid(lock, project.data.cohort, project.data.identity), request.options.cohort)
    with sealed(project.ledger, project.logbook.store) as ledger:
        looked = admit(checked, ledger, request.permissions)
        if not looked:
            record_check(checked, ledger)
    accepted = request.options.accepted
    study = titled(project.data.inputs.study.name, project.data.inputs)
    print(f"{study}: {len(checked.cohort.ids)} external subjects, lock {lock.run_id}.")
    print_caveats(gravest_first(checked.check.caveats(accepted) + checked.remarks))
    print("This lock has had its look." if looked else "Nothing in the measurements stops the look. No label was read.")
    more = [f"accept={','.join(accepted)}"] if accepted else []
    more += [f"cohort={request.options.cohort}"] if request.options.cohort else []
    print(f"Next:    {next_command(request, 'final', f'run_id={lock.run_id}', *more)}")


def check(project: Project, lock: Lock, cohort: str | None) -> Checked:
    data = project.data
    external = data.inputs.external(cohort)
    checked = apart_from(lock.study, data.cohort, check_cohort(lock.scorer(data.inputs.study, data.cohort), external))
    note_idle_acceptances(project.request, checked)
    return checked
