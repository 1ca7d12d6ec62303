"""Which line of a file is the header, and what separates the cells."""

import csv
import itertools
import statistics
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from cohortlock.readers.names import squeezed

DELIMITERS = "\t;,| "


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: list[str]  # one name for each cell of a row
    header_line: int  # the number of lines above the header
    body_line: int  # and above the first row
    row_names: bool  # as R writes them: the rows have a first cell that the header leaves out
    tidy: bool  # the header needed no stripping, padding or cutting
    describing_lines: int = 0  # between the header and the first row


class _Row(NamedTuple):
    start: int
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The header of one sample's column may leave its corner empty."""
        return 2 if len(self.cells) == 2 and self.cells[1] else sum(map(bool, self.cells))


def find_dialect(lines: list[str], known: Collection[str]) -> Dialect | None:
    """That of the delimiter that most lines agree on. `known` names tell a header from a title."""
    csv.field_size_limit(2**31 - 1)
    best = None
    most_agreeing = 0
    for delimiter in DELIMITERS:
        if delimiter == " " and best and all(f"{best.delimiter} " in line for line in lines if line.strip()):
            break  # spaces only follow the delimiter
        rows = _rows(lines, delimiter) if any(delimiter in line for line in lines) else []
        width = max(statistics.multimode(len(row.cells) for row in rows), default=0)
        agreeing = [row for row in rows if abs(len(row.cells) - width) <= 1 and row.filled > 1]
        if width >= 2 and len(agreeing) > most_agreeing:
            most_agreeing = len(agreeing)
            best = _dialect(delimiter, agreeing, width, {squeezed(name) for name in known})
    return best


def _rows(lines: list[str], delimiter: str) -> list[_Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows = []
    start = 0
    for cells in reader:
        if any(cells):
            rows.append(_Row(start, reader.line_num, cells))
        start = reader.line_num
    return rows


def _dialect(delimiter: str, rows: list[_Row], width: int, known: Collection[str]) -> Dialect:
    fullest = max(row.filled for row in rows)
    full = [row for row in rows if row.filled > fullest / 2]
    header = next((row for row in full if _has(row, known)), full[0])
    header, last = _header_rows(rows, header, known)
    names = header.cells
    row_names = False
    if len(names) > width and not names[-1]:
        names = names[:-1]
    elif len(names) < width:  # every row ends in a delimiter, or starts with one of R's row names
        row_names = any(row.cells[-1] for row in rows if row.end > last.end)
        names = ["", *names] if row_names else [*names, ""]
    names = [name.strip() for name in names]
    tidy = names == header.cells and last is header
    return Dialect(delimiter, names, header.start, last.end, row_names, tidy, last.end - header.end)


def _header_rows(rows: list[_Row], header: _Row, known: Collection[str]) -> tuple[_Row, _Row]:
    """The row of names, and the last row that describes the columns.

    cBioPortal has rows that start with `#` above the names. TCGA has other names and `CDE_ID`s below them.
    """
    marked = list(itertools.takewhile(lambda row: row.cells[0].startswith("#"), rows))
    if 3 <= len(marked) < len(rows) and header in marked:
        names = rows[len(marked)]
        only_above = _has(header, known) and not _has(names, known)
        return header if only_above else names, names
    below = rows[rows.index(header) :][:3]
    return header, next((row for row in below if row.cells[0].startswith("CDE_ID:")), header)


def _has(row: _Row, known: Collection[str]) -> bool:
    return any(squeezed(cell) in known for cell in row.cells[:20])
