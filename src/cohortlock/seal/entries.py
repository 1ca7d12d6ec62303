"""What the ledger records: development, checks, predictions and looks."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from cohortlock.seal.known_samples import KnownSamples
from cohortlock.seal.lock import LockIdentity
from cohortlock.seal.record import Record

OutcomeNames = tuple[str, str, str]  # its column, and the positive and negative labels


@dataclass(frozen=True, kw_only=True)
class DevelopmentEntry:
    time: str
    kind: Literal["development"] = "development"
    study: str
    outcome: OutcomeNames
    data: str  # the cohort's digest
    recipes: tuple[str, ...]  # the keys of those that no earlier entry has for these data
    development: KnownSamples  # only in the first entry for these data


@dataclass(frozen=True, kw_only=True)
class CheckEntry:
    time: str
    kind: Literal["check"] = "check"
    study: str
    cohort: str = ""
    lock_run_id: str
    refused: tuple[str, ...]  # the findings that stopped it
    lock: LockIdentity
    external: KnownSamples


@dataclass(frozen=True, kw_only=True)
class PredictionEntry:
    time: str
    kind: Literal["prediction"] = "prediction"
    study: str
    outcome: OutcomeNames
    lock_run_id: str
    lock: LockIdentity
    external: KnownSamples


@dataclass(frozen=True, kw_only=True)
class LookEntry:
    time: str
    kind: Literal["look"] = "look"
    look: Literal["first", "post hoc"]
    study: str
    cohort: str = ""
    outcome: OutcomeNames
    recipe: str
    run_id: str
    lock_run_id: str
    code: str
    record: Record
    lock: LockIdentity
    external_data: str  # the cohort's digest
    external: KnownSamples
    development: KnownSamples


Entry = DevelopmentEntry | CheckEntry | PredictionEntry | LookEntry


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
