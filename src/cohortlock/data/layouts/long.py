"""A long table with one row per sample and assay, such as an Olink export."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.data.layouts.block import Block, Matcher
from cohortlock.data.numbers import parse_numbers
from cohortlock.data.study import Omics
from cohortlock.data.table import Table, squeezed
from cohortlock.errors import CohortlockError

CONTROL_ASSAY = re.compile(r"(?i)ctrl|(inc|amp|ext|det)[a-z]*[ _](control|ctrl)([ _]?\d+)?")
CONTROL_SAMPLE = re.compile(r"(?i)^(control_sample|sample_control|(neg|plate)[a-z]*_(control|ctrl))")


def _encode(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct texts that a coded column uses, and which of them each row holds."""
    coded = column.combine_chunks()
    codes, used = coded.indices.to_numpy(), np.zeros(len(coded.dictionary), bool)
    used[codes] = True
    trimmed = pc.dictionary_encode(pc.utf8_trim_whitespace(coded.dictionary).filter(pa.array(used)))
    if len(trimmed.dictionary) < len(used):
        codes = trimmed.indices.to_numpy()[np.cumsum(used) - 1][codes]
    return trimmed.dictionary.to_numpy(zero_copy_only=False), codes


def read_long(name: str, text: pa.Buffer, omics: Omics, match: Matcher) -> Block | None:
    roles = {"sample": omics.sample or "SampleID", "feature": omics.feature or "Assay", "value": omics.value or "NPX"}
    table = Table(name, text, roles.values())
    roles |= {role: column for role, column in [("batch", omics.batch), ("panel", omics.panel)] if column}
    if not omics.repeats and "olinkid" in map(squeezed, table.header):
        roles["assay"] = "OlinkID"
    value = table.find(roles.pop("value"))
    loaded = table.load([table.find(column) for column in roles.values()], [value], omics.decimal, few=True)
    columns = dict(zip([*roles, "value"], loaded, strict=True))
    names, row = _encode(columns["sample"])
    samples, wanted = names, match(names.tolist())
    chosen = np.array([sample in wanted for sample in names], bool)
    if not chosen.any():
        return None
    if not chosen.all():
        rows = pa.array(chosen[row])
        columns = {role: column.filter(rows) for role, column in columns.items()}
        samples, row = _encode(columns["sample"])
    features, column = _encode(columns["feature"])
    if "" in features:
        raise CohortlockError(f"{name} has a row with no {roles['feature']!r}.")
    control = np.array([bool(CONTROL_ASSAY.fullmatch(feature)) for feature in features])
    if "assay" in columns:
        features, column, control = _keep_assays_apart(features, column, control, *_encode(columns["assay"]))
    numbers = parse_numbers(
        columns["value"], lambda i: f"{name}, sample {samples[row[i]]!r}, assay {features[column[i]]!r}", omics.decimal
    )
    shape, cell, seen = (len(samples), len(features)), row * np.int64(len(features)) + column, ~np.isnan(numbers)
    cell, numbers = (cell, numbers) if seen.all() else (cell[seen], numbers[seen])
    listed = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape).compress(~control, 1)
    values = np.bincount(cell, numbers, shape[0] * shape[1]).reshape(shape).compress(~control, 1)
    values[listed == 0] = np.nan
    batches, panels = None, {}
    if "batch" in columns:
        levels, level = _encode(columns["batch"])
        batches = np.full(shape, "", object)
        batches[row, column] = levels[level]
        batches = batches[:, ~control]
    if "panel" in columns:
        levels, level = _encode(columns["panel"])
        present = np.zeros((len(features), len(levels)), bool)
        present[column, level] = True
        panels = {feature: " + ".join(sorted(levels[on])) for feature, on in zip(features, present, strict=True)}
    controls = sum(bool(CONTROL_SAMPLE.match(sample)) for sample in names[~chosen])
    note = f"{controls} control samples and {control.sum()} control assays of {name} were left out."
    notes = (note,) if controls or control.any() else ()
    return Block(samples.tolist(), features[~control].tolist(), values, listed, batches, panels, notes)


def _keep_assays_apart(
    features: np.ndarray, column: np.ndarray, control: np.ndarray, assays: np.ndarray, assay: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A protein on several panels becomes one feature for each of its OlinkIDs."""
    if np.array_equal(column, assay):
        return features, column, control
    column, pairs = pd.factorize(column * np.int64(len(assays)) + assay)
    protein, assay = np.divmod(pairs, len(assays))
    uses = np.bincount(protein)
    names = [features[p] + (f" ({assays[a]})" if uses[p] > 1 else "") for p, a in zip(protein, assay, strict=True)]
    return np.array(names, object), column, control[protein]
