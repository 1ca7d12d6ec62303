"""An account of what reading a cohort left out, respelled or will impute."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.core.data import is_missing
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Unlabelled
from cohortlock.readers.ids import look_measured
from cohortlock.readers.layouts.block import Texts
from cohortlock.readers.names import plain
from cohortlock.readers.repeated_rows import borrowed_columns
from cohortlock.readers.respelling import columns_called, covariate_column, respelled_columns
from cohortlock.readers.samples import column_of, covariate_unit, in_neither_cohort, rows_in
from cohortlock.readers.source import Source
from cohortlock.readers.study import MISSING, Role, Study

TYPO_SIMILARITY = 0.8
KEYS_IN_USE = {
    "features_by_samples": ("feature", "value"),
    "per_sample": ("feature", "value"),
    "geo_series_matrix": ("feature",),
    "samples_by_features": ("sample", "features"),
    "long": ("sample", "feature", "value", "panel"),
}


def tally(cells: pd.Series | Texts, most: int = 6) -> str:
    """Each text with its count, the most frequent first: `'f' (12), 'm' (9)`."""
    counts = pd.Series(np.asarray(cells, object), dtype=object).value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")
    shown = [f"{repr(text) if text else 'blank'} ({count})" for text, count in counts.head(most).items()]
    rest = f" and {len(counts) - most} more" if len(counts) > most else ""
    return ", ".join(shown) + rest


def check_respellings(source: Source) -> None:
    """Refuse a key of `columns` or `values` that names no column."""
    study = source.study
    if not (study.columns or study.values):
        return
    renamed = source.written
    used = {name for name in study.columns for sheet in source.sheets if columns_called(sheet.cells, name)}
    unknown = [f"columns.{name}" for name in study.columns if name not in used]
    unknown += [f"values.{name}" for name in study.values if not respelled_columns(renamed, study, name)]
    if unknown:
        raise CohortlockError(f"{listed(unknown)} names no column of the sample table: {listed(renamed.columns, 30)}.")


def reading_remarks(source: Source, cohort: Unlabelled, role: Role) -> list[Caveat]:
    study = source.study
    remarks = [*_respelled(source, cohort, role), *_imputed(study, cohort, role), *_odd_categories(cohort)]
    remarks += [*_merged(source, cohort), *_unmeasured(cohort, role), *_units(study, cohort), *_odd_ids(study, cohort)]
    if role == "development":
        table = source.table
        if not study.clinical:
            remarks.append(Caveat("note", "The study has no covariates, so A is a constant and C is only B."))
        remarks += [*_outside_the_cohorts(table, study), *_nearly_kept(table, study), *_idle_keys(study, cohort)]
    return remarks


def _outside_the_cohorts(table: pd.DataFrame, study: Study) -> Iterator[Caveat]:
    if not study.cohorts:
        return
    strays = table[in_neither_cohort(table, study)]
    for column, values in study.samples.keep.items():
        strays = strays[rows_in(strays, column, values)]
    if strays.empty:
        return
    split = study.cohorts
    cells = column_of(strays, split.column)
    mistyped = any(_mistyped(cell, (split.development, split.external)) for cell in set(cells))
    yield Caveat(
        "warning" if mistyped else "note",
        f"{len(strays)} samples are in neither cohort and were left out: {split.column!r} is {tally(cells)}, for "
        f"{listed(strays.index, 3)}. If that is a slip, correct it or respell it under `values`.",
    )


def _nearly_kept(table: pd.DataFrame, study: Study) -> Iterator[Caveat]:
    """A blank outcome is counted with the unknown outcomes instead."""
    for column, values in study.samples.keep.items():
        if plain(column) == plain(study.outcome.column):
            continue
        left_out = column_of(table, column)[~rows_in(table, column, values)]
        slips = left_out[left_out.isin([cell for cell in set(left_out) if _mistyped(cell, values)])]
        if len(slips):
            yield Caveat(
                "warning",
                f"`samples.keep` left out {len(slips)} samples whose {column!r} is {tally(slips)}, not "
                f"{listed(values)}. If that is a slip, correct it or respell it under `values`.",
            )


def _mistyped(cell: str, wanted: tuple[str, ...]) -> bool:
    """Blank, or close to a wanted text. Other digits, as in `Week 2` and `Week 12`, are taken to be meant."""
    text = plain(cell)
    same_digits = [plain(each) for each in wanted if re.findall(r"\d+", each) == re.findall(r"\d+", text)]
    return text in MISSING or bool(difflib.get_close_matches(text, same_digits, cutoff=TYPO_SIMILARITY))


def _respelled(source: Source, cohort: Unlabelled, role: Role) -> Iterator[Caveat]:
    """The outcome's cells are not counted, since the check must not tell how many have each label."""
    study = source.study
    if not study.values:
        return
    written = source.written[source.table.index.isin(cohort.ids)]
    for name, meanings in study.values.items():
        for column in respelled_columns(written, study, name):
            for spelling, meaning in meanings.items():
                change = f"{spelling!r} in {column!r} was read as {repr(meaning) if meaning else 'missing'}"
                count = rows_in(written, column, (spelling,)).sum()
                if plain(column) == plain(study.outcome.column):
                    yield Caveat("note", f"{change}.")
                elif count:
                    yield Caveat("note", f"{change} for {count} {role} subjects.")


def _merged(source: Source, cohort: Unlabelled) -> Iterator[Caveat]:
    if source.written is source.stacked:
        return
    study = source.study
    ids = column_of(source.stacked, study.samples.id_column)
    rows = int(ids.isin(cohort.ids).sum())
    if rows > len(cohort.ids):
        yield Caveat("note", f"The sample table has {rows} rows for these {len(cohort.ids)} samples. They were joined.")
    borrowed = source.stacked.columns[borrowed_columns(source.stacked, source.keep_as_written)]
    if covariates := [each.name for each in study.clinical if covariate_column(source.stacked, each) in borrowed]:
        yield Caveat(
            "warning",
            f"{listed(covariates)} is blank in every row that `samples.keep` picks, and was taken from each sample's "
            "other rows. Check that it was known at baseline.",
        )


def _unmeasured(cohort: Unlabelled, role: Role) -> Iterator[Caveat]:
    for why, samples in cohort.left_out.items():
        yield Caveat("warning", f"{len(samples)} {role} samples were left out, since they {why}: {listed(samples)}.")


def _units(study: Study, cohort: Unlabelled) -> Iterator[Caveat]:
    for covariate in study.clinical:
        cells = cohort.rows[covariate_column(cohort.rows, covariate)]
        numeric = cohort.data.covariates[covariate.name].dtype != object
        if numeric and (unit := covariate_unit(cells, replace(covariate, type="number"), study)):
            yield Caveat("note", f"{covariate.name!r} was read as a number, in the unit {unit!r}.")


def _odd_ids(study: Study, cohort: Unlabelled) -> Iterator[Caveat]:
    if look_measured(cohort.ids):
        text = f"The ids in {study.samples.id!r} look like measurements: {listed(cohort.ids, 3)}."
        yield Caveat("warning", f"{text} If they are, add a column of ids.")


def _imputed(study: Study, cohort: Unlabelled, role: Role) -> Iterator[Caveat]:
    for covariate in study.clinical:
        missing = is_missing(cohort.data.covariates[covariate.name])
        if missing.any():
            cells = cohort.rows[covariate_column(cohort.rows, covariate)][missing]
            yield Caveat(
                "note",
                f"{covariate.name!r} is missing for {missing.sum()} of {len(missing)} {role} subjects, written as "
                f"{tally(cells)}. The training median or most frequent category stands in.",
            )
    gaps = np.isnan(cohort.omics.values)
    if gaps.any():
        yield Caveat(
            "note",
            f"{gaps.sum():,} omics values of the {role} cohort ({gaps.mean():.1%}) are missing. Where the model "
            "needs one, the training median stands in.",
        )


def _odd_categories(cohort: Unlabelled) -> Iterator[Caveat]:
    """Categories that may be someone's way to write a missing value. Beside a plus, a minus is a result."""
    for name, values in cohort.data.covariates.items():
        if values.dtype != object:
            continue
        levels = sorted(set(values) - {""})
        pattern = r"\[.*\]|-?9{2,}" if any("+" in level for level in levels) else r"\[.*\]|-?9{2,}|\W+"
        odd = [level for level in levels if level in MISSING or re.fullmatch(pattern, level)]
        if odd:
            yield Caveat(
                "warning",
                f"{name!r} has {listed(odd)} as a category of its own. If that means missing, say so under `values`.",
            )


def _idle_keys(study: Study, cohort: Unlabelled) -> Iterator[Caveat]:
    omics = study.omics
    for key in ("sample", "feature", "value", "panel", "features"):
        if getattr(omics, key) and key not in KEYS_IN_USE[omics.layout]:
            yield Caveat("note", f"`omics.{key}` has no effect in the layout {omics.layout}.")
    if omics.batch and cohort.omics.batches is None:
        yield Caveat("warning", f"`omics.batch` has no effect: the sample table has no column {omics.batch!r}.")
