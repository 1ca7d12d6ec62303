"""One file for each sample, as HTSeq, STAR, RSEM, Salmon and kallisto write them. Its name says whose it is."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from cohortlock.core.data import Floats
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.containers import read_any
from cohortlock.readers.layouts.block import Block, Matcher, Reading, form_of
from cohortlock.readers.layouts.feature_rows import FeatureRows, feature_rows
from cohortlock.readers.numbers import NUMBER, Numbers, parse_numbers
from cohortlock.readers.study import Decimal, Omics
from cohortlock.readers.table import Table
from cohortlock.readers.text import Text
from cohortlock.readers.tools import Tool, recognise, tool_for

ENDINGS = (
    r"(?i)([._-]*(readspergene|htseq(.?counts?)?|(raw.?)?counts?|(genes|isoforms)\.results|quant|abundance|rsem|salmon"
    r"|kallisto)|[._](genes|out|tab|txt|tsv|csv|sf|gz|bz2|zst))*$"
)
ACCESSION = re.compile(r"(GSM\d+)_(.+)")


def sample_names(path: Path) -> list[str]:
    """What a file's sample may be called. A file such as quant.sf has its folder's name; GEO's have two."""
    name = re.sub(ENDINGS, "", path.name, count=1) or re.sub(ENDINGS, "", path.parent.name, count=1)
    both = ACCESSION.fullmatch(name)
    return [name, path.name, *(both.groups() if both else ())]


def sample_table(text: Text) -> Table:
    """HTSeq and STAR write no header, so their columns are given names."""
    table = Table(text)
    filled = table.header[:-1] if len(table.header) > 2 and not table.header[-1] else table.header
    is_number = [bool(re.match(NUMBER, cell.lower())) for cell in filled]
    if not is_number[-1]:
        return table
    is_star = len(filled) == 4 and all(is_number[1:])
    names = ["unstranded", "forward", "reverse"] if is_star else [*["attribute"] * (len(filled) - 2), "count"]
    return table.without_header(["feature", *names, *table.header[len(filled) :]])


def is_one_samples_file(path: Path, sheet: str | None = None) -> bool:
    header = sample_table(read_any(path, sheet, "omics")).header
    return recognise(header, "per_sample") is not None and header.count("attribute") <= 1


def read_per_sample(paths: Sequence[Path], omics: Omics, match: Matcher) -> list[Block]:
    """Another sample's file is never opened. Files that list the same features make one block."""
    owners = owners_of(paths, match)
    shared = [name for name, files in Counter(owners.values()).items() if files > 1]
    if shared and not omics.repeats:
        files = listed(path.name for path, name in owners.items() if name == shared[0])
        raise CohortlockError(f"The files {files} are all {shared[0]!r}. Narrow `omics.files`, or set `omics.repeats`.")
    blocks: list[Block] = []
    listed_features = pa.chunked_array([], pa.string())
    rows = None
    samples: list[str] = []
    values: list[Floats] = []
    readings: list[Reading] = []

    def finish_block() -> None:
        if rows:
            blocks.append(Block(samples[:], rows.names, np.array(values), tuple(readings), notes=rows.notes))
        for collected in (samples, values, readings):
            collected.clear()

    for path, sample in owners.items():
        text = read_any(path, omics.sheet, "omics")
        table = sample_table(text)
        tool = tool_for(table.header, omics, "per_sample")
        named = omics.feature or table.first_of(tool.feature)
        feature = table.find(named) if named else 0
        value = _value_column(table, omics, tool)
        loaded = table.load([feature], [value], omics.decimal)
        if rows is None or not loaded.texts[0].equals(listed_features):
            finish_block()
            listed_features = loaded.texts[0]
            rows = feature_rows(tool, table, listed_features, loaded.numbers[0], "each sample's file")
        numbers = _numbers(loaded.numbers[0], rows, path, loaded.decimal)
        samples.append(sample)
        values.append(numbers.values)
        form = form_of(text, table.dialect)
        readings.append(
            Reading(
                "per_sample",
                form,
                numbers.decimal,
                loaded.clean,
                [value],
                feature=feature,
                left_out=rows.left_out,
                owner=sample,
            )
        )
    finish_block()
    return blocks


def _numbers(cells: pa.ChunkedArray, rows: FeatureRows, path: Path, decimal: Decimal) -> Numbers:
    return parse_numbers(cells.filter(rows.kept), lambda row: f"{path.name}, row {rows.names[row]!r}", decimal)


def owners_of(paths: Sequence[Path], match: Matcher) -> dict[Path, str]:
    """The wanted files, each with the name that matched."""
    names = {path: sample_names(path) for path in paths}
    for form in range(max(map(len, names.values()))):
        called = {path: own[form] for path, own in names.items() if form < len(own)}
        if wanted := match(list(called.values()), ()):
            return {path: name for path, name in called.items() if name in wanted}
    return {}


def _value_column(table: Table, omics: Omics, tool: Tool) -> int:
    if column := omics.value or (tool.tpm if omics.scale == "tpm" else None) or table.first_of(tool.value):
        return table.find(column)
    if len(table.header) == 2:
        return 1
    why = " Which is right depends on the library's strandedness." if tool.choices else ""
    raise CohortlockError(f"{table.name}: set `omics.value` to one of {listed(tool.choices or table.header[1:])}.{why}")
