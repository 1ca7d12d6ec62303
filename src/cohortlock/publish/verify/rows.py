"""predictions.csv."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cohortlock.errors import listed
from cohortlock.publish.predictions import COLUMNS
from cohortlock.readers.study import Study


class Row(NamedTuple):
    sample: str
    model: str
    split: str
    label: int
    probability: float


@dataclass(frozen=True)
class ExpectedSplit:
    name: str
    labels: dict[str, int] | None = None  # each sample's, if the study is at hand
    counts: tuple[int, int] | None = None  # or else how many are positive and negative, if that is known


@dataclass(frozen=True)
class Contract:
    models: tuple[str, ...]
    internal: ExpectedSplit
    external: ExpectedSplit


def read_rows(text: str) -> tuple[list[Row], list[str]]:
    """The rows that can be used, and each fault of the others."""
    header, *lines = (line for line in csv.reader(io.StringIO(text)) if line)
    rows = []
    violations = []
    if header != COLUMNS:
        violations.append(f"predictions.csv must have just the columns {','.join(COLUMNS)}, not {','.join(header)}.")
    for number, line in enumerate(lines if set(COLUMNS) <= set(header) else [], start=2):
        cells = dict(zip(header, line, strict=False))
        sample, model, split, label, probability = (cells.get(column, "") for column in COLUMNS)
        faults = []
        if len(line) != len(header):
            faults.append(f"{len(line)} cells, not {len(header)}")
        if label not in ("0", "1"):
            faults.append(f"the label {label!r} is not 0 or 1")
        if not (re.fullmatch(r"\d*\.\d+", probability) and 1e-6 <= float(probability) <= 0.999999):
            faults.append(f"the probability {probability!r} is not a plain decimal within [0.000001, 0.999999]")
        violations += [f"predictions.csv, line {number}: {fault}." for fault in faults]
        if not faults:
            rows.append(Row(sample, model, split, int(label), float(probability)))
    return rows, violations


def contract_of(rows: list[Row], benchmark: Study) -> Contract:
    """The benchmark's, unless the rows use none of its split names and are complete under their own."""
    models = tuple(dict.fromkeys(row.model for row in rows))
    splits = tuple(dict.fromkeys(row.split for row in rows))
    if set(splits) & set(benchmark.splits) or not rows:
        internal = ExpectedSplit(benchmark.splits[0], counts=benchmark.expected.development)
        return Contract(
            benchmark.views, internal, ExpectedSplit(benchmark.splits[1], counts=benchmark.expected.external)
        )
    own_models = len(models) == len(Study.views) and not set(models[:2]) & set(Study.views)
    own_splits = len(splits) == len(Study.splits) and not set(splits) & set(Study.splits)
    return Contract(models if own_models else Study.views, *map(ExpectedSplit, splits if own_splits else Study.splits))


def check_rows(rows: list[Row], contract: Contract) -> Iterator[str]:
    splits = (contract.internal.name, contract.external.name)
    if unknown := sorted({row.model for row in rows} - set(contract.models)):
        yield f"predictions.csv has the models {listed(unknown)}; only {listed(contract.models)} are allowed."
    if unknown := sorted({row.split for row in rows} - set(splits)):
        yield f"predictions.csv has the splits {listed(unknown)}; only {listed(splits)} are allowed."
    times = Counter(f"{row.sample} {row.model} {row.split}" for row in rows)
    if repeated := [key for key, count in times.items() if count > 1]:
        yield f"predictions.csv repeats the rows {listed(repeated)}."
    members = []
    for split in (contract.internal, contract.external):
        own = [row for row in rows if row.split == split.name]
        labels = split.labels or {row.sample: row.label for row in reversed(own)}
        members.append(set(labels))
        yield from _check_split(own, split, labels, contract.models)
    if both := members[0] & members[1]:
        yield f"The samples {listed(sorted(both))} are in both splits."


def _check_split(
    rows: list[Row], split: ExpectedSplit, labels: dict[str, int], models: tuple[str, ...]
) -> Iterator[str]:
    positive = sum(labels.values())
    negative = len(labels) - positive
    if split.counts not in (None, (positive, negative)) or not min(positive, negative):
        yield f"{split.name} has {positive} positive and {negative} negative samples, not {split.counts or 'both'}."
    for model in models:
        given = {row.sample: row.label for row in rows if row.model == model}
        faults = {
            "no valid row for": labels.keys() - given.keys(),
            "unknown samples": given.keys() - labels.keys(),
            "the wrong label for": {sample for sample, label in given.items() if labels.get(sample, label) != label},
        }
        for fault, samples in faults.items():
            if samples:
                yield f"{model}, {split.name}: {fault} {listed(sorted(samples))}."
