"""The sample annotation of a GEO series matrix."""

import csv
import re

import pyarrow as pa

from cohortlock.data.study import Study
from cohortlock.errors import CohortlockError


def series_table(name: str, text: pa.Buffer) -> tuple[pa.Buffer, pa.Buffer]:
    """What stands before the expression table, and that table."""
    view = memoryview(text).cast("B")
    begin, tail = re.search(rb"!series_matrix_table_begin.*\n", view), max(0, len(view) - 2**20)
    if not (begin and (end := re.search(rb'"?!series_matrix_table_end', view[tail:]))):
        raise CohortlockError(f"{name} is not a whole GEO series matrix. It may be cut short.")
    return text[: begin.start()], text[begin.end() : tail + end.start()]


def read_series_matrix(name: str, text: pa.Buffer, _study: Study | None = None) -> list[tuple[str, list[str]]]:
    """Each characteristic and `!Sample_` field, with its cells. Rows are found by tag and cells by their own key."""
    head = series_table(name, text)[0].to_pybytes().decode()
    rows = [next(csv.reader([line], delimiter="\t")) for line in re.findall(r'(?m)^"?!Sample_[^\r\n]*', head)]
    if not rows:
        raise CohortlockError(f"{name} describes no samples.")
    count = max(i for i, cell in enumerate(rows[0]) if cell)
    fields: dict[str, list[str]] = {}
    characteristics: dict[str, list[str]] = {}
    for tag, *cells in rows:
        cells = [cell.strip() for cell in cells[:count]] + [""] * (count - len(cells))
        if not tag.startswith("!Sample_characteristics"):
            fields.setdefault(tag.removeprefix("!Sample_"), cells)
            continue
        for i, cell in enumerate(cells):
            key, colon, value = cell.partition(":")
            if colon:
                column = characteristics.setdefault(key.strip(), [""] * count)
                column[i] = ";".join(filter(None, [column[i], value.strip()]))
    return list((characteristics | fields).items())
