"""Statements that pick one cohort's rows of the sample table, with their outcomes and covariates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortlock.publish.script.file_code import table_of
from cohortlock.publish.script.source_text import INDENT, enclosed, literal, statement
from cohortlock.publish.script.tables import number
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.layouts.sample_table import Sheet
from cohortlock.readers.names import plain
from cohortlock.readers.respelling import columns_called, covariate_column, rename_columns
from cohortlock.readers.samples import column_of, rows_in
from cohortlock.readers.source import Source
from cohortlock.readers.study import Covariate, Role

FEW_SPELLINGS = 5


class SampleCode:
    """From the sample table's files to `table`, `positive` and `covariates`, by the cells as they are written."""

    def __init__(self, source: Source, cohort: Cohort, role: Role) -> None:
        self.source = source
        self.cohort = cohort
        study = source.study
        self.filters: list[tuple[str, tuple[str, ...]]] = []
        self.filters += [(study.cohorts.column, (study.cohorts.name_of(role),))] if study.cohorts else []
        self.filters += study.samples.keep.items()
        self.filters.append((study.outcome.column, (study.outcome.positive, study.outcome.negative)))
        self.members = source.table.index.isin(cohort.ids)
        for column, values in self.filters:
            self.members &= rows_in(source.table, column, values)
        self.merged = source.written is not source.stacked
        self.sheets = source.sheets
        self.in_sheets = np.ones(len(source.table), bool)
        if not self.merged:
            sheet_of_row = np.repeat(np.arange(len(source.sheets)), [len(sheet.cells) for sheet in source.sheets])
            self.sheets = [source.sheets[position] for position in np.unique(sheet_of_row[self.members])]
            self.in_sheets = np.isin(sheet_of_row, sheet_of_row[self.members])

    def cohort_spellings(self) -> list[str]:
        """How the table writes this cohort's name, if it names cohorts."""
        if not self.source.study.cohorts:
            return []
        column, values = self.filters[0]
        return self._cells(column, self.in_sheets & rows_in(self.source.table, column, values))

    def statements(self, cohorts: list["SampleCode"]) -> Iterator[str]:
        """The spellings of categories are those of all the `cohorts`."""
        study = self.source.study
        yield from self._table()
        remaining = self.in_sheets.copy()
        for position, (column, values) in enumerate(self.filters):
            passing = remaining & rows_in(self.source.table, column, values)
            if study.cohorts and position == 0:
                yield f"table = table[table[{self._name(column)!r}].isin(cohort)]"
            elif (passing != remaining).any():
                yield statement(
                    f"table = table[table[{self._name(column)!r}].isin(", self._cells(column, passing), ")]"
                )
            remaining = passing
        yield f"table = table.set_index({self._name(study.samples.id_column)!r}, drop=False).sort_index()"
        written_ids = self._written(study.samples.id_column)[self.members]
        respelled = {
            old: new for old, new in zip(written_ids, self.source.table.index[self.members], strict=True) if old != new
        }
        if respelled:
            yield statement("table = table.rename(index=", respelled, ").sort_index()")
        if later_visits := sorted(self.source.table.index[remaining & ~self.members]):
            yield statement("table = table.drop(index=", later_visits, ")  # later visits, or without omics")
        outcome = study.outcome.column
        positive = self.members & rows_in(self.source.table, outcome, (study.outcome.positive,))
        yield statement(f"positive = table[{self._name(outcome)!r}].isin(", self._cells(outcome, positive), ")")
        items = [f"{covariate.name!r}: {self._covariate(covariate, cohorts)}" for covariate in study.clinical]
        yield enclosed("covariates = {", items, "}", len(INDENT))

    def _name(self, column: str) -> str:
        return str(column_of(self.source.written, column).name)

    def _written(self, column: str) -> pd.Series:
        return column_of(self.source.written, column)

    def _cells(self, column: str, rows: np.typing.NDArray[np.bool_]) -> list[str]:
        return sorted(set(self._written(column)[rows]))

    def _table(self) -> Iterator[str]:
        study = self.source.study
        needed = [self._name(column) for column in (study.samples.id_column, *(column for column, _ in self.filters))]
        needed += [covariate_column(self.source.written, covariate) for covariate in study.clinical]
        needed = list(dict.fromkeys(needed))
        if len(self.sheets) > 1:
            yield "parts = []"
        for sheet in self.sheets:
            yield from table_of(sheet.form, self.source, "table")
            for name in needed:
                yield from self._column_from(sheet, name)
            if len(self.sheets) > 1:
                yield statement("parts.append(table[", needed, "])")
        if len(self.sheets) > 1:
            yield "table = pd.concat(parts)"
        if self.merged:
            yield statement("table = table[", needed, "]")
            yield statement(f"table = one_row_each(table, {needed[0]!r}, keep=", self.source.keep_as_written, ")")

    def _column_from(self, sheet: Sheet, name: str) -> Iterator[str]:
        """Where this sheet calls it otherwise, or has it in two columns, or lacks it."""
        renamed = self.source.study.columns
        involved = {own for pair in renamed.items() for column in pair for own in columns_called(sheet.cells, column)}
        origins: list[str] = []
        for column in dict.fromkeys(sheet.cells.columns):
            if column not in involved and plain(column) == plain(name):
                origins = [column] if column == name or not origins else origins
            elif column in involved:
                marked = pd.DataFrame(
                    [["x" if own == column else "" for own in sheet.cells]], columns=sheet.cells.columns
                )
                ends_in = rename_columns(marked, renamed).iloc[0]
                origins += [column] if name in [self._meant(own) for own in ends_in.index[ends_in == "x"]] else []
        if origins == [name]:
            return
        origins.sort(key=lambda column: plain(column) != plain(name))
        yield f"table[{name!r}] = " + (f"table[{origins[0]!r}]" if origins else "''")
        for other in origins[1:]:
            yield f"table[{name!r}] = table[{name!r}].where(table[{name!r}] != '', table[{other!r}])"

    def _meant(self, column: str) -> str:
        """The stacked table's name for one sheet's column."""
        same = [name for name in self.source.written.columns if plain(name) == plain(column)]
        return column if column in same else str(same[0])

    def meanings(self, covariate: Covariate) -> dict[str, float | str]:
        """What each of its cells was read as."""
        name = covariate_column(self.source.written, covariate)
        cells = self._written(name)[self.members].set_axis(self.source.table.index[self.members]).loc[self.cohort.ids]
        return dict(zip(cells, self.cohort.data.covariates[covariate.name].tolist(), strict=True))

    def _covariate(self, covariate: Covariate, cohorts: list["SampleCode"]) -> str:
        name = covariate_column(self.source.written, covariate)
        meanings = dict(sorted(self.meanings(covariate).items()))
        start = f"table[{name!r}]"
        taken = len(start + repr(covariate.name)) + 9
        if self.cohort.data.covariates[covariate.name].dtype == object:
            spellings = {cell: meant for cohort in cohorts for cell, meant in cohort.meanings(covariate).items()}
            return f"{start}.map({literal(dict(sorted((spellings | meanings).items())), 2 * len(INDENT), taken)})"
        for decimal in ".,":
            misread = {cell: str(value) for cell, value in meanings.items() if not _reads_as(cell, decimal, value)}
            if len(misread) <= FEW_SPELLINGS:
                break
        if misread:
            respelled = {cell: text.replace(".", decimal) for cell, text in misread.items()}
            start += f".replace({literal(respelled, 2 * len(INDENT), taken + 40)})"
        return f"{start}.map(number, decimal={decimal!r})"


def _reads_as(cell: str, decimal: str, value: float | str) -> bool:
    try:
        return bool(np.array_equal(number(cell, decimal), value, equal_nan=True))
    except ValueError:
        return False
