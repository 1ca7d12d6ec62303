"""Which ledgers a command reads and writes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cohortlock.seal.ledger import Ledger
from cohortlock.tracking.workspace import Workspace, exclusive

if TYPE_CHECKING:
    from cohortlock.tracking.store import Store

FILE = "ledger.yaml"


def ledger_of(workspace: Workspace, study_folder: Path) -> Ledger:
    """The working folder's. Unless that folder was named, a copy also stays with the study, so that typing the command
    in a subfolder, or with another store, does not start a new one."""
    homes = [workspace.folder]
    around = [study_folder]
    if typed_in := workspace.typed_in:
        above = [typed_in, *typed_in.parents]
        homes.append(study_folder if study_folder in above else typed_in)
        around += above
    copies = tuple(dict.fromkeys(folder / FILE for folder in homes))
    return Ledger(copies, tuple(folder / FILE for folder in around if _is_ours(folder / FILE)))


def _is_ours(path: Path) -> bool:
    return path.is_file() and b"cohortlock" in path.read_bytes()[:200]


@contextmanager
def sealed(ledger: Ledger, store: "Store | None" = None) -> Iterator[Ledger]:
    """The ledger, which no other process can change meanwhile; with what the store adds to it."""
    with ExitStack() as held:
        for path in sorted(ledger.copies):
            held.enter_context(exclusive(path.parent, "seal"))
        if store:
            from cohortlock.tracking.witness import witnessed_entries

            ledger = replace(ledger, witnessed=tuple(witnessed_entries(store, ledger.entries())))
        yield ledger
