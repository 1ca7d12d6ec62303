"""A matrix with one row per feature, such as the output of featureCounts or HTSeq."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.data.layouts.block import Block, Matcher
from cohortlock.data.numbers import parse_numbers
from cohortlock.data.study import Omics
from cohortlock.data.table import Table, squeezed, texts
from cohortlock.errors import CohortlockError

FEATURE_COLUMNS = {"gene", "geneid", "feature", "featureid", "id", "idref"}  # otherwise the first column
SUMMARY_ROWS = {"__no_feature", "__ambiguous", "__too_low_aqual", "__not_aligned", "__alignment_not_unique"}
SUMMARY_ROWS |= {"n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous", "total", "sum"}


def read_features_by_samples(name: str, text: pa.Buffer, omics: Omics, match: Matcher) -> Block | None:
    table = Table(name, text)
    wanted = match(table.header)
    positions = [i for i, column in enumerate(table.header) if column in wanted]
    if not positions:
        return None
    named = (i for i, column in enumerate(table.header) if table.header[0] and squeezed(column) in FEATURE_COLUMNS)
    first = table.find(omics.feature) if omics.feature else next(named, 0)
    key, *columns = table.load([first], positions, omics.decimal)
    features, samples = texts(key), [table.header[i] for i in positions]
    if not table.header[0] and 1 not in positions and not omics.feature and set(features) <= _row_numbers(features):
        features = texts(table.load([1])[0])
    values = parse_numbers(
        pa.chunked_array([chunk for column in columns for chunk in column.chunks], columns[0].type),
        lambda i: f"{name}, row {features[i % len(features)]!r}, column {samples[i // len(features)]!r}",
        omics.decimal,
    ).reshape(len(samples), len(features))
    names = np.array(features, object)
    unnamed = names == ""
    if not np.isnan(values[:, unnamed]).all():
        raise CohortlockError(f"{name} has values in a row without a feature name.")
    summary = pc.is_in(pc.utf8_lower(pa.array(features, pa.string())), pa.array(SUMMARY_ROWS)).to_numpy(False)
    keep = ~unnamed & ~summary
    notes = (f"{summary.sum()} summary rows of {name} are not features, and were left out.",) * bool(summary.any())
    return Block(samples, names[keep].tolist(), values if keep.all() else values.compress(keep, 1), notes=notes)


def _row_numbers(column: list[str]) -> set[str]:
    """What R and pandas write in front of each row unless told not to."""
    return {"", *map(str, range(len(column) + 1))}
