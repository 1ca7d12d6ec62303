"""Cells of text as numbers, without guessing."""

import contextlib
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortlock.core.data import Floats
from cohortlock.errors import CohortlockError
from cohortlock.readers.study import MISSING, Decimal

NO_VALUE = (*MISSING, "filtered", "undetermined")  # Spectronaut's, and qPCR's
LARGEST_VALUE = 1e15  # of any measurement or covariate
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
THOUSANDS = r"^[-+]?[1-9]\d{0,2}(MARK\d{3})+"
SPACED_THOUSANDS = "\\b[ '\u00a0\u202f\u2019](\\d{3})\\b"


class Numbers(NamedTuple):
    values: Floats  # NaN for a missing cell
    decimal: Decimal  # the mark that they were read with; None is a point


def parse_numbers(cells: pa.ChunkedArray, place: Callable[[int], str], decimal: Decimal = None) -> Numbers:
    """From text or floats. `place` names a cell for an error message."""
    if cells.type == pa.float64() or decimal != "comma":
        with contextlib.suppress(pa.ArrowInvalid):
            values = pc.cast(cells, pa.float64()).to_numpy()
            if not np.isinf(values).any():
                return Numbers(values, decimal)
    encoded = pc.dictionary_encode(pc.cast(cells, pa.string()).fill_null("")).combine_chunks()
    codes = encoded.indices.to_numpy()
    typed = encoded.dictionary  # each distinct cell is tidied once

    def refuse(wrong: pa.Array, why: str) -> None:
        code = pc.index(wrong, True).as_py()
        if code >= 0:
            raise CohortlockError(f"{place(int(np.argmax(codes == code)))}: {typed[code].as_py()!r} {why}")

    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(typed)), "\u2212", "-")
    text = pc.if_else(pc.is_in(text, pa.array(NO_VALUE)), None, text)
    text = pc.replace_substring_regex(text, SPACED_THOUSANDS, r"\1")
    unclear = pc.match_substring_regex(text, r",|\..*\.")
    if decimal is None and pc.any(unclear).as_py():
        decimal = decimal_mark(text.drop_null().to_pylist())
        if decimal is None:
            refuse(unclear, "is ambiguous. Set `decimal: comma` or `decimal: point` in the study.")
    point = "," if decimal == "comma" else r"\."
    grouping = r"\." if decimal == "comma" else ","
    grouped = pc.match_substring_regex(text, THOUSANDS.replace("MARK", grouping) + f"({point}\\d*)?$")
    text = pc.if_else(grouped, pc.replace_substring_regex(text, grouping, ""), text)
    refuse(pc.match_substring_regex(text, f"\\d{grouping}\\d"), "does not use the other cells' decimal mark.")
    text = pc.replace_substring(text, ",", ".")
    refuse(pc.invert(pc.match_substring_regex(text, NUMBER)), "is not a number. Correct it, or leave the cell empty.")
    distinct = pc.cast(text, pa.float64())
    refuse(pc.is_inf(distinct), "is too large.")
    return Numbers(distinct.to_numpy(zero_copy_only=False)[codes], decimal)


def decimal_mark(cells: Iterable[str]) -> Decimal:
    """The mark that some cell proves to be decimal: `1,5` does, `1,500` does not."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if len(marks) > 1:
            ends_in_comma = marks[-1] == ","
            all_grouping = marks[0] == marks[-1]
            return "comma" if ends_in_comma != all_grouping else "point"
        if marks and not re.fullmatch(THOUSANDS.replace("MARK", "[.,]"), cell):
            return "comma" if marks[0] == "," else "point"
    return None
