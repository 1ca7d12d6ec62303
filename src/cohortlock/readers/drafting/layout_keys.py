"""The keys under `omics` that say which columns to read, for each layout."""

import re
from collections.abc import Sequence

import numpy as np

from cohortlock.errors import listed
from cohortlock.readers.drafting.id_columns import is_numeric
from cohortlock.readers.drafting.keys import Drafted, Keys, Word
from cohortlock.readers.study_file import UNCONFIRMED
from cohortlock.readers.table import Table
from cohortlock.readers.tools import ANNOTATION, NOT_MEASURED, Tool

STRANDED = 0.8  # of the stranded reads on one strand


def named(columns: Sequence[str], pattern: str) -> list[str]:
    return [column for column in columns if re.search(pattern, column, re.IGNORECASE)]


def wide_keys(table: Table, sample: int, same_table: bool) -> Keys:
    keys = {"layout": Drafted(Word("samples_by_features"))}
    if table.header[sample]:
        keys["sample"] = Drafted(table.header[sample])
    if same_table:
        span = {"first": UNCONFIRMED, "last": table.header[-1]}
        keys["features"] = Drafted(span, "this table has clinical columns too, so name the first and last omics ones.")
    return keys | _if_one("batch", named(table.header, "^(batch|plate[ _]?id)$"))


def long_keys(table: Table, tool: Tool | None, sample: int) -> Keys:
    others = [name for position, name in enumerate(table.header) if position != sample and name]
    feature = table.first_of(tool.feature) if tool else None
    value = table.first_of(tool.value) if tool else None
    numeric = [] if feature and value else _numeric_columns(table, others)
    measured = [name for name in numeric if not named([name], f"^({NOT_MEASURED}|{ANNOTATION})$")]
    texts = [name for name in others if name not in numeric]
    likely_features = named(texts, "assay|protein|gene|feature|analyte|metabolite|olinkid")
    likely_values = named(measured, "npx|value|count|abundance|intensity|quantity|conc")
    keys = {
        "layout": Drafted(Word("long")),
        "sample": Drafted(table.header[sample]),
        "feature": Drafted(feature) if feature else _one_of(likely_features, texts, "name the features"),
        "value": Drafted(value) if value else _one_of(likely_values, measured, "hold the measurements"),
    }
    return (
        keys | _if_one("batch", named(others, "batch|plate[ _]?id")) | _if_one("panel", named(others, r"(^|\.)panel$"))
    )


def per_sample_keys(table: Table, tool: Tool | None) -> Keys:
    keys = {"layout": Drafted(Word("per_sample"))}
    if tool and tool.choices:
        keys["value"] = Drafted(UNCONFIRMED, _strand_evidence(table, tool.choices))
    elif tool is None and len(table.header) > 2:
        keys["value"] = _one_of([], _numeric_columns(table, table.header[1:]), "hold the measurements")
    return keys


def _strand_evidence(table: Table, choices: tuple[str, ...]) -> str:
    """`choices` are the columns of all reads, and of each strand's."""
    loaded = table.load([0], [table.find(column) for column in choices[1:]])
    question = f"it depends on the library's strandedness: one of {listed(choices)}."
    if not loaded.clean:
        return question
    is_gene = np.array([not name.startswith("N_") for name in loaded.texts[0].to_pylist()])
    reads = np.array([np.nansum(column.to_numpy()[is_gene]) for column in loaded.numbers])
    share = reads.max() / max(reads.sum(), 1)
    likely = choices[1 + reads.argmax()] if share > STRANDED else choices[0]
    return f"{question} In {table.name}, {share:.0%} of the reads are on one strand, which suggests {likely!r}."


def _numeric_columns(table: Table, names: Sequence[str]) -> list[str]:
    columns = table.texts([table.header.index(name) for name in names])
    return [name for name, cells in zip(names, columns, strict=True) if any(cells) and is_numeric(cells[:200])]


def _one_of(likely: Sequence[str], possible: Sequence[str], purpose: str) -> Drafted:
    """The `likely` ones have a name that suits the purpose."""
    columns = likely or possible
    if len(columns) == 1:
        return Drafted(columns[0], "" if likely else f"no other column can {purpose}.")
    return Drafted(
        UNCONFIRMED, f"any of {listed(columns)} may {purpose}." if columns else f"no column seems to {purpose}."
    )


def _if_one(key: str, columns: Sequence[str]) -> Keys:
    return {key: Drafted(columns[0])} if len(columns) == 1 else {}
