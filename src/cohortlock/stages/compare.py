"""`compare`: the development runs of a study, and which the choice rule picks."""

from cohortlock.config import Config
from cohortlock.errors import CohortlockError
from cohortlock.stages.develop import logged_development
from cohortlock.stages.runs import record_of
from cohortlock.stages.session import Session
from cohortlock.stages.terminal import next_command, print_candidates


def main(config: Config) -> None:
    session = Session.open(config)
    if (development := logged_development(session)) is None:
        raise CohortlockError(f"These data have no development run on these folds. Try: {next_command(session, 'run')}")
    print_candidates(session, development)
    session.store.mark("chosen", development.chosen.run_id, session.digest)
    print(f"Recipes tried on these data, on any folds: {record_of(session, development).recipes_tried}")
    print(f"Next: {next_command(session, 'lock')}")
