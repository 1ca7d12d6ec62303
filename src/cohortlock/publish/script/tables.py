"""What analysis.py's reading code calls for a file that `pandas.read_csv` alone does not suit. Nothing is detected."""

import csv
import io
import re

import numpy as np
import pandas as pd

from cohortlock.readers.layouts.sample_table import column_name


def read_table(
    text: str, delimiter: str, header_line: int, width: int, row_names: bool = False, skipped: int = 0
) -> pd.DataFrame:
    """Cells as text. Rows of another width are blank or comments. R leaves `row_names` without a heading."""
    csv.field_size_limit(len(text))
    lines = iter(io.StringIO(text, newline="").readlines()[header_line:])
    header = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "))
    header = ["", *header] if row_names else [*header, ""][:width]
    body = csv.reader(list(lines)[skipped:], delimiter=delimiter)
    rows = [[cell.strip() for cell in row] for row in body if len(row) == width]
    names = [column_name(name, position) for position, name in enumerate(header)]
    return pd.DataFrame([row for row in rows if any(row)], columns=names, dtype=object)


def read_rows(text: str, delimiter: str, first_line: int, width: int) -> pd.DataFrame:
    """The same for one sample's file, whose columns go by number."""
    rows = csv.reader(io.StringIO(text, newline="").readlines()[first_line:], delimiter=delimiter)
    return pd.DataFrame([[cell.strip() for cell in row] for row in rows if len(row) == width], dtype=object)


def number(cell: str, decimal: str) -> float:
    """A cell without a digit is missing. Any mark but the decimal one groups thousands."""
    digits = re.sub(rf"[^-+\deE{decimal}]", "", cell.replace("\u2212", "-"))
    return float(digits.replace(decimal, ".")) if re.search(r"\d", cell) else np.nan


def one_matrix(cells: list[pd.DataFrame], repeats: str) -> pd.DataFrame:
    """From rows of sample, feature and value. A cell that is given more than once takes their mean or sum."""
    values = pd.concat(cells).groupby(["sample", "feature"])["value"]
    return values.agg(repeats).where(values.count() > 0).unstack()


def as_cells(matrix: pd.DataFrame) -> pd.DataFrame:
    samples = np.repeat(matrix.index, matrix.shape[1])
    features = np.tile(matrix.columns, len(matrix))
    return pd.DataFrame({"sample": samples, "feature": features, "value": matrix.to_numpy(float).ravel()})
