"""`run`: develop, choose, audit, explain and lock; then `final`, if that spends no look or was asked for."""

from cohortlock.config import Config
from cohortlock.errors import CohortlockError
from cohortlock.stages.audit import audit
from cohortlock.stages.develop import develop
from cohortlock.stages.explain import explain, read_themes
from cohortlock.stages.final import final
from cohortlock.stages.lock import finish_lock, lock
from cohortlock.stages.session import Session, say
from cohortlock.stages.terminal import print_candidates


def main(config: Config) -> None:
    if config.options.run_id:
        raise CohortlockError("`run` starts from the data and takes no run_id. Did you mean `reproduce` or `final`?")
    session, themes = Session.open(config), read_themes(config)
    development = develop(session, config.recipes(session.study.omics.scale))
    print_candidates(session, development)
    say("Auditing...")
    _, audited = audit(session, development)
    say("Explaining and locking...")
    explain(session, development, audited, themes)
    locked = lock(session, development)
    if session.study.cohorts and (session.study.simulated or config.options.open_external):
        final(session, locked)
    else:
        finish_lock(session, locked)
