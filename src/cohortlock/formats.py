"""Stored documents of earlier formats, as today's. Models have a migration of their own, in tracking/."""

from typing import Any

from cohortlock.errors import CohortlockError

FORMAT = 2  # of models, of the documents that runs log, and of the ledger's entries
MISSING_IN_FORMAT_1 = ["", ".", "?", "na", "n/a", "n.a", "n.a.", "#n/a", "<na>", "nan", "null", "nd", "missing"]
MISSING_IN_FORMAT_1 += ["unknown", "not available", "not applicable", "not done", "not determined", "not recorded"]
Document = dict[str, Any]  # as JSON or YAML holds it
LATER_SETTINGS: dict[
    str, Document
] = {  # those that each step has gained since format 1, with the values that it had then
    "ridge": {"calibrate": False},
    "moderated_t": {"steep": False},
    "scaling": {"leak": 0.0, "level": False},
}


def current(kind: str, document: Document, where: str) -> Document:
    """`kind` is the document's file name."""
    if document.get("format") == 1:
        document = document | _from_format_1(kind, document) | {"format": 2}
    require_known(document, where)
    return document


def require_known(document: Document, where: str) -> None:
    if document.get("format") != FORMAT:
        raise CohortlockError(
            f"{where} has format {document.get('format')}, and this cohortlock reads up to {FORMAT}. Upgrade it."
        )


def with_later_settings(recipe: Any, key: str = "") -> Any:
    """A recipe of format 1, or any part of one, as today's."""
    if isinstance(recipe, list):
        return [with_later_settings(item) for item in recipe]
    if not isinstance(recipe, dict):
        return recipe
    later = LATER_SETTINGS.get(recipe.get("name", key), {})
    return {name: with_later_settings(value, name) for name, value in recipe.items()} | later


def without_later_settings(recipe: Any, key: str = "") -> Any:
    """The reverse, for each setting that has its value of then."""
    if isinstance(recipe, list):
        return [without_later_settings(item) for item in recipe]
    if not isinstance(recipe, dict):
        return recipe
    later = LATER_SETTINGS.get(recipe.get("name", key), {})
    kept = {name: value for name, value in recipe.items() if name not in later or later[name] != value}
    return {name: without_later_settings(value, name) for name, value in kept.items()}


def _from_format_1(kind: str, document: Document) -> Document:
    """The keys that format 2 adds or changes."""
    if kind == "config.json":
        samples = document["study"]["samples"] | {"missing": MISSING_IN_FORMAT_1}
        omics = document["study"]["omics"] | {"conventions": "0.1.0"}
        study = document["study"] | {"samples": samples, "omics": omics}
        recipe = with_later_settings(document["recipe"])
        return {"study": study, "recipe": recipe, "pooling": "mean_of_repeats", "features": []}
    if kind == "findings.json":
        retired = ("chosen model's permutation p", "model's fold AUROC")
        tables = document["tables"].items()
        return {"tables": {name: {k: v for k, v in table.items() if k not in retired} for name, table in tables}}
    if kind == "lock.json":  # only a candidate's own run says where it came from
        candidates = [
            candidate | {"origin": None, "recipe": with_later_settings(candidate["recipe"])}
            for candidate in document["candidates"]
        ]
        thresholds = dict.fromkeys("ABC", 0.5)
        return {"candidates": candidates, "left_out": [], "sites": [], "comparators": [], "thresholds": thresholds}
    if kind == "final.json":
        return {"caveats": []}
    if kind == "ledger.yaml":
        return {"kind": "look"} | {role: _known_samples(document.get(role)) for role in ("external", "development")}
    return {}


def _known_samples(lines: object) -> Document | None:
    """Each line was a label, then fingerprints."""
    if not isinstance(lines, list):
        return None
    return {"samples": [{"label": str(line)[:1], "marks": str(line).split()[1:]} for line in lines]}
