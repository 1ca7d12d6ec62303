"""A file as a table of text: which row is the header, and what separates the cells."""

import csv
import functools
import itertools
import re
import statistics
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cohortlock.data.study import Decimal
from cohortlock.data.text import as_buffer
from cohortlock.errors import CohortlockError, listed


@functools.lru_cache(maxsize=2**16)
def plain(text: str) -> str:
    """A name or label without what typing changes: letter case, spacing, a full stop, the `.0` of `1.0`."""
    words = " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split()).casefold()
    return re.sub(r"^(-?\d+)[.,]0+$|(?<=[^\W\d])\.$", r"\1", words)


def squeezed(name: str) -> str:
    """For comparing column names: `Sample ID` is `SampleID`."""
    return plain(name).replace(" ", "")


def find_column(header: Iterable[str], name: str, file: str) -> int:
    """The position of the one column called `name`."""
    names = list(header)
    found = [i for i, h in enumerate(names) if h == name]
    found = found or [i for i, h in enumerate(names) if squeezed(h) == squeezed(name)]
    if len(found) != 1:
        how_many = "more than one" if found else "no"
        raise CohortlockError(f"{file} has {how_many} column {name!r}. Its columns: {listed(names, 30)}.")
    return found[0]


def _filled(row: list[str]) -> int:
    """The header of one sample's column may leave its corner empty."""
    return 2 if len(row) == 2 and row[1] else sum(map(bool, row))


def _find_header(lines: list[str], known: Collection[str]) -> tuple[str, int, list[str]] | None:
    """The delimiter that most lines agree on, the number of lines down to the header's end, and the header."""
    best, agreeing = None, 0
    for delimiter in (mark for mark in "\t;,| " if any(mark in line for line in lines)):
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
        rows = [(reader.line_num, row, _filled(row)) for row in reader if any(row)] or [(0, [], 0)]
        width = max(statistics.multimode(len(row) for _, row, _ in rows))
        rows = [entry for entry in rows if abs(len(entry[1]) - width) <= 1 and entry[2] > 1]
        if width < 2 or len(rows) <= agreeing:
            continue
        agreeing, fullest = len(rows), max(filled for _, _, filled in rows)
        full = [entry for entry in rows if entry[2] > fullest / 2]
        end, header, _ = next((e for e in full if any(squeezed(cell) in known for cell in e[1][:20])), full[0])
        if len(header) > width and not header[-1]:
            header = header[:-1]
        elif len(header) < width:  # every row ends in a delimiter, or starts with one of R's row names
            ends_empty = not any(row[-1] for line, row, _ in rows if line > end)
            header = [*header, ""] if ends_empty else ["", *header]
        best = delimiter, end, [cell.strip() for cell in header]
    return best


class Table:
    """Only the header is parsed at first, so that unwanted columns are never loaded."""

    def __init__(self, name: str, text: pa.Buffer, known: Collection[str] = ()) -> None:
        """`known` holds names that the header should have, to tell it from a title."""
        lines = (match[0] for match in re.finditer(rb"[^\r\n]*(?:\r\n?|\n|$)", memoryview(text).cast("B")))
        top = list(itertools.islice(lines, 8))
        top += itertools.islice(lines, 40 if sum(map(len, top)) < 20_000 else 0)
        csv.field_size_limit(2**31 - 1)
        found = _find_header([line.decode() for line in top], {squeezed(name) for name in known})
        if found is None:
            raise CohortlockError(f"{name} does not start with a header of two or more columns.")
        self.name, (self.delimiter, end, self.header) = name, found
        self.body, self.first_rows = text.slice(sum(map(len, top[:end]))), b"".join(top[end:])

    def find(self, column: str) -> int:
        return find_column(self.header, column, self.name)

    def load(
        self, text: Sequence[int], numbers: Sequence[int] = (), decimal: Decimal = None, *, few: bool = False
    ) -> list[pa.ChunkedArray]:
        """These columns. `numbers` come as floats if the file is clean, and otherwise as text, like the rest.

        With `few`, the `text` columns have few distinct cells, and come as codes into a dictionary of them.
        """
        words = {str(i): pa.dictionary(pa.int32(), pa.string()) if few else pa.string() for i in text}
        ragged: list[pyarrow.csv.InvalidRow] = []
        types = {str(i): pa.float64() for i in numbers} | words
        proven = self.delimiter != "," and re.search(rb"(?m)[;|\t]-?\d+,(\d\d?|\d{4,})\s*([;|\t]|$)", self.first_rows)
        try:
            table = self._parse(types, "," if decimal == "comma" or (proven and not decimal) else ".")
        except pa.ArrowInvalid:
            table = self._parse(dict.fromkeys(types, pa.string()) | words, ".", ragged)
            if ragged:
                raise CohortlockError(
                    f"{self.name}: the row that starts {ragged[0].text[:40]!r} has {ragged[0].actual_columns} cells, "
                    f"not {len(self.header)}. The file may be cut short, or hold a note or a stray quote or delimiter."
                ) from None
        columns = dict(zip(types, table.columns, strict=True))
        return [columns[str(i)] for i in (*text, *numbers)]

    def _parse(self, types: dict[str, pa.DataType], point: str, ragged: list | None = None) -> pa.Table:
        """Given `ragged`, rows of the wrong length are skipped; those that are not blank or comments are listed."""

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            if ragged is not None and row.text.strip(self.delimiter + ' "') and not row.text.startswith("#"):
                ragged.append(row)
            return "skip"

        names, clean = list(map(str, range(len(self.header)))), ragged is None
        return pyarrow.csv.read_csv(
            self.body if self.body.size else as_buffer("\n"),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=min(2**20 + 4096 * len(names), 2**28), use_threads=clean
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=not clean or b'"' in self.first_rows,
                invalid_row_handler=None if clean else skip,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=list(types), column_types=types, null_values=["", "NA"], decimal_point=point
            ),
        )


def texts(column: pa.ChunkedArray) -> list[str]:
    return pc.utf8_trim_whitespace(column).to_numpy().tolist()
