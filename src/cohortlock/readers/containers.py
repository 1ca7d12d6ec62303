"""Workbooks, Parquet, AnnData and ADAT files, rendered as CSV text so that one set of rules reads every table."""

import csv
import importlib.util
import io
import zipfile
from pathlib import Path, PurePath
from typing import Literal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.annotated import adat_as_csv, anndata_as_csv
from cohortlock.readers.names import plain
from cohortlock.readers.study import Layout
from cohortlock.readers.text import Text, as_buffer, check_size, read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
OWN_LAYOUT: dict[str, Layout] = {".h5ad": "features_by_samples", ".adat": "samples_by_features"}
Section = Literal["samples", "omics"]


def has_own_layout(path: PurePath) -> bool:
    return path.suffix.lower() in OWN_LAYOUT


def read_any(path: Path, sheet: str | None = None, section: Section = "omics") -> Text:
    """A text file, or any other as text. `section` is that of the study which names it."""
    if has_own_layout(path):
        return _read_annotated(path, sheet, section)
    try:
        if path.suffix.lower() in WORKBOOKS:
            table = _chosen_table(path, sheet, section)
            return Text(path, as_buffer(sheet_as_csv(table)), sheet=table.name)
        if path.suffix.lower() == ".parquet":
            metadata = pyarrow.parquet.read_metadata(path)
            check_size(path, metadata.num_rows * metadata.num_columns * 8)
            return Text(path, parquet_as_csv(path))
    except (OSError, zipfile.BadZipFile, pa.ArrowException, CalamineError) as error:
        raise CohortlockError(f"{path.name} cannot be read; it may be cut short or misnamed: {error}") from None
    return read_text(path)


def _read_annotated(path: Path, layer: str | None, section: Section) -> Text:
    is_anndata = path.suffix.lower() == ".h5ad"
    kind, library, extra = ("AnnData", "anndata", "anndata") if is_anndata else ("ADAT", "somadata", "somascan")
    if not importlib.util.find_spec(library):
        raise CohortlockError(f"{path.name} is an {kind} file. To read it, install the extra cohortlock[{extra}].")
    part = "obs" if section == "samples" else layer or "X"
    check_size(path, path.stat().st_size)
    try:
        text = anndata_as_csv(path, part) if is_anndata else adat_as_csv(path, part)
    except Exception as error:  # neither library has errors of one kind
        raise CohortlockError(f"{path.name} cannot be read as {kind}: {error}") from None
    return Text(path, as_buffer(text), sheet=part)


def sheet_names(path: Path) -> list[str | None]:
    """Those of a workbook that has several tables. Any other file has one, which needs no name."""
    try:
        tables = _tables(path) if path.suffix.lower() in WORKBOOKS else []
    except (OSError, zipfile.BadZipFile, CalamineError):  # reading it will say why
        tables = []
    return [sheet.name for sheet in tables] if len(tables) > 1 else [None]


def _tables(path: Path) -> list[CalamineSheet]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
    book = CalamineWorkbook.from_path(path)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    return [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]


def _chosen_table(path: Path, name: str | None, section: Section) -> CalamineSheet:
    tables = _tables(path)
    if not tables:
        raise CohortlockError(f"{path.name} has no sheet with a table.")
    named = [sheet for sheet in tables if name and plain(sheet.name) == plain(name)] or tables
    if len(named) > 1:
        names = listed((sheet.name for sheet in tables), 20)
        raise CohortlockError(
            f"{path.name} has {len(tables)} sheets with a table. Set `{section}.sheet` to one of {names}."
        )
    return named[0]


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
