"""A long table with one row per sample and assay, such as an Olink export."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.core.data import Floats, Ints
from cohortlock.errors import CohortlockError
from cohortlock.readers.layouts.block import Block, Matcher, Reading, Texts, form_of
from cohortlock.readers.names import squeezed
from cohortlock.readers.numbers import parse_numbers
from cohortlock.readers.study import Omics
from cohortlock.readers.table import Table
from cohortlock.readers.text import Text

CONTROL_ASSAY = re.compile(r"(?i)ctrl|(inc|amp|ext|det)[a-z]*[ _](control|ctrl)([ _]?\d+)?")
CONTROL_SAMPLE = re.compile(r"(?i)^(control_sample|sample_control|(neg|plate)[a-z]*_(control|ctrl))")


class Coded(NamedTuple):
    names: Texts  # the distinct texts of a column
    codes: Ints  # which of them each row holds


def read_long(text: Text, omics: Omics, match: Matcher) -> Block | None:
    roles = {"sample": omics.sample or "SampleID", "feature": omics.feature or "Assay", "value": omics.value or "NPX"}
    table = Table(text, roles.values())
    roles |= {role: column for role, column in [("batch", omics.batch), ("panel", omics.panel)] if column}
    if not omics.repeats and "olinkid" in map(squeezed, table.header):
        roles["assay"] = "OlinkID"
    value_column = table.find(roles.pop("value"))
    positions = {role: table.find(column) for role, column in roles.items()}
    loaded = table.load(list(positions.values()), [value_column], omics.decimal, few=True)
    columns = dict(zip([*roles, "value"], loaded.texts + loaded.numbers, strict=True))

    everyone = samples = _coded(columns["sample"])
    wanted = match(everyone.names.tolist())
    is_wanted = np.array([name in wanted for name in everyone.names], bool)
    if not is_wanted.any():
        return None
    if not is_wanted.all():
        wanted_rows = pa.array(is_wanted[everyone.codes])
        columns = {role: column.filter(wanted_rows) for role, column in columns.items()}
        samples = _coded(columns["sample"])

    proteins = features = _coded(columns["feature"])
    if "" in proteins.names:
        raise CohortlockError(f"{table.name} has a row with no {roles['feature']!r}.")
    protein_of = np.arange(len(proteins.names))
    if "assay" in columns:
        features, protein_of = _assays_apart(proteins, _coded(columns["assay"]))
    is_control = np.array([bool(CONTROL_ASSAY.fullmatch(name)) for name in proteins.names])
    kept = ~is_control[protein_of]

    def place(row: int) -> str:
        sample = samples.names[samples.codes[row]]
        return f"{table.name}, sample {sample!r}, assay {features.names[features.codes[row]]!r}"

    numbers = parse_numbers(columns["value"], place, loaded.decimal)
    totals, times_listed = _pivot(samples, features, numbers.values)
    reading = Reading(
        form_of(text, table.dialect),
        numbers.decimal,
        loaded.clean,
        [value_column],
        positions["sample"],
        positions["feature"],
        positions.get("assay"),
        several_assays=tuple(proteins.names[np.bincount(protein_of) > 1]),
        left_out=tuple(proteins.names[is_control]),
    )
    controls = sum(bool(CONTROL_SAMPLE.match(name)) for name in everyone.names[~is_wanted])
    note = f"{controls} control samples and {(~kept).sum()} control assays of {table.name} were left out."
    return Block(
        samples.names.tolist(),
        features.names[kept].tolist(),
        totals.compress(kept, axis=1),
        (reading,),
        times_listed.compress(kept, axis=1),
        batches=_batches(samples, features, _coded(columns["batch"]))[:, kept] if "batch" in columns else None,
        panels=_panels(features, _coded(columns["panel"])) if "panel" in columns else {},
        notes=(note,) if controls or not kept.all() else (),
    )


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


def _pivot(samples: Coded, features: Coded, values: Floats) -> tuple[Floats, Ints]:
    """Samples x features: the sum of the values listed for each cell, or NaN, and how many there are."""
    shape = (len(samples.names), len(features.names))
    cells = samples.codes * np.int64(shape[1]) + features.codes
    measured = ~np.isnan(values)
    if not measured.all():
        cells = cells[measured]
        values = values[measured]
    times_listed = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    totals = np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)
    return np.where(times_listed > 0, totals, np.nan), times_listed


def _batches(samples: Coded, features: Coded, batches: Coded) -> Texts:
    by_cell = np.full((len(samples.names), len(features.names)), "", object)
    by_cell[samples.codes, features.codes] = batches.names[batches.codes]
    return by_cell


def _panels(features: Coded, panels: Coded) -> dict[str, str]:
    is_on = np.zeros((len(features.names), len(panels.names)), bool)
    is_on[features.codes, panels.codes] = True
    return {name: " + ".join(sorted(panels.names[own])) for name, own in zip(features.names, is_on, strict=True)}
