"""`check`: the check that `final` makes, alone. It reads no label and spends no look."""

import dataclasses
from dataclasses import dataclass

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.config import Config
from cohortlock.data.checks import check_ids, check_measurements
from cohortlock.data.cohort import Unlabelled
from cohortlock.data.remarks import reading_remarks
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.clinical import levels_of
from cohortlock.seal.check import check_external, refuse_shared_samples
from cohortlock.seal.findings import Check
from cohortlock.stages.lock import Lock, find_lock, refit
from cohortlock.stages.seal import ledger_of, record_check, refuse_second_look
from cohortlock.stages.session import Session, say
from cohortlock.stages.terminal import next_command, print_caveats
from cohortlock.tracking.ledger import same_lock
from cohortlock.tracking.provenance import code_name


@dataclass(frozen=True, eq=False)
class Checked:
    cohort: Unlabelled
    check: Check
    remarks: list[Caveat]  # on how the cohort was read


def main(config: Config) -> None:
    session, lock = lock_to_score(Session.open(config))
    checked = check_cohort_of(session, lock)
    with session.workspace.exclusive("seal"):
        looked = admit(session, lock, checked)
        if not looked:
            record_check(session, lock, checked.cohort, refused=())
    accepted = config.options.accepted
    print(f"{session.study.name}{session.marks}: {len(checked.cohort.ids)} external subjects, lock {lock.run_id}.")
    print_caveats(gravest_first(checked.check.caveats(accepted) + checked.remarks))
    print("This lock has had its look." if looked else "Nothing in the measurements stops the look. No label was read.")
    more = [f"accept={','.join(accepted)}"] if accepted else []
    print(f"Next:    {next_command(session, 'final', f'run_id={lock.run_id}', *more)}")


def lock_to_score(session: Session) -> tuple[Session, Lock]:
    """The lock that was meant, if today's data and code still give it."""
    if not session.study.cohorts:
        raise CohortlockError(f"The study {session.study.name!r} has no external cohort: it declares no `cohorts`.")
    session, lock = find_lock(session)
    if lock.identity["data"] != session.digest:
        raise CohortlockError(f"Refused. The development data have changed since the lock {lock.run_id} was made.")
    if not same_lock(lock.identity, refit(session, lock.development)[1]):
        raise CohortlockError(
            f"Refused. The code has changed, and gives other development predictions than the lock {lock.run_id}. "
            f"That lock was made with {code_name(lock.config['provenance'])}."
        )
    # The same development data may now spell its covariates differently.
    fitted = dataclasses.replace(lock.fitted, levels=levels_of(session.cohort.clinical))
    return session, dataclasses.replace(lock, fitted=fitted)


def check_cohort_of(session: Session, lock: Lock) -> Checked:
    study = session.study
    external = session.source.unlabelled("external", lock.fitted.levels)
    check_ids(external.ids, study)
    if (expected := study.expected.external) and sum(expected) != len(external.ids):
        raise CohortlockError(
            f"The external cohort has {len(external.ids)} subjects, but `expected.external` is {list(expected)}."
        )
    remarks = [Caveat("note", note) for note in check_measurements(external.omics, study.omics)]
    remarks += reading_remarks(session.source, external, "external")
    refuse_shared_samples(study, session.cohort, external)
    out_of_fold = lock.development.chosen.probability[:, 0]
    return Checked(external, check_external(study, lock.fitted, out_of_fold, session.cohort, external), remarks)


def admit(session: Session, lock: Lock, checked: Checked) -> bool:
    """Refuse what can be refused without labels. Returns whether this lock has looked already. Hold the seal."""
    history = ledger_of(session).history(checked.cohort, None, session.study)
    if any(same_lock(look["lock"], lock.identity) for look in history.looks):
        return True
    refuse_second_look(session, lock, history)
    refuse_grave_findings(session, lock, checked)
    return False


def refuse_grave_findings(session: Session, lock: Lock, checked: Checked) -> None:
    accepted = session.config.options.accepted
    if idle := [name for name in accepted if name not in checked.check.grave]:
        say(f"note: accept= names {listed(idle)}, which is not among the grave findings.")
    obstacles = checked.check.obstacles(accepted)
    if not obstacles:
        return
    record_check(session, lock, checked.cohort, refused=tuple(dict.fromkeys(finding.name for finding in obstacles)))
    lines = ["Refused. The external cohort fails the check. No label was read, and the look is not spent."]
    lines += [f"\n{finding.name}\n  {finding.seen}\n  {finding.way_on}" for finding in obstacles]
    lines.append(
        "\nMending the external cohort, or how it is read, needs no new lock. To score it as it is, add "
        f"accept={','.join(checked.check.grave)}. Every output will then say so."
    )
    raise CohortlockError("\n".join(lines))
