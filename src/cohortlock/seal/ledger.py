"""The ledger: an append-only file with one entry on each line, so that any merge of two copies keeps both whole."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import yaml

from cohortlock.errors import CohortlockError
from cohortlock.formats import FORMAT, current
from cohortlock.schema import as_plain, validated
from cohortlock.seal.entries import Entry
from cohortlock.seal.known_samples import KnownSamples

HEADER = "# cohortlock's record of which samples were developed on, checked and scored. Commit it; never edit it.\n"
KINDS = {kind.kind: kind for kind in get_args(Entry)}


@dataclass(frozen=True)
class Ledger:
    copies: tuple[Path, ...]  # each gets every new entry
    elsewhere: tuple[Path, ...] = ()  # other ledgers, which are only read
    witnessed: tuple[Entry, ...] = ()  # what the MLflow store knows and no file does

    def entries(self) -> list[Entry]:
        entries: list[Entry] = []
        for path in dict.fromkeys(self.copies + self.elsewhere):
            entries += [entry for entry in _read(path) if entry not in entries]
        for extra in self.witnessed:
            entries = _with_witness(entries, extra)
        return sorted(entries, key=lambda entry: entry.time)

    def append(self, entry: Entry) -> None:
        """The old bytes and the new entry replace each file in one step. Hold the seal."""
        document = {"format": FORMAT} | as_plain(entry)
        line = yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=True, width=-1)
        for path in self.copies:
            old = path.read_bytes() if path.exists() else HEADER.encode()
            partial = path.with_name(f".{path.name}.new")
            with partial.open("wb") as file:
                file.write(old.rstrip(b"\n") + b"\n--- " + line.encode())
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)


def _with_witness(entries: list[Entry], extra: Entry) -> list[Entry]:
    """A look that a file knows by its fingerprints alone gains the store's ids."""
    for position, entry in enumerate(entries):
        if entry.kind == "look" and extra.kind == "look" and entry.run_id == extra.run_id:
            both = KnownSamples(entry.external.samples + extra.external.samples)
            return [*entries[:position], replace(entry, external=both), *entries[position + 1 :]]
    return [*entries, extra]


def _read(path: Path) -> list[Entry]:
    damaged = CohortlockError(f"The ledger {path} is damaged. Restore it from version control.")
    try:
        lines = path.read_text("utf-8-sig").splitlines() if path.exists() else []
        both_sides = "\n".join(line for line in lines if not line.startswith(("<<<<<<<", "=======", ">>>>>>>")))
        nodes = list(yaml.compose_all(both_sides, yaml.CSafeLoader))
        documents = [document for node in nodes for document in _unmerged(node) if document is not None]
    except (yaml.YAMLError, UnicodeError):
        raise damaged from None
    entries = []
    for document in documents:
        if not isinstance(document, dict) or not isinstance(document.get("format"), int):
            raise damaged
        keys = {key: value for key, value in current("ledger.yaml", document, str(path)).items() if key != "format"}
        try:
            entries.append(validated(KINDS[keys["kind"]], keys, ""))
        except (CohortlockError, KeyError):
            raise damaged from None
    return entries


def _unmerged(node: yaml.Node) -> list[Any]:
    """Entries of format 1 span lines, so a merge can run two together. The nth use of a key is the nth entry's."""
    if not isinstance(node, yaml.MappingNode):
        return [yaml.constructor.SafeConstructor().construct_document(node)]
    uses: dict[str, list[Any]] = defaultdict(list)
    for key, value in node.value:
        uses[str(key.value)] += _unmerged(value)
    count = max(map(len, uses.values()), default=1)
    return [{key: values[min(entry, len(values) - 1)] for key, values in uses.items()} for entry in range(count)]
