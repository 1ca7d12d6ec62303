"""The ledger: an append-only record of which lock scored which external samples."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from cohortlock.data.cohort import Cohort
from cohortlock.data.identity import fingerprints
from cohortlock.data.study import Outcome
from cohortlock.data.table import plain
from cohortlock.errors import CohortlockError
from cohortlock.model.storage import check_format

LEDGER_FORMAT = 1
SAME_PREDICTIONS = 1e-6
SAME_OUTCOME = 0.8  # labels that agree this often, or this seldom, ask the same question under any name
HEADER = "# cohortlock's record of looks at external cohorts. Commit it; never edit it.\n"
KEYS = {"run_id", "lock_run_id", "code", "outcome", "record", "lock", "external_data", "external", "development"}
Entry = dict[str, Any]


def lock_identity(recipe: str, data: str, predictions: np.ndarray) -> dict[str, Any]:
    return {"recipe": recipe, "data": data, "predictions": predictions.ravel().tolist()}


def same_predictions(one: Any, other: Any) -> bool:
    one, other = np.ravel(one), np.ravel(other)
    return one.shape == other.shape and bool(np.abs(one - other).max() <= SAME_PREDICTIONS)


def same_lock(one: dict[str, Any], other: dict[str, Any]) -> bool:
    same_inputs = (one["recipe"], one["data"]) == (other["recipe"], other["data"])
    return same_inputs and same_predictions(one["predictions"], other["predictions"])


def sample_lines(cohort: Cohort) -> list[str]:
    """One line per sample: its label and its fingerprints, in an order that says nothing of its id."""
    marked = zip(cohort.labels, fingerprints(cohort), strict=True)
    return sorted(" ".join([str(label), *sorted(marks)]) for label, marks in marked)


@dataclass(frozen=True)
class History:
    """What the ledger knows of some external samples."""

    looks: list[Entry]  # they were scored for this outcome
    developed_on: list[Entry]  # they were the development cohort for this outcome
    other_outcomes: list[Entry]  # they were scored for another


@dataclass(frozen=True)
class Ledger:
    path: Path

    def entries(self) -> list[Entry]:
        try:
            text = self.path.read_text("utf-8-sig") if self.path.exists() else ""
            entries = [entry for entry in yaml.safe_load_all(text) if entry is not None]
        except (yaml.YAMLError, UnicodeError):
            entries = [None]
        for entry in entries:
            if not isinstance(entry, dict) or not check_format(entry, LEDGER_FORMAT, str(self.path)).keys() >= KEYS:
                raise CohortlockError(f"The ledger {self.path} is damaged. Restore it from version control.")
        return entries

    def append(self, entry: Entry) -> None:
        """The old bytes and the new entry replace the file in one step. Hold the workspace's lock."""
        old = self.path.read_bytes() if self.path.exists() else HEADER.encode()
        new = yaml.safe_dump({"format": LEDGER_FORMAT} | entry, sort_keys=False, default_flow_style=None, width=116)
        partial = self.path.with_name(f".{self.path.name}.new")
        with partial.open("wb") as file:
            file.write(old + b"\n---\n" + new.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)

    def history(self, external: Cohort, outcome: Outcome) -> History:
        found, marks = History([], [], []), fingerprints(external, searching=True)

        def agreement(lines: list[str]) -> float | None:
            """Among the samples in common, how often the labels are equal; None if there are none."""
            known = {mark: int(line[0]) for line in lines for mark in line.split()[1:]}
            shared = [(label, own & known.keys()) for label, own in zip(external.labels, marks, strict=True)]
            equal = [known[min(common)] == label for label, common in shared if common]
            return float(np.mean(equal)) if equal else None

        for entry in self.entries():
            same_name = [plain(text) for text in entry["outcome"]] == [plain(text) for text in vars(outcome).values()]
            for role, same_question in (("external", found.looks), ("development", found.developed_on)):
                if (agreed := agreement(entry[role])) is None:
                    continue
                if same_name or max(agreed, 1 - agreed) >= SAME_OUTCOME:
                    same_question.append(entry)
                elif role == "external":
                    found.other_outcomes.append(entry)
        return found
