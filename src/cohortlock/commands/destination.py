"""Where results go: to the study's output folder, unless that would cost another question's or the user's files."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cohortlock.commands.terminal import say
from cohortlock.errors import CohortlockError, listed
from cohortlock.publish.folder import finish_swap, in_the_way, move_into, result_hashes
from cohortlock.readers.inputs import Inputs
from cohortlock.readers.names import plain
from cohortlock.readers.study import Study
from cohortlock.schema import as_plain, digest, validated
from cohortlock.seal.look import Look
from cohortlock.seal.record import Record
from cohortlock.tracking.workspace import Workspace, folder_name

if TYPE_CHECKING:
    from cohortlock.tracking.logbook import Logbook


@dataclass(frozen=True, eq=False)
class Outputs:
    """One study's output folder."""

    workspace: Workspace
    inputs: Inputs
    logbook: "Logbook | None"  # `validate` has no store


@dataclass(frozen=True)
class Written:
    """What we put in a folder."""

    outcome: str = ""
    look: str = ""  # see `look_name`; empty while there is no submission
    hashes: tuple[str, ...] = ()


def outcome_name(study: Study) -> str:
    return " ".join(map(plain, study.outcome.names))


def look_name(study: Study, record: Record, external_data: str) -> str:
    """A real cohort's results are replaced only by those of the same data. A simulated one's are not precious."""
    return study.cohort_called(record.cohort) if study.simulated else external_data


def deliver(outputs: Outputs, built: Path, run_id: str, look: Look | None, *, whole: bool) -> Path:
    """Returns the folder that now has the results."""
    name = look_name(outputs.inputs.study, look.record, look.external_data) if look else ""
    with outputs.workspace.exclusive("outputs"):
        cohort = (
            ("cohorts", folder_name(look.external.name))
            if look and look.external.name in outputs.inputs.study.external
            else ()
        )
        target = _for_this_outcome(outputs, *cohort)
        earlier_look = _written(outputs, target).look
        if look and look.record.post_hoc:
            target = target / "post_hoc" / run_id
        elif look and earlier_look not in ("", name):
            target = target / "looks" / folder_name(f"{look.external.name} {name}")
        elif earlier_look and not look:
            target = target / "development"
        return _move(outputs, built, target, run_id, name, whole=whole)


def deliver_within(outputs: Outputs, built: Path, folder: str, run_id: str) -> Path:
    """To a folder of its own in the study's."""
    with outputs.workspace.exclusive("outputs"):
        return _move(outputs, built, _for_this_outcome(outputs, folder), run_id, "", whole=True)


def _for_this_outcome(outputs: Outputs, *within: str) -> Path:
    inputs = outputs.inputs
    top = outputs.workspace.folder / "outputs" / folder_name(inputs.name)
    outcome = outcome_name(inputs.study)
    taken = {_written(outputs, folder).outcome for folder in (top, top.joinpath(*within))} - {"", outcome}
    return (top / "outcomes" / folder_name(outcome) if taken else top).joinpath(*within)


def _move(outputs: Outputs, built: Path, target: Path, run_id: str, look: str, *, whole: bool) -> Path:
    if edited := in_the_way(built, target, _written(outputs, target).hashes):
        say(f"note: {listed(map(str, edited))} in {target} are not as cohortlock wrote them, so they are kept.")
        target = target / "runs" / run_id
    before = _written(outputs, target)
    hashes = (*before.hashes, *result_hashes(built).values())
    during = Written(outcome_name(outputs.inputs.study), look or before.look, hashes)
    _remember(outputs, target, during)
    move_into(built, target, hashes, whole=whole)
    _remember(outputs, target, replace(during, hashes=tuple(sorted(set(result_hashes(target).values()) & set(hashes)))))
    return target


def _note_of(outputs: Outputs, target: Path) -> Path:
    folder = outputs.workspace.folder
    return folder / ".cohortlock" / f"written-{digest(target.relative_to(folder).as_posix())}.json"


def _remember(outputs: Outputs, target: Path, written: Written) -> None:
    partial = _note_of(outputs, target).with_suffix(".new")
    partial.write_text(json.dumps(as_plain(written)))
    partial.replace(_note_of(outputs, target))


def _written(outputs: Outputs, target: Path) -> Written:
    if not target.exists():
        return Written()
    note = _note_of(outputs, target)
    if note.exists():
        written = validated(Written, json.loads(note.read_text()), f"{note} is damaged; delete it")
    else:
        written = _as_logged(outputs, target)
        _remember(outputs, target, written)
    finish_swap(target, written.hashes)
    if not result_hashes(target):
        return Written()
    return written if (target / "submission").exists() else replace(written, look="")


def _as_logged(outputs: Outputs, target: Path) -> Written:
    """Without a note, the files that we wrote are those that the study's runs have too."""
    if outputs.logbook is None:
        return Written(look="unknown")
    from cohortlock.tracking.logbook import load_look, run_config

    store = outputs.logbook.store
    try:
        run_id = json.loads((target / "summary.json").read_bytes())["run_id"]
        study = run_config(store, run_id).study
        logged = load_look(store, run_id) if (target / "submission").exists() else None
        look = look_name(study, logged.record, logged.external_data) if logged else ""
    except (OSError, ValueError, KeyError, CohortlockError):
        return Written(look="unknown")
    hashes: set[str] = set()
    for run in outputs.logbook.own(store.search()):
        with tempfile.TemporaryDirectory() as scratch:
            hashes |= set(result_hashes(Path(store.client.download_artifacts(run.info.run_id, "", scratch))).values())
    return Written(outcome_name(study), look, tuple(sorted(hashes)))
