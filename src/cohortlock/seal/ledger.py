"""The ledger: an append-only file of which lock checked or scored which external samples."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import yaml

from cohortlock.core.data import Ints, Measurements
from cohortlock.errors import CohortlockError
from cohortlock.formats import FORMAT, current
from cohortlock.schema import as_plain, validated
from cohortlock.seal.fingerprints import fingerprints
from cohortlock.seal.lock import LockIdentity
from cohortlock.seal.record import Record

HEADER = "# cohortlock's record of checks of, and looks at, external cohorts. Commit it; never edit it.\n"


@dataclass(frozen=True, kw_only=True)
class CheckEntry:
    time: str
    kind: Literal["check"] = "check"
    study: str
    lock_run_id: str
    refused: tuple[str, ...]  # the findings that stopped it
    lock: LockIdentity
    external: list[str]  # see `sample_lines`


@dataclass(frozen=True, kw_only=True)
class LookEntry:
    time: str
    kind: Literal["look"] = "look"
    look: Literal["first", "post hoc"]
    study: str
    outcome: tuple[str, str, str]  # its column, and the positive and negative labels
    recipe: str
    run_id: str
    lock_run_id: str
    code: str
    record: Record
    lock: LockIdentity
    external_data: str  # the cohort's digest
    external: list[str]
    development: list[str]


Entry = CheckEntry | LookEntry


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def sample_lines(data: Measurements, labels: Ints | None) -> list[str]:
    """One line per sample: its label or a question mark, then its fingerprints. The order says nothing of ids."""
    shown = ["?"] * len(data.values) if labels is None else map(str, labels)
    return sorted(" ".join([label, *sorted(marks)]) for label, marks in zip(shown, fingerprints(data), strict=True))


@dataclass(frozen=True)
class Ledger:
    path: Path

    def entries(self) -> list[Entry]:
        try:
            text = self.path.read_text("utf-8-sig") if self.path.exists() else ""
            documents = [document for document in yaml.safe_load_all(text) if document is not None]
        except (yaml.YAMLError, UnicodeError):
            raise self._damaged() from None
        return [self._entry(document) for document in documents]

    def _entry(self, document: object) -> Entry:
        if not isinstance(document, dict):
            raise self._damaged()
        keys = {
            key: value for key, value in current("ledger.yaml", document, str(self.path)).items() if key != "format"
        }
        try:
            return validated(CheckEntry, keys, "") if keys.get("kind") == "check" else validated(LookEntry, keys, "")
        except CohortlockError:
            raise self._damaged() from None

    def _damaged(self) -> CohortlockError:
        return CohortlockError(f"The ledger {self.path} is damaged. Restore it from version control.")

    def append(self, entry: Entry) -> None:
        """The old bytes and the new entry replace the file in one step. Hold the seal."""
        old = self.path.read_bytes() if self.path.exists() else HEADER.encode()
        new = yaml.safe_dump({"format": FORMAT} | as_plain(entry), sort_keys=False, default_flow_style=None, width=116)
        partial = self.path.with_name(f".{self.path.name}.new")
        with partial.open("wb") as file:
            file.write(old + b"\n---\n" + new.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)
