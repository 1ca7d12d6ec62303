"""A file as a table of text: which row is the header, and what separates the cells."""

import csv
import itertools
import re
import statistics
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4 import UnicodeDammit

from cohortlock.errors import CohortlockError, listed

MAX_BYTES = 4 * 10**9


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


def check_size(path: Path, unpacked: int) -> None:
    if unpacked > MAX_BYTES:
        raise CohortlockError(f"{path.name} is over the limit of {MAX_BYTES / 1e9:g} GB unpacked.")


def read_text(path: Path) -> str:
    """The text of a plain or compressed file."""
    raw = bytearray()
    try:
        with pa.input_stream(path) as stream:
            while piece := stream.read(2**24):
                raw += piece
                check_size(path, max(len(raw), path.stat().st_size))
    except OSError as error:
        raise CohortlockError(f"{path.name} cannot be read; it may be cut short or misnamed: {error}") from None
    text = UnicodeDammit(bytes(raw), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise CohortlockError(f"{path.name} is not text. Save it as CSV in UTF-8, or name it for its format.")
    return text


def _find_header(lines: list[str], known: Collection[str]) -> tuple[str, int, list[str]] | None:
    """The delimiter that most lines agree on, the number of lines down to the header's end, and the header."""
    best, agreeing = None, 0
    for delimiter in (mark for mark in "\t;,| " if any(mark in line for line in lines)):
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
        rows = [(reader.line_num, row, sum(map(bool, row))) for row in reader if any(row)] or [(0, [], 0)]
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

    def __init__(self, name: str, text: str, known: Collection[str] = ()) -> None:
        """`known` holds names that the header should have, to tell it from a title."""
        lines = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", text))
        top = list(itertools.islice(lines, 8))
        top += itertools.islice(lines, 40 if sum(map(len, top)) < 20_000 else 0)
        csv.field_size_limit(2**31 - 1)
        found = _find_header(top, {squeezed(name) for name in known})
        if found is None:
            raise CohortlockError(f"{name} does not start with a header of two or more columns.")
        self.name, (self.delimiter, end, self.header) = name, found
        # Arrow's own memory: if one of its threads frees a Python object as the interpreter exits, the process aborts.
        body = pa.BufferOutputStream()
        body.write(text[sum(map(len, top[:end])) :].encode() or b"\n")
        self.body, self.quoted = body.getvalue(), '"' in text

    def find(self, column: str) -> int:
        return find_column(self.header, column, self.name)

    def load(self, positions: Sequence[int]) -> list[pa.ChunkedArray]:
        """These columns, as text."""
        ragged = []

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.strip(self.delimiter + ' "') and not row.text.startswith("#"):
                ragged.append(row)
            return "skip"

        keys = [str(position) for position in dict.fromkeys(positions)]
        table = pyarrow.csv.read_csv(
            self.body,
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(self.header)))), block_size=2**25, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, newlines_in_values=self.quoted, invalid_row_handler=skip
            ),
            pyarrow.csv.ConvertOptions(include_columns=keys, column_types=dict.fromkeys(keys, pa.string())),
        )
        if ragged:
            raise CohortlockError(
                f"{self.name}: the row that starts {ragged[0].text[:40]!r} has {ragged[0].actual_columns} cells, "
                f"not {len(self.header)}. The file may be cut short, or hold a note or a stray quote or delimiter."
            )
        return [table[str(position)] for position in positions]


def texts(column: pa.ChunkedArray) -> list[str]:
    return pc.utf8_trim_whitespace(column).to_pylist()
