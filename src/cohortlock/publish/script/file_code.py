"""Statements that turn one file into a table of text, for the form that it was found to have."""

import os
from pathlib import Path

from cohortlock.readers.containers import has_own_layout
from cohortlock.readers.layouts.block import Form
from cohortlock.readers.source import Source

WITH_BYTE_ORDER_MARK = {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16", "utf-32le": "utf-32"}


def portable_names(source: Source) -> dict[Path, str]:
    """No path of this computer: files go by name, with folders only to tell them apart."""
    normal = {path: Path(os.path.normpath(path)) for path in source.paths.values()}
    if len({path.name for path in normal.values()}) == len(set(normal.values())):
        return {path: path.name for path in normal}
    common = os.path.commonpath(list(normal.values()))
    return {path: own.relative_to(common).as_posix() for path, own in normal.items()}


def text_of(form: Form, path: str) -> list[str]:
    """Statements that leave the file's content in `text`. `path` is an expression."""
    suffix = form.path.suffix
    if has_own_layout(form.path):
        return [f"text = {'anndata' if suffix.lower() == '.h5ad' else 'adat'}_as_csv({path}, {form.sheet!r})"]
    if form.sheet is not None:
        return [
            f"book = CalamineWorkbook.from_path({path})",
            f"text = sheet_as_csv(book.get_sheet_by_name({form.sheet!r}, load_merged_cells=False))",
        ]
    if suffix.lower() == ".parquet":
        return [f"text = parquet_as_csv({path}).to_pybytes().decode()"]
    content = f"pa.input_stream({path}).read()" if suffix in (".lz4", ".zst") else f"({path}).read_bytes()"
    if suffix in (".gz", ".bz2"):
        content = f"{'gzip' if suffix == '.gz' else 'bz2'}.decompress({content})"
    return [f"text = {content}.decode({WITH_BYTE_ORDER_MARK.get(form.encoding, form.encoding)!r})"]


def table_of(form: Form, source: Source, variable: str) -> list[str]:
    dialect = form.dialect
    text = text_of(form, f"folder / {portable_names(source)[form.path]!r}")
    if dialect is None:
        return [*text, f"{variable} = series_annotation({'tidied_series(text)' if form.tidied else 'text'})"]
    options = [f"delimiter={dialect.delimiter!r}", f"header_line={dialect.header_line}", f"width={len(dialect.header)}"]
    if dialect.row_names:
        options.append("row_names=True")
    if dialect.describing_lines:
        options.append(f"skipped={dialect.describing_lines}")
    return [*text, f"{variable} = read_table(text, {', '.join(options)})"]
