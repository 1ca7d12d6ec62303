"""A file's bytes as UTF-8 text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from bs4 import UnicodeDammit

from cohortlock.errors import CohortlockError

MAX_BYTES = 4 * 10**9


@dataclass(frozen=True)
class Text:
    path: Path
    utf8: pa.Buffer
    encoding: str = "ascii"  # of the file
    sheet: str | None = None  # of a workbook, or the part of an AnnData or ADAT file
    first_line: int = 0  # of the file's text, if this is only a part of it


def check_size(path: Path, unpacked: int) -> None:
    if unpacked > MAX_BYTES:
        raise CohortlockError(f"{path.name} is over the limit of {MAX_BYTES / 1e9:g} GB unpacked.")


def read_text(path: Path) -> Text:
    """A plain or compressed file."""
    try:
        check_size(path, path.stat().st_size)
        with pa.input_stream(path) as stream:
            raw = stream.read_buffer() if stream.seekable() else _unpacked(stream, path)
    except OSError as error:
        raise CohortlockError(f"{path.name} cannot be read; it may be cut short or misnamed: {error}") from None
    if np.frombuffer(raw, np.int8).min(initial=1) > 0:  # ASCII, which needs no copy
        return Text(path, raw)
    decoded = UnicodeDammit(raw.to_pybytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise CohortlockError(f"{path.name} is not text. Save it as CSV in UTF-8, or name it for its format.")
    return Text(path, as_buffer(text), str(decoded.original_encoding))


def _unpacked(stream: pa.NativeFile, path: Path) -> pa.Buffer:
    whole = pa.BufferOutputStream()
    while whole.write(stream.read_buffer(2**22)):
        check_size(path, whole.tell())
    return whole.getvalue()


def as_buffer(text: str) -> pa.Buffer:
    """In Arrow's own memory: if one of its threads frees a Python object as Python exits, the process aborts."""
    whole = pa.BufferOutputStream()
    whole.write(text.encode())
    return whole.getvalue()
