"""An exported lock's file: one JSON document of settings, text and arrays. None of it is code."""

import json
from pathlib import Path

from cohortlock.errors import CohortlockError
from cohortlock.formats import FORMAT, Document, require_known
from cohortlock.publish.exported import ExportedLock, Origin
from cohortlock.schema import as_plain, digest, validated
from cohortlock.seal.lock import LockIdentity, Scorer
from cohortlock.tracking.model_file import decoded, encoded

KIND = "cohortlock lock"


def lock_text(lock: ExportedLock) -> str:
    scorer = lock.scorer
    document: Document = {
        "kind": KIND,
        "format": FORMAT,
        "run_id": scorer.run_id,
        "identity": as_plain(scorer.identity),
        "origin": as_plain(lock.origin),
        "fitted": encoded(scorer.fitted),
        "profile": encoded(scorer.profile),
        "comparators": encoded(scorer.comparators),
    }
    return json.dumps(document | {"digest": digest(document)}) + "\n"


def read_lock_file(path: Path) -> ExportedLock:
    if not path.is_file():
        raise CohortlockError(f"There is no file {path}.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise CohortlockError(f"{path.name} is not a whole lock, as `cohortlock export` writes one.")
    require_known(document, path.name)
    changed = CohortlockError(f"{path.name} has been damaged or edited since it was exported. Ask for it again.")
    if document.pop("digest", None) != digest(document):
        raise changed
    origin = validated(Origin, document.get("origin"), f"{path.name} is damaged")
    identity = validated(LockIdentity, document.get("identity"), f"{path.name} is damaged")
    try:
        fitted = decoded(document["fitted"])
        profile = decoded(document["profile"])
        comparators = decoded(document["comparators"])
    except (LookupError, TypeError):
        raise changed from None
    return ExportedLock(
        Scorer(str(document.get("run_id")), origin.synopsis.recipe, identity, fitted, profile, comparators), origin
    )
