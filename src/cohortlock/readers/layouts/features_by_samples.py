"""A matrix with one row per feature, such as the output of featureCounts or HTSeq."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.errors import CohortlockError
from cohortlock.readers.layouts.block import Block, Matcher, Reading, form_of
from cohortlock.readers.names import squeezed
from cohortlock.readers.numbers import parse_numbers
from cohortlock.readers.study import Omics
from cohortlock.readers.table import Table, texts
from cohortlock.readers.text import Text

FEATURE_COLUMNS = {"gene", "geneid", "feature", "featureid", "id", "idref"}  # otherwise the first column
SUMMARY_ROWS = {"__no_feature", "__ambiguous", "__too_low_aqual", "__not_aligned", "__alignment_not_unique"}
SUMMARY_ROWS |= {"n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous", "total", "sum"}


def read_features_by_samples(text: Text, omics: Omics, match: Matcher) -> Block | None:
    table = Table(text)
    wanted = match(table.header)
    positions = [position for position, name in enumerate(table.header) if name in wanted]
    if not positions:
        return None
    samples = [table.header[position] for position in positions]
    feature_column = _feature_column(table, omics)
    if feature_column in positions:
        raise CohortlockError(
            f"{table.name} seems to have no column of feature names: {table.header[feature_column]!r} is a sample. "
            "If it has one, name it in `omics.feature`."
        )
    loaded = table.load([feature_column], positions, omics.decimal)
    features = texts(loaded.texts[0])
    if not table.header[0] and 1 not in positions and not omics.feature and are_row_numbers(features):
        feature_column = 1
        [features] = table.texts([feature_column])

    def place(cell: int) -> str:
        column, row = divmod(cell, len(features))
        return f"{table.name}, row {features[row]!r}, column {samples[column]!r}"

    cells = pa.chunked_array([chunk for column in loaded.numbers for chunk in column.chunks], loaded.numbers[0].type)
    numbers = parse_numbers(cells, place, loaded.decimal)
    values = numbers.values.reshape(len(samples), len(features))
    names = np.array(features, object)
    unnamed = names == ""
    if not np.isnan(values[:, unnamed]).all():
        raise CohortlockError(f"{table.name} has values in a row without a feature name.")
    summary = pc.is_in(pc.utf8_lower(pa.array(features, pa.string())), pa.array(SUMMARY_ROWS)).to_numpy(False)
    kept = ~unnamed & ~summary
    reading = Reading(
        form_of(text, table.dialect),
        numbers.decimal,
        loaded.clean,
        positions,
        feature=feature_column,
        left_out=tuple(sorted(set(names[~kept]))),
    )
    note = f"{summary.sum()} summary rows of {table.name} are not features, and were left out."
    values = values if kept.all() else values.compress(kept, axis=1)
    return Block(samples, names[kept].tolist(), values, (reading,), notes=(note,) if summary.any() else ())


def _feature_column(table: Table, omics: Omics) -> int:
    if omics.feature:
        return table.find(omics.feature)
    named = (position for position, name in enumerate(table.header) if squeezed(name) in FEATURE_COLUMNS)
    return next(named, 0) if table.header[0] else 0


def are_row_numbers(cells: list[str]) -> bool:
    """What R and pandas write in front of each row unless told not to."""
    return set(cells) <= {"", *map(str, range(len(cells) + 1))}
