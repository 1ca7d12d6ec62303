"""What every omics reader is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cohortlock.core.data import Floats, Ints
from cohortlock.readers.dialect import Dialect
from cohortlock.readers.study import Decimal, Layout
from cohortlock.readers.text import Text

# A file's sample names, and the words that should stand beside a decorated one -> the ids wanted among them.
Matcher = Callable[[Sequence[str], Sequence[str]], dict[str, str]]
Texts = NDArray[np.object_]


@dataclass(frozen=True)
class Form:
    """How a file was saved: all that it takes to read its cells again without detecting anything."""

    path: Path
    encoding: str
    sheet: str | None
    dialect: Dialect | None  # None for the annotation of a series matrix
    tidied: bool = False  # that annotation needed `tidied_series`


def form_of(text: Text, dialect: Dialect | None) -> Form:
    if dialect:
        above = text.first_line
        dialect = replace(dialect, header_line=above + dialect.header_line, body_line=above + dialect.body_line)
    return Form(text.path, text.encoding, text.sheet, dialect)


@dataclass(frozen=True)
class Reading:
    """Which cells of one omics file were used. Columns are given by position."""

    layout: Layout
    form: Form
    decimal: Decimal
    clean: bool  # every row has its cells, and every value is a plain number
    values: list[int]
    sample: int | None = None
    feature: int | None = None
    assay: int | None = None  # tells apart the features in `several_assays`
    several_assays: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # names that are not features
    dropped: tuple[tuple[int, tuple[str, ...]], ...] = ()  # a row with one of these cells in that column is left out
    names: tuple[str, ...] = ()  # of the features, if the header does not give them as they are
    owner: str | None = None  # the sample, if the whole file is one's
    repeats: Literal["same", "sum"] | None = None  # how a feature's several rows became one value


@dataclass(frozen=True)
class Block:
    """Measurements. In one file's, a sample or a feature may occur more than once."""

    samples: list[str]  # as the file names them
    features: list[str]
    values: Floats  # samples x features
    readings: tuple[Reading, ...] = ()
    times_listed: Ints | None = None  # rows behind each cell, where that is not always one
    batches: Texts | None = None  # samples x features
    panels: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    renamed: dict[str, str] = field(default_factory=dict)  # the files' names that are not the samples' ids
    excluded: tuple[str, ...] = ()  # samples that are marked as controls, or as failed
    strangers: tuple[str, ...] = ()  # names that match no sample
