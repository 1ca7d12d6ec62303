"""The sample annotation of a GEO series matrix."""

import csv
import re

from cohortlock.data.study import Study
from cohortlock.errors import CohortlockError


def read_series_matrix(name: str, text: str, _study: Study | None = None) -> list[tuple[str, list[str]]]:
    """Each characteristic and `!Sample_` field, with its cells. Rows are found by tag and cells by their own key."""
    rows = list(csv.reader(re.findall(r'(?m)^"?!Sample_[^\r\n]*', text), delimiter="\t"))
    if not rows or "!series_matrix_table_end" not in text:
        raise CohortlockError(f"{name} is not a whole GEO series matrix: it lacks its samples or its last line.")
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
