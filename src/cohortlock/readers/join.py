"""The omics files' blocks as one matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.core.data import Ints
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.study import Omics

MAX_FEATURES = 250_000


class RepeatedFeaturesError(CohortlockError):
    """`init` drafts a rule for them."""


def join_blocks(blocks: list[Block], ids: list[str], matched: dict[str, str], omics: Omics) -> Block:
    """One matrix from all files, with the declared rule for cells that are given more than once."""
    names = [pa.array(block.features, pa.string()) for block in blocks]
    ordered = pa.chunked_array(names).unique().sort()
    if not 0 < len(ordered) <= MAX_FEATURES:
        raise CohortlockError(f"The omics files hold {len(ordered):,} features; the limits are 1 to {MAX_FEATURES:,}.")
    features = ordered.to_numpy(zero_copy_only=False)
    shape = (len(ids), len(features))
    first = blocks[0]
    if (
        len(blocks) == 1
        and first.values.shape == shape
        and (first.times_listed is None or first.times_listed.max() < 2)
    ):
        rows = pd.Index([matched[name] for name in first.samples]).get_indexer(ids)
        columns = pc.index_in(ordered, names[0]).to_numpy().astype(int)
        return replace(_reordered(first, rows, columns), samples=ids, features=features.tolist())

    totals = np.zeros(shape)
    times = np.zeros(shape, np.int32)
    batches = np.full(shape, "", object) if any(block.batches is not None for block in blocks) else None
    row_of = {sample: row for row, sample in enumerate(ids)}
    for block, own_names in zip(blocks, names, strict=True):
        columns = pc.index_in(own_names, ordered).to_numpy()
        for source, name in enumerate(block.samples):
            row = row_of[matched[name]]
            given = ~np.isnan(block.values[source])
            times_given = given if block.times_listed is None else block.times_listed[source]
            totals[row] += np.bincount(columns, np.where(given, block.values[source], 0), len(features))
            times[row] += np.bincount(columns, times_given, len(features)).astype(np.int32)
            if batches is not None and block.batches is not None:
                batches[row, columns] = block.batches[source]
    if omics.repeats is None and times.max() > 1:
        repeated = times > 1
        raise RepeatedFeaturesError(
            f"{listed(omics.files)}: the features {listed(features[repeated.any(axis=0)])} occur more than once for "
            f"{listed(np.array(ids)[repeated.any(axis=1)], 3)}. If these are names that a spreadsheet turned into "
            "dates, restore them. If they are repeated measurements, set `omics.repeats` to mean or sum."
        )
    with np.errstate(invalid="ignore"):  # a cell that is never given becomes NaN
        totals /= np.minimum(times, 1) if omics.repeats == "sum" else times
    return Block(
        ids,
        features.tolist(),
        totals,
        readings=tuple(reading for block in blocks for reading in block.readings),
        batches=batches,
        panels={feature: panel for block in blocks for feature, panel in block.panels.items()},
        notes=tuple(note for block in blocks for note in block.notes),
    )


def _reordered(block: Block, rows: Ints, columns: Ints) -> Block:
    """The values and batches of one file in which nothing is repeated."""
    values = np.empty(block.values.shape)
    for row, source in enumerate(rows):
        block.values[source].take(columns, out=values[row], mode="clip")
    batches = None if block.batches is None else np.broadcast_to(block.batches, values.shape)[rows][:, columns]
    return replace(block, values=values, batches=batches, times_listed=None)
