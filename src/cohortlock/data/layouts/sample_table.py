"""A clinical spreadsheet with one row per sample."""

import pyarrow as pa

from cohortlock.data.study import Study
from cohortlock.data.table import Table, texts


def read_sample_table(name: str, text: pa.Buffer, study: Study) -> list[tuple[str, list[str]]]:
    """Each column's name and cells, less the feature columns of a file that holds the omics too."""
    table = Table(name, text, [study.samples.id])
    positions = list(range(len(table.header)))
    if (span := study.omics.features) and {span.first, span.last} <= set(table.header):
        del positions[table.find(span.first) : table.find(span.last) + 1]
    return [(table.header[i], texts(cells)) for i, cells in zip(positions, table.load(positions), strict=True)]
