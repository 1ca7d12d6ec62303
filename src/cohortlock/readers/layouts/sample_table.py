"""A clinical spreadsheet with one row per sample."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cohortlock.readers.layouts.block import Form, form_of
from cohortlock.readers.study import Study
from cohortlock.readers.table import Table
from cohortlock.readers.text import Text


@dataclass(frozen=True, eq=False)
class Sheet:
    """One file of the sample table, as text."""

    form: Form
    cells: pd.DataFrame

    @property
    def path(self) -> Path:
        return self.form.path


def read_sample_table(text: Text, study: Study) -> Sheet:
    """Without blank rows, and without the feature columns of a file that holds the omics too."""
    table = Table(text, [study.samples.id])
    positions = list(range(len(table.header)))
    span = study.omics.features
    if span and {span.first, span.last} <= set(table.header):
        del positions[table.find(span.first) : table.find(span.last) + 1]
    cells = np.array(table.texts(positions), object).T
    names = [column_name(table.header[position], position) for position in positions]
    filled = (cells != "").any(axis=1)
    return Sheet(form_of(text, table.dialect), pd.DataFrame(cells[filled], columns=names, dtype=object))


def column_name(written: str, position: int) -> str:
    return written.strip() or f"(column {position + 1})"
