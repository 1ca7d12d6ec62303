"""A wide table with one row per sample."""

import pyarrow as pa

from cohortlock.data.layouts.block import Block, Matcher
from cohortlock.data.numbers import parse_numbers
from cohortlock.data.study import Omics
from cohortlock.data.table import Table, texts
from cohortlock.errors import CohortlockError


def read_samples_by_features(name: str, text: pa.Buffer, omics: Omics, match: Matcher) -> Block | None:
    table = Table(name, text, [omics.sample] if omics.sample else [])
    roles = [table.find(omics.sample) if omics.sample else 0, *([table.find(omics.batch)] if omics.batch else [])]
    span = range(len(table.header))
    if omics.features:
        span = range(table.find(omics.features.first), table.find(omics.features.last) + 1)
    positions = [i for i in span if i not in roles and table.header[i]]
    if not positions:
        raise CohortlockError(f"{name} has no feature columns. Check that `omics.features` runs left to right.")
    columns = table.load(roles, positions, omics.decimal)
    names = texts(columns[0])
    wanted = match(names)
    rows = [i for i, sample in enumerate(names) if sample in wanted]
    if not rows:
        return None
    samples, features = [names[i] for i in rows], [table.header[i] for i in positions]
    cells = pa.chunked_array([chunk for column in columns[len(roles) :] for chunk in column.chunks])
    if len(rows) < len(names):
        cells = cells.filter(pa.concat_arrays([pa.array([sample in wanted for sample in names])] * len(features)))
    values = parse_numbers(
        cells, lambda i: f"{name}, row {samples[i % len(rows)]!r}, column {features[i // len(rows)]!r}", omics.decimal
    )
    batches = pa.array(texts(columns[1])).to_numpy(zero_copy_only=False)[rows, None] if omics.batch else None
    return Block(samples, features, values.reshape(len(features), len(rows)).T, batches=batches)
