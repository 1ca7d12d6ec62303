"""A GEO series matrix: its sample annotation, and the expression table inside it."""

import csv
import re
from dataclasses import replace

import pandas as pd

from cohortlock.errors import CohortlockError
from cohortlock.readers.layouts.block import Block, Matcher, form_of
from cohortlock.readers.layouts.features_by_samples import read_features_by_samples
from cohortlock.readers.layouts.sample_table import Sheet
from cohortlock.readers.layouts.series_traits import tidied_series
from cohortlock.readers.study import Omics, Study
from cohortlock.readers.text import Text

TABLE_END = "!series_matrix_table_end"
SAMPLE_LINE = r'(?<![^\r\n])"?!Sample_([^\r\n]*)'


def read_series_matrix(text: Text, study: Study | None = None) -> Sheet:
    head, _ = _split(text)
    if not re.search(SAMPLE_LINE, head):
        raise CohortlockError(f"{text.path.name} describes no samples.")
    as_written = _described(head)
    cells = as_written if study and study.omics.conventions else _described(tidied_series(head))
    return Sheet(replace(form_of(text, None), tidied=not cells.equals(as_written)), cells)


def _described(head: str) -> pd.DataFrame:
    """Without the lines of characteristics themselves."""
    lines = re.findall(r"!Sample_(characteristics\w*)", head)
    return series_annotation(head).drop(columns=lines, errors="ignore")


def series_annotation(text: str) -> pd.DataFrame:
    """A row for each sample. Lines go by their tags, and characteristics by their own keys."""
    lines = [next(csv.reader([line], delimiter="\t")) for line in re.findall(SAMPLE_LINE, text)]
    samples = range(max(position for position, cell in enumerate(lines[0]) if cell))
    fields = {tag.strip('"'): dict(enumerate(map(str.strip, cells))) for tag, *cells in reversed(lines)}
    traits: dict[str, dict[int, str]] = {}
    for _, *cells in (line for line in lines if line[0].startswith("characteristics")):
        for sample, (key, colon, value) in enumerate(cell.partition(":") for cell in cells):
            if colon:
                column = traits.setdefault(key.strip(), {})
                column[sample] = ";".join(filter(None, [column.get(sample), value.strip()]))
    return pd.DataFrame(traits | dict(reversed(fields.items())), samples, dtype=object).fillna("")


def read_series_values(text: Text, omics: Omics, match: Matcher) -> Block | None:
    _, table = _split(text)
    block = read_features_by_samples(table, omics, match)
    if block is None:
        return None
    if not block.features:
        raise CohortlockError(
            f"{text.path.name} holds no values. Name the series' supplementary file under `omics.files`."
        )
    [reading] = block.readings
    return replace(block, readings=(replace(reading, clean=False, left_out=(*reading.left_out, TABLE_END)),))


def _split(text: Text) -> tuple[str, Text]:
    """What stands before the expression table, and that table."""
    content = memoryview(text.utf8).cast("B")
    tail = max(0, len(content) - 2**20)
    begin = re.search(rb"!series_matrix_table_begin[^\r\n]*(\r\n?|\n)", content)
    end = re.search(b'"?' + TABLE_END.encode(), content[tail:])
    if not (begin and end):
        raise CohortlockError(f"{text.path.name} is not a whole GEO series matrix. It may be cut short.")
    head = text.utf8[: begin.end()].to_pybytes().decode()
    lines_above = len(re.findall(r"\r\n?|\n", head))
    return head, replace(text, utf8=text.utf8[begin.end() : tail + end.start()], first_line=lines_above)
