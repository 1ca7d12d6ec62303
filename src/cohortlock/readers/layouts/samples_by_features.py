"""A wide table with one row per sample."""

import numpy as np
import pyarrow as pa

from cohortlock.errors import CohortlockError
from cohortlock.readers.layouts.block import Block, Matcher, Reading, form_of
from cohortlock.readers.numbers import parse_numbers
from cohortlock.readers.study import Omics
from cohortlock.readers.table import Table, texts
from cohortlock.readers.text import Text


def read_samples_by_features(text: Text, omics: Omics, match: Matcher) -> Block | None:
    table = Table(text, [omics.sample] if omics.sample else [])
    roles = [table.find(omics.sample) if omics.sample else 0]
    if omics.batch:
        roles.append(table.find(omics.batch))
    span = range(len(table.header))
    if omics.features:
        span = range(table.find(omics.features.first), table.find(omics.features.last) + 1)
    positions = [position for position in span if position not in roles and table.header[position]]
    if not positions:
        raise CohortlockError(f"{table.name} has no feature columns. Check that `omics.features` runs left to right.")
    loaded = table.load(roles, positions, omics.decimal)
    names = texts(loaded.texts[0])
    wanted = match(names)
    is_wanted = np.array([name in wanted for name in names], bool)
    if not is_wanted.any():
        return None
    samples = [name for name in names if name in wanted]
    features = [table.header[position] for position in positions]

    def place(cell: int) -> str:
        column, row = divmod(cell, len(samples))
        return f"{table.name}, row {samples[row]!r}, column {features[column]!r}"

    cells = pa.chunked_array([chunk for column in loaded.numbers for chunk in column.chunks])
    if not is_wanted.all():
        cells = cells.filter(pa.array(np.tile(is_wanted, len(features))))
    numbers = parse_numbers(cells, place, loaded.decimal)
    batches = np.array(texts(loaded.texts[1]), object)[is_wanted, None] if omics.batch else None
    reading = Reading(form_of(text, table.dialect), numbers.decimal, loaded.clean, positions, sample=roles[0])
    return Block(samples, features, numbers.values.reshape(len(features), -1).T, (reading,), batches=batches)
