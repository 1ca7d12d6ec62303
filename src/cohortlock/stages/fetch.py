"""`fetch`: download a study's pinned files, and check their hashes."""

from cohortlock.config import Config
from cohortlock.stages.session import Session


def main(config: Config) -> None:
    session = Session.open(config)
    for file, found in session.hashes.items():
        print(f"{found}  {session.source.paths[file]}")
    if session.study.pins:
        print("These files differ from the pins." if session.unpinned else "All match their pins.")
