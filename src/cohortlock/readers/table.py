"""A file as a table, whose columns are loaded as they are asked for."""

import copy
import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cohortlock.errors import CohortlockError
from cohortlock.readers.dialect import Dialect, find_dialect
from cohortlock.readers.names import find_column, squeezed
from cohortlock.readers.study import Decimal
from cohortlock.readers.text import Text, as_buffer

LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")
DECIMAL_COMMA = re.compile(rb"(?m)[;|\t]-?\d+,(\d\d?|\d{4,})\s*([;|\t]|$)")


@dataclass(frozen=True)
class Columns:
    texts: list[pa.ChunkedArray]
    numbers: list[pa.ChunkedArray]  # floats if the file is clean, and otherwise text
    decimal: Decimal  # their mark, if it is known yet
    clean: bool


class Table:
    """Only the header is parsed at first, so that unwanted columns are never loaded."""

    def __init__(self, text: Text, known: Collection[str] = ()) -> None:
        """`known` holds names that the header should have, to tell it from a title."""
        lines = (match[0] for match in LINE.finditer(memoryview(text.utf8).cast("B")))
        top = list(itertools.islice(lines, 8))
        top += itertools.islice(lines, 40 if sum(map(len, top)) < 20_000 else 0)
        dialect = find_dialect([line.decode() for line in top], known)
        if dialect is None:
            raise CohortlockError(f"{text.path.name} does not start with a header of two or more columns.")
        self.name = text.path.name
        self._text = text
        self._top = top
        self._adopt(dialect)

    def _adopt(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.header = dialect.header
        self._body = self._text.utf8.slice(sum(map(len, self._top[: dialect.body_line])))
        self._first_rows = b"".join(self._top[dialect.body_line :])

    def without_header(self, names: list[str]) -> "Table":
        """The same file, if what seemed to be its header is a row."""
        table = copy.copy(self)
        table._adopt(replace(self.dialect, header=names, body_line=self.dialect.header_line))
        return table

    def first_of(self, columns: Sequence[str]) -> str | None:
        """The first of these that it has."""
        own = set(map(squeezed, self.header)) if columns else set()
        return next((column for column in columns if squeezed(column) in own), None)

    def find(self, column: str) -> int:
        return find_column(self.header, column, self.name)

    def texts(self, positions: Sequence[int]) -> list[list[str]]:
        return [texts(column) for column in self.load(positions).texts]

    def load(
        self, text: Sequence[int], numbers: Sequence[int] = (), decimal: Decimal = None, *, few: bool = False
    ) -> Columns:
        """With `few`, the `text` columns have few distinct cells, and come as codes into a dictionary of them."""
        text_types = {str(i): pa.dictionary(pa.int32(), pa.string()) if few else pa.string() for i in text}
        types = {str(i): pa.float64() for i in numbers} | text_types
        proven = self.dialect.delimiter != "," and DECIMAL_COMMA.search(self._first_rows)
        likely: Decimal = decimal or ("comma" if proven else "point")
        try:
            table = self._parse(types, likely)
            decimal = likely
            clean = True
        except pa.ArrowInvalid:
            table = self._parse_untidy(dict.fromkeys(types, pa.string()) | text_types)
            clean = False
        loaded = dict(zip(types, table.columns, strict=True))
        return Columns([loaded[str(i)] for i in text], [loaded[str(i)] for i in numbers], decimal, clean)

    def _parse_untidy(self, types: dict[str, pa.DataType]) -> pa.Table:
        """Blank rows and comments of the wrong length are skipped. Any other such row is an error."""
        ragged: list[pyarrow.csv.InvalidRow] = []

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.strip(self.dialect.delimiter + ' "') and not row.text.startswith("#"):
                ragged.append(row)
            return "skip"

        table = self._parse(types, "point", skip)
        if ragged:
            raise CohortlockError(
                f"{self.name}: the row that starts {ragged[0].text[:40]!r} has {ragged[0].actual_columns} cells, "
                f"not {len(self.header)}. The file may be cut short, or hold a note or a stray quote or delimiter."
            ) from None
        return table

    def _parse(self, types: dict[str, pa.DataType], decimal: Decimal, skip: object = None) -> pa.Table:
        names = [str(position) for position in range(len(self.header))]
        block_size = min(2**20 + 4096 * len(names), 2**28)
        return pyarrow.csv.read_csv(
            self._body if self._body.size else as_buffer("\n"),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=skip is None),
            pyarrow.csv.ParseOptions(
                delimiter=self.dialect.delimiter,
                newlines_in_values=skip is not None or b'"' in self._first_rows,
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                null_values=["", "NA"],
                decimal_point="," if decimal == "comma" else ".",
            ),
        )


def texts(column: pa.ChunkedArray) -> list[str]:
    return list(pc.utf8_trim_whitespace(column).to_numpy())
