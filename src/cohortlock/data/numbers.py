"""Cells of text as numbers, without guessing."""

import contextlib
import re
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.data.study import MISSING, Decimal
from cohortlock.errors import CohortlockError

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
THOUSANDS = r"^[-+]?[1-9]\d{0,2}(MARK\d{3})+$"


def parse_numbers(cells: pa.ChunkedArray, place: Callable[[int], str], decimal: Decimal = None) -> np.ndarray:
    """Text or floats as an array, with NaN for a missing cell. `place` names a cell for an error message."""
    if cells.type == pa.float64() or decimal != "comma":
        with contextlib.suppress(pa.ArrowInvalid):
            if not np.isinf(values := pc.cast(cells, pa.float64()).to_numpy()).any():
                return values
    cells = pc.cast(cells, pa.string()).fill_null("")
    encoded = pc.dictionary_encode(cells).combine_chunks()  # tidy each distinct cell once
    codes, typed = encoded.indices.to_numpy(), encoded.dictionary

    def refuse(wrong: pa.Array, why: str) -> None:
        if (code := pc.index(wrong, True).as_py()) >= 0:
            raise CohortlockError(f"{place(int(np.argmax(codes == code)))}: {typed[code].as_py()!r} {why}")

    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(typed)), "\u2212", "-")
    text = pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
    text = pc.replace_substring_regex(text, "\\b[ '\u00a0\u202f\u2019](\\d{3})\\b", r"\1")
    unclear = pc.match_substring_regex(text, r",|\..*\.")
    if decimal is None and pc.any(unclear).as_py():
        decimal = decimal_mark(text.drop_null().to_pylist())
        refuse(
            pc.and_(unclear, decimal is None), "is ambiguous. Set `decimal: comma` or `decimal: point` in the study."
        )
    point, grouping = (",", r"\.") if decimal == "comma" else (r"\.", ",")
    grouped = pc.match_substring_regex(text, THOUSANDS.replace("MARK", grouping)[:-1] + f"({point}\\d*)?$")
    text = pc.if_else(grouped, pc.replace_substring_regex(text, grouping, ""), text)
    refuse(pc.match_substring_regex(text, f"\\d{grouping}\\d"), "does not use the other cells' decimal mark.")
    text = pc.replace_substring(text, ",", ".")
    refuse(pc.invert(pc.match_substring_regex(text, NUMBER)), "is not a number. Correct it, or leave the cell empty.")
    values = pc.cast(text, pa.float64())
    refuse(pc.is_inf(values), "is too large.")
    return values.to_numpy(zero_copy_only=False)[codes]


def decimal_mark(cells: Iterable[str]) -> Decimal:
    """The mark that some cell proves to be decimal: `1,5` does, `1,500` does not."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if len(marks) > 1:
            return "comma" if (marks[-1] == ",") != (marks[0] == marks[-1]) else "point"
        if marks and not re.match(THOUSANDS.replace("MARK", "[.,]"), cell):
            return "comma" if marks[0] == "," else "point"
    return None
