"""Workbooks and Parquet files, rendered as CSV text so that one set of rules reads every table."""

import csv
import io
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.text import Text, as_buffer, check_size, read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_any(path: Path) -> Text:
    """A workbook, a Parquet file or a text file."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            sheet = _only_table(path)
            return Text(path, as_buffer(sheet_as_csv(sheet)), sheet=sheet.name)
        if path.suffix.lower() == ".parquet":
            metadata = pyarrow.parquet.read_metadata(path)
            check_size(path, metadata.num_rows * metadata.num_columns * 8)
            return Text(path, parquet_as_csv(path))
    except (OSError, zipfile.BadZipFile, pa.ArrowException, CalamineError) as error:
        raise CohortlockError(f"{path.name} cannot be read; it may be cut short or misnamed: {error}") from None
    return read_text(path)


def _only_table(path: Path) -> CalamineSheet:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
    book = CalamineWorkbook.from_path(path)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
    if len(tables) != 1:
        raise CohortlockError(
            f"{path.name} has {len(tables)} sheets with a table, among {listed(book.sheet_names)}. "
            "Save the one to read as a file of its own."
        )
    return tables[0]


def sheet_as_csv(sheet: CalamineSheet) -> str:
    """A workbook stores 12 as 12.0, so whole numbers are written as they were typed."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in sheet.to_python():
        writer.writerow(int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row)
    return text.getvalue()


def parquet_as_csv(path: Path) -> pa.Buffer:
    """With a pandas index as the first column."""
    table = pyarrow.parquet.ParquetFile(path).read()
    index = [key for key in (table.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(key, str)]
    table = table.select(index + [name for name in table.column_names if name not in index])
    table = table.rename_columns({"__index_level_0__": ""} if "__index_level_0__" in index else {})
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, text)
    return text.getvalue()
