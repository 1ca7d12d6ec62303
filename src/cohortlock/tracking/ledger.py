"""The ledger: an append-only record of which lock checked or scored which external samples."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from cohortlock.data.cohort import Unlabelled
from cohortlock.data.identity import fingerprints
from cohortlock.data.study import Study
from cohortlock.data.table import plain
from cohortlock.errors import CohortlockError
from cohortlock.tracking.migration import FORMAT, current

SAME_PREDICTIONS = 1e-6
SAME_OUTCOME = 0.8  # labels that agree this often, or this seldom, ask the same question under any name
HEADER = "# cohortlock's record of checks of, and looks at, external cohorts. Commit it; never edit it.\n"
KEYS = {
    "look": {"run_id", "lock_run_id", "code", "outcome", "record", "lock", "external_data", "external", "development"},
    "check": {"study", "lock", "refused", "external"},
}
Entry = dict[str, Any]


def lock_identity(recipe: str, data: str, predictions: np.ndarray) -> dict[str, Any]:
    return {"recipe": recipe, "data": data, "predictions": predictions.ravel().tolist()}


def same_predictions(one: Any, other: Any) -> bool:
    one, other = np.ravel(one), np.ravel(other)
    return one.shape == other.shape and bool(np.abs(one - other).max() <= SAME_PREDICTIONS)


def same_lock(one: dict[str, Any], other: dict[str, Any]) -> bool:
    same_inputs = (one["recipe"], one["data"]) == (other["recipe"], other["data"])
    return same_inputs and same_predictions(one["predictions"], other["predictions"])


def sample_lines(cohort: Unlabelled, labels: np.ndarray | None) -> list[str]:
    """One line per sample: its label or a question mark, then its fingerprints. The order says nothing of ids."""
    marked = zip("?" * len(cohort.ids) if labels is None else labels, fingerprints(cohort), strict=True)
    return sorted(" ".join([str(label), *sorted(marks)]) for label, marks in marked)


@dataclass(frozen=True)
class History:
    """What the ledger knows of some external samples."""

    looks: list[Entry]  # they were scored for this outcome
    developed_on: list[Entry]  # they were the development cohort for this outcome
    other_outcomes: list[Entry]  # they were scored for another
    checks: list[Entry]  # their measurements were checked, without labels


@dataclass(frozen=True)
class Ledger:
    path: Path

    def entries(self) -> list[Entry]:
        try:
            text = self.path.read_text("utf-8-sig") if self.path.exists() else ""
            entries = [entry for entry in yaml.safe_load_all(text) if entry is not None]
        except (yaml.YAMLError, UnicodeError):
            entries = [None]
        entries = [current("ledger.yaml", e, str(self.path)) if isinstance(e, dict) else {} for e in entries]
        for entry in entries:
            if entry.get("kind") not in KEYS or not entry.keys() >= KEYS[entry["kind"]]:
                raise CohortlockError(f"The ledger {self.path} is damaged. Restore it from version control.")
        return entries

    def append(self, entry: Entry) -> None:
        """The old bytes and the new entry replace the file in one step. Hold the workspace's lock."""
        old = self.path.read_bytes() if self.path.exists() else HEADER.encode()
        new = yaml.safe_dump({"format": FORMAT} | entry, sort_keys=False, default_flow_style=None, width=116)
        partial = self.path.with_name(f".{self.path.name}.new")
        with partial.open("wb") as file:
            file.write(old + b"\n---\n" + new.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)

    def history(self, external: Unlabelled, labels: np.ndarray | None, study: Study) -> History:
        """Without labels, an outcome is known only by its name."""
        found, marks = History([], [], [], []), fingerprints(external, searching=True)

        def recorded_labels(lines: list[str]) -> dict[int, str]:
            """For each of these samples that the lines know, the label that they give it."""
            known = {mark: line[0] for line in lines for mark in line.split()[1:]}
            return {row: known[min(common)] for row, own in enumerate(marks) if (common := own & known.keys())}

        def same_labels(recorded: dict[int, str]) -> bool:
            if labels is None:
                return False
            agreed = np.mean([label == str(labels[row]) for row, label in recorded.items()])
            return bool(max(agreed, 1 - agreed) >= SAME_OUTCOME)

        outcome = [plain(text) for text in vars(study.outcome).values()]
        for entry in self.entries():
            if entry["kind"] == "check":  # mending the measurements may have changed their fingerprints
                if entry["study"].removesuffix("-unpinned") == study.name or recorded_labels(entry["external"]):
                    found.checks.append(entry)
                continue
            for role, same_question in (("external", found.looks), ("development", found.developed_on)):
                if not (recorded := recorded_labels(entry[role])):
                    continue
                if [plain(text) for text in entry["outcome"]] == outcome or same_labels(recorded):
                    same_question.append(entry)
                elif role == "external":
                    found.other_outcomes.append(entry)
        return found
