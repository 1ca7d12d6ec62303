"""A long table with one row per sample and assay, such as that of Olink or DIA-NN."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.core.data import Bools, Floats, Ints
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.layouts.block import Block, Matcher, Reading, Texts, form_of
from cohortlock.readers.marked_rows import (
    Marked,
    count_note,
    dropping_cells,
    fitting,
    left_out,
    marked_rows,
    not_features,
    rule_columns,
)
from cohortlock.readers.names import plain, squeezed
from cohortlock.readers.numbers import parse_numbers
from cohortlock.readers.scales import zeros_as_missing
from cohortlock.readers.study import Omics
from cohortlock.readers.table import Table
from cohortlock.readers.text import Text
from cohortlock.readers.tools import CONTROL_SAMPLE, CONTROLS, NOT_MEASURED, Tool, tool_for


class Coded(NamedTuple):
    names: Texts  # the distinct texts of a column
    codes: Ints  # which of them each row holds


class Pivoted(NamedTuple):
    totals: Floats  # samples x features: the sum of the values listed for each cell, or NaN
    times_listed: Ints
    repeats: Literal["same", "sum"] | None  # the rule that was used


def read_long(text: Text, omics: Omics, match: Matcher) -> Block | None:
    table = Table(text, [omics.sample or "SampleID", omics.feature or "Assay", omics.value or "NPX"])
    tool = tool_for(table.header, omics, "long")
    positions = _roles(table, omics, tool)
    value_column = _value_column(table, omics, tool)
    judged = rule_columns(tool, table)
    loaded = table.load([*positions.values(), *judged], [value_column], omics.decimal, few=True)
    columns = dict(zip(positions, loaded.texts, strict=False)) | {"value": loaded.numbers[0]}

    everyone = _coded(columns["sample"])
    wanted = match(everyone.names.tolist(), ())
    is_wanted = np.array([name in wanted for name in everyone.names], bool)
    if not is_wanted.any():
        return None
    marked = marked_rows(tool, table, dict(zip(judged, loaded.texts[len(positions) :], strict=True)))
    notes = list(_marked_notes(marked, everyone, is_wanted, columns["feature"], table.name))
    used = is_wanted[everyone.codes] & ~left_out(marked, len(everyone.codes))
    if not used.any():
        return Block([], [], np.empty((0, 0)), excluded=tuple(wanted))
    samples = everyone
    if not used.all():
        columns = {role: column.filter(pa.array(used)) for role, column in columns.items()}
        samples = _coded(columns["sample"])

    proteins = features = _coded(columns["feature"])
    protein_of = np.arange(len(proteins.names))
    if "assay" in columns:
        features, protein_of = _assays_apart(proteins, _coded(columns["assay"]))
    others = not_features(tool, pa.array(proteins.names, pa.string()))
    notes += [note for what, own in others.items() for note in count_note(own[protein_of].sum(), what, table.name)]
    unnamed = proteins.names == ""
    notes += count_note(
        unnamed[proteins.codes].sum() if unnamed.any() else 0, "rows without a feature name", table.name
    )
    notes += _alike_note(proteins.names, table.name)
    is_other = np.any([unnamed, *others.values()], axis=0)
    kept = ~is_other[protein_of]

    def place(row: int) -> str:
        sample = samples.names[samples.codes[row]]
        return f"{table.name}, sample {sample!r}, assay {features.names[features.codes[row]]!r}"

    numbers = parse_numbers(columns["value"], place, loaded.decimal)
    own_rule = tool.repeats if squeezed(table.header[value_column]) in map(squeezed, tool.value) else None
    rule = None if own_rule == "sum" and omics.repeats else own_rule
    pivoted = _pivot(samples, features, zeros_as_missing(numbers.values, omics.scale), rule)
    if pivoted.repeats == "sum":
        notes.append(f"Each feature of {table.name} is the sum of its rows.")
    reading = Reading(
        "long",
        form_of(text, table.dialect),
        numbers.decimal,
        loaded.clean,
        [value_column],
        positions["sample"],
        positions["feature"],
        positions.get("assay"),
        several_assays=tuple(proteins.names[np.bincount(protein_of) > 1]),
        left_out=tuple(proteins.names[is_other]),
        dropped=dropping_cells(marked),
        repeats=pivoted.repeats,
    )
    return Block(
        samples.names.tolist(),
        features.names[kept].tolist(),
        pivoted.totals.compress(kept, axis=1),
        (reading,),
        pivoted.times_listed.compress(kept, axis=1),
        batches=_batches(samples, features, _coded(columns["batch"]))[:, kept] if "batch" in columns else None,
        panels=_panels(features, _coded(columns["panel"])) if "panel" in columns else {},
        notes=tuple(notes),
        excluded=tuple(wanted.keys() - set(samples.names)),
    )


def _roles(table: Table, omics: Omics, tool: Tool) -> dict[str, int]:
    """The position of each column of text that is read."""
    roles = {
        "sample": omics.sample or table.first_of(tool.sample) or "SampleID",
        "feature": omics.feature or table.first_of(tool.feature) or "Assay",
        "batch": omics.batch,
        "panel": omics.panel,
        "assay": None if omics.repeats else table.first_of(["OlinkID"]),
    }
    return {role: table.find(column) for role, column in roles.items() if column}


def _value_column(table: Table, omics: Omics, tool: Tool) -> int:
    own = table.first_of(tool.value)
    position = table.find(omics.value or own or "NPX")
    about_quality = fitting(pa.array(table.header, pa.string()), NOT_MEASURED)
    if about_quality[position] and not (omics.insist or omics.conventions):
        instead = f"Write `value: {own}`" if own else f"Choose `value` from {listed(table.header, 30)}"
        raise CohortlockError(
            f"{table.name}: {table.header[position]!r} says how sure a measurement is, and is none itself. "
            f"{instead} under `omics`; or, if you are sure, add `insist: true`."
        )
    return position


def _alike_note(names: Texts, file: str) -> list[str]:
    """A slip in one row makes a feature of its own."""
    alike = names[pd.Series([plain(name) for name in names]).duplicated(keep=False).to_numpy()]
    return [f"The features {listed(alike)} of {file} are spelled almost alike. They were kept apart."] * bool(
        alike.size
    )


def _marked_notes(
    marked: list[Marked], everyone: Coded, is_wanted: Bools, features: pa.ChunkedArray, file: str
) -> Iterator[str]:
    """Controls are counted whether or not the sample table lists them."""
    controls = fitting(pa.array(everyone.names, pa.string()), CONTROL_SAMPLE) & ~is_wanted
    for each in (each for each in marked if each.rule.marks == CONTROLS):
        controls[everyone.codes[each.rows]] = True
    yield from count_note(controls.sum(), CONTROLS, file)
    for each in (each for each in marked if each.rule.marks != CONTROLS):
        rows = each.rows & is_wanted[everyone.codes]
        codes = everyone.codes if each.rule.counted_by == "sample" else _coded(features).codes
        yield from count_note(len(pd.unique(codes[rows])), each.rule.marks, file, left_out=each.rule.leaves_out)


def _coded(column: pa.ChunkedArray) -> Coded:
    """From Arrow's codes, without the texts that no row uses, and with stray spaces trimmed."""
    coded = column.combine_chunks()
    codes = coded.indices.to_numpy()
    used = np.zeros(len(coded.dictionary), bool)
    used[codes] = True
    trimmed = pc.dictionary_encode(pc.utf8_trim_whitespace(coded.dictionary).filter(pa.array(used)))
    if len(trimmed.dictionary) < len(used):
        codes = trimmed.indices.to_numpy()[np.cumsum(used) - 1][codes]
    return Coded(trimmed.dictionary.to_numpy(zero_copy_only=False), codes)


def _assays_apart(proteins: Coded, assays: Coded) -> tuple[Coded, Ints]:
    """A protein on several panels becomes one feature for each of its OlinkIDs. Also returns each one's protein."""
    if np.array_equal(proteins.codes, assays.codes):
        return proteins, np.arange(len(proteins.names))
    codes, pairs = pd.factorize(proteins.codes * np.int64(len(assays.names)) + assays.codes)
    protein_of, assay_of = np.divmod(pairs, len(assays.names))
    several = np.bincount(protein_of) > 1
    names = [
        f"{proteins.names[protein]} ({assays.names[assay]})" if several[protein] else proteins.names[protein]
        for protein, assay in zip(protein_of, assay_of, strict=True)
    ]
    return Coded(np.array(names, object), codes), protein_of


def _pivot(samples: Coded, features: Coded, values: Floats, rule: Literal["same", "sum"] | None) -> Pivoted:
    """By a tool's `rule`, a cell's several rows count as one: if they all hold the same value, or as their sum."""
    shape = (len(samples.names), len(features.names))
    cells = samples.codes * np.int64(shape[1]) + features.codes
    measured = ~np.isnan(values)
    if not measured.all():
        cells = cells[measured]
        values = values[measured]
    times_listed = np.bincount(cells, minlength=shape[0] * shape[1])
    totals = np.bincount(cells, values, shape[0] * shape[1]).astype(float, copy=False)
    if times_listed.max() < 2:
        rule = None
    elif rule == "same":
        one_value = np.zeros(len(totals))
        one_value[cells] = values
        totals, rule = (one_value, rule) if (one_value[cells] == values).all() else (totals, None)
    if rule:
        times_listed = np.minimum(times_listed, 1)
    return Pivoted(np.where(times_listed > 0, totals, np.nan).reshape(shape), times_listed.reshape(shape), rule)


def _batches(samples: Coded, features: Coded, batches: Coded) -> Texts:
    by_cell = np.full((len(samples.names), len(features.names)), "", object)
    by_cell[samples.codes, features.codes] = batches.names[batches.codes]
    return by_cell


def _panels(features: Coded, panels: Coded) -> dict[str, str]:
    is_on = np.zeros((len(features.names), len(panels.names)), bool)
    is_on[features.codes, panels.codes] = True
    return {name: " + ".join(sorted(panels.names[own])) for name, own in zip(features.names, is_on, strict=True)}
