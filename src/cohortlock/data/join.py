"""The omics files' blocks as one matrix."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.data.layouts.block import Block
from cohortlock.data.study import Omics
from cohortlock.errors import CohortlockError, listed

MAX_FEATURES = 250_000


def join_blocks(blocks: list[Block], ids: list[str], matched: dict[str, str], omics: Omics) -> Block:
    """One matrix from all files, with the declared rule for cells that are given more than once."""
    names = [pa.array(block.features, pa.string()) for block in blocks]
    ordered = pa.chunked_array(names).unique().sort()
    if not 0 < len(ordered) <= MAX_FEATURES:
        raise CohortlockError(f"The omics files hold {len(ordered):,} features; the limits are 1 to {MAX_FEATURES:,}.")
    features, only = ordered.to_numpy(zero_copy_only=False), blocks[0]
    once = only.values.shape == (len(ids), len(features)) and (only.listed is None or only.listed.max() < 2)
    if len(blocks) == 1 and once:
        rows = pd.Index([matched[name] for name in only.samples]).get_indexer(ids)
        return _reordered(only, rows, pc.index_in(ordered, names[0]).to_numpy(), ids, features.tolist())
    totals, times = np.zeros((len(ids), len(features))), np.zeros((len(ids), len(features)), np.int32)
    batches = np.full(totals.shape, "", object) if any(block.batches is not None for block in blocks) else None
    for block, own in zip(blocks, names, strict=True):
        columns = pc.index_in(own, ordered).to_numpy()
        for i, name in enumerate(block.samples):
            row, given = ids.index(matched[name]), ~np.isnan(block.values[i])
            totals[row] += np.bincount(columns, np.where(given, block.values[i], 0), len(features))
            weight = given if block.listed is None else block.listed[i]
            times[row] += np.bincount(columns, weight, len(features)).astype(np.int32)
            if batches is not None and block.batches is not None:
                batches[row, columns] = block.batches[i]
    if omics.repeats is None and times.max() > 1:
        repeated = times > 1
        raise CohortlockError(
            f"{listed(omics.files)}: the features {listed(features[repeated.any(0)])} occur more than once for "
            f"{listed(np.array(ids)[repeated.any(1)], 3)}. If these are names that a spreadsheet turned into dates, "
            "restore them. If they are repeated measurements, set `omics.repeats` to mean or sum."
        )
    with np.errstate(invalid="ignore"):
        totals /= np.minimum(times, 1) if omics.repeats == "sum" else times
    panels = {feature: panel for block in blocks for feature, panel in block.panels.items()}
    notes = tuple(note for block in blocks for note in block.notes)
    return Block(ids, features.tolist(), totals, None, batches, panels, notes)


def _reordered(block: Block, rows: np.ndarray, columns: np.ndarray, ids: list[str], features: list[str]) -> Block:
    """One file in which nothing is repeated."""
    values, columns = np.empty(block.values.shape), columns.astype(int)
    for row, source in enumerate(rows):
        block.values[source].take(columns, out=values[row], mode="clip")
    batches = None if block.batches is None else np.broadcast_to(block.batches, values.shape)[rows][:, columns]
    return Block(ids, features, values, None, batches, block.panels, block.notes)
