"""Workbooks and Parquet files, rendered as CSV text so that one set of rules reads every table."""

import csv
import io
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import python_calamine

from cohortlock.data.text import as_buffer, check_size, read_text
from cohortlock.errors import CohortlockError, listed

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
CONTAINERS = (*WORKBOOKS, ".parquet")


def read_any(path: Path) -> pa.Buffer:
    """The text of a workbook, a Parquet file or a text file."""
    if path.suffix.lower() not in CONTAINERS:
        return read_text(path)
    try:
        return _workbook_text(path) if path.suffix.lower() in WORKBOOKS else _parquet_text(path)
    except (OSError, zipfile.BadZipFile, pa.ArrowException, python_calamine.CalamineError) as error:
        raise CohortlockError(f"{path.name} cannot be read; it may be cut short or misnamed: {error}") from None


def _workbook_text(path: Path) -> pa.Buffer:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
    book = python_calamine.CalamineWorkbook.from_path(path)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
    if len(tables) != 1:
        raise CohortlockError(
            f"{path.name} has {len(tables)} sheets with a table, among {listed(book.sheet_names)}. "
            "Save the one to read as a file of its own."
        )
    text = io.StringIO()
    csv.writer(text).writerows([_as_typed(cell) for cell in row] for row in tables[0].to_python())
    return as_buffer(text.getvalue())


def _as_typed(cell: object) -> object:
    """A workbook stores 12 as 12.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _parquet_text(path: Path) -> pa.Buffer:
    file = pyarrow.parquet.ParquetFile(path)
    check_size(path, file.metadata.num_rows * file.metadata.num_columns * 8)
    table = file.read()
    index = [key for key in (table.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(key, str)]
    table = table.select(index + [name for name in table.column_names if name not in index])
    table = table.rename_columns({"__index_level_0__": ""} if "__index_level_0__" in index else {})
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, text)
    return text.getvalue()
