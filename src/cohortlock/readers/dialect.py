"""Which line of a file is the header, and what separates the cells."""

import csv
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
    header = next((row for row in full if any(squeezed(cell) in known for cell in row.cells[:20])), full[0])
    names = header.cells
    row_names = False
    if len(names) > width and not names[-1]:
        names = names[:-1]
    elif len(names) < width:  # every row ends in a delimiter, or starts with one of R's row names
        row_names = any(row.cells[-1] for row in rows if row.end > header.end)
        names = ["", *names] if row_names else [*names, ""]
    names = [name.strip() for name in names]
    return Dialect(delimiter, names, header.start, header.end, row_names, tidy=names == header.cells)
