"""Stored documents of earlier formats, as today's. Nothing else in the package knows an earlier format."""

from typing import Any

from cohortlock.errors import CohortlockError

FORMAT = 2  # of the documents that runs log, and of the ledger's entries
MISSING_IN_FORMAT_1 = ["", ".", "?", "na", "n/a", "n.a", "n.a.", "#n/a", "<na>", "nan", "null", "nd", "missing"]
MISSING_IN_FORMAT_1 += ["unknown", "not available", "not applicable", "not done", "not determined", "not recorded"]


def current(kind: str, document: dict[str, Any], where: str) -> dict[str, Any]:
    """`kind` is the document's file name."""
    if document.get("format") == 1:
        document = document | _from_format_1(kind, document) | {"format": 2}
    if document.get("format") != FORMAT:
        raise CohortlockError(
            f"{where} has format {document.get('format')}, and this cohortlock reads up to {FORMAT}. Upgrade it."
        )
    return document


def _from_format_1(kind: str, document: dict[str, Any]) -> dict[str, Any]:
    """The keys that format 2 adds or changes."""
    if kind == "config.json":
        samples = document["study"]["samples"] | {"missing": MISSING_IN_FORMAT_1}
        return {"study": document["study"] | {"samples": samples}, "pooling": "mean_of_repeats"}
    if kind == "findings.json":
        retired = ("chosen model's permutation p", "model's fold AUROC")
        tables = document["tables"].items()
        return {"tables": {name: {k: v for k, v in table.items() if k not in retired} for name, table in tables}}
    if kind == "final.json":
        return {"caveats": []}
    return {"kind": "look"} if kind == "ledger.yaml" else {}
