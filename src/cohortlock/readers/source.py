"""A study's files, and the one way to read a cohort from them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cohortlock.core.clinical import Levels
from cohortlock.core.data import Covariates, Measurements
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Cohort, Remaining, Unlabelled
from cohortlock.readers.containers import read_any
from cohortlock.readers.feature_names import with_features
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.layouts.sample_table import Sheet, read_sample_table
from cohortlock.readers.layouts.series_matrix import read_series_matrix
from cohortlock.readers.measurements import no_values, plainly_unmeasured, read_measurements
from cohortlock.readers.names import find_column, plain
from cohortlock.readers.paths import files_named
from cohortlock.readers.repeated_rows import one_row_each
from cohortlock.readers.respelling import columns_called, rename_columns, respell_values
from cohortlock.readers.samples import (
    baseline_of,
    column_of,
    first_visits,
    labels_of,
    outcome_recorded,
    read_covariate,
    rows_in,
    visits_of,
)
from cohortlock.readers.study import Role, Study

SAMPLE_READERS = {"table": read_sample_table, "geo_series_matrix": read_series_matrix}


@dataclass(frozen=True, eq=False)
class Source:
    study: Study
    paths: dict[str, Path]  # of each file, as the study names it
    omics_paths: tuple[Path, ...]
    features: dict[str, str] | None = None  # those to keep, as written -> as meant; None keeps all
    absent_covariates_are_blank: bool = False  # so that the check reports them

    def among(self, paths: dict[str, Path]) -> "Source":
        """The same, knowing of more files."""
        return self if paths == self.paths else replace(self, paths=paths)

    def cohort(self, role: Role, levels: Levels | None = None) -> Cohort:
        """Nothing of any other sample is kept or checked. A model's `levels` settle each covariate's type."""
        visits, flow = visits_of(self.table, self.study, role)
        rows, later_steps = baseline_of(visits, self.study)
        flow += later_steps
        if rows.empty:
            steps = "; ".join(f"{step}: {left}" for step, left in flow)
            raise CohortlockError(f"No {role} sample is left. {steps}.")
        read = self.samples(rows, levels, self.table.index, role)
        if read.left_out:
            flow.append(Remaining("With omics", len(read.ids)))
        return Cohort(read.data, read.rows, read.omics, labels_of(read.rows, self.study), flow, left_out=read.left_out)

    def unlabelled(self, role: Role, levels: Levels) -> Unlabelled:
        """The subjects that `cohort` would give, or all of them while none has an outcome. No label is read."""
        visits, _ = visits_of(self.table, self.study, role)
        rows = first_visits(visits, self.study).sort_index()
        if rows.empty:
            raise CohortlockError(f"No {role} sample passes `samples.keep`. A value can be respelled under `values`.")
        recorded = outcome_recorded(rows, self.study)
        if recorded.any():
            rows = rows[recorded]
        outcome = column_of(rows, self.study.outcome.column).name
        return self.samples(rows.drop(columns=outcome), levels, self.table.index)

    def samples(
        self, rows: pd.DataFrame, levels: Levels | None, others: Collection[str], role: Role = "external"
    ) -> Unlabelled:
        """Those of these rows that have omics."""
        block = self.measurements(rows.index, others)
        absent = sorted(set(rows.index) - {*block.samples, *block.excluded})
        self._allow_absent(absent, block, role)
        left_out = {"have no omics": absent, "are marked as controls or as failed": list(block.excluded)}
        rows = rows.loc[block.samples]
        covariates = self.covariates(rows, levels)
        batch = self.study.omics.batch
        if batch and block.batches is None and columns_called(rows, batch):  # these omics files have no place for it
            batches = column_of(rows, batch).to_numpy(object)[:, None]
            block = replace(block, batches=np.broadcast_to(batches, block.values.shape))
        data = Measurements(block.values, block.features, self.study.omics.scale, covariates)
        return Unlabelled(data, rows, block, left_out={why: ids for why, ids in left_out.items() if ids})

    def _allow_absent(self, absent: list[str], block: Block, role: Role) -> None:
        """An external cohort is scored once, so its files must be whole unless the study says otherwise."""
        rule = self.study.samples.without_omics
        if not absent or rule == "leave_out":
            return
        if rule == "refuse" or role == "external" or not plainly_unmeasured(absent, block):
            way_on = " If they have no omics, set `samples.without_omics: leave_out`."
            raise no_values(self.study.omics, absent, block.strangers, way_on)

    def covariates(self, rows: pd.DataFrame, levels: Levels | None) -> Covariates:
        wanted = self.study.clinical
        if levels is not None:
            wanted = tuple(replace(c, type="number" if levels[c.name] is None else "category") for c in wanted)
        return {covariate.name: read_covariate(rows, covariate, self.study) for covariate in wanted}

    @cached_property
    def sheets(self) -> list[Sheet]:
        """Each file of the sample table, as it is written."""
        samples = self.study.samples
        read = SAMPLE_READERS[samples.layout]
        return [read(read_any(self.paths[file], samples.sheet, "samples"), self.study) for file in samples.files]

    @cached_property
    def stacked(self) -> pd.DataFrame:
        """Every file's rows, stacked under the columns that the study means, with the cells as they are written."""
        frames = []
        first_spelling: dict[str, str] = {}
        for sheet in self.sheets:
            frame = rename_columns(sheet.cells, self.study.columns)
            find_column(frame.columns, self.study.samples.id_column, sheet.path.name)
            frame = frame.set_axis([first_spelling.get(plain(name), name) for name in frame.columns], axis=1)
            if len(self.sheets) > 1 and frame.columns.has_duplicates:
                raise CohortlockError(f"{sheet.path.name} repeats {listed(frame.columns[frame.columns.duplicated()])}.")
            first_spelling = {plain(name): name for name in frame.columns} | first_spelling
            frames.append(frame)
        table = pd.concat(frames, ignore_index=True).fillna("") if len(frames) > 1 else frames[0]
        if self.absent_covariates_are_blank:
            named = [each.column or each.name for each in self.study.clinical if each.column or not each.match]
            table = table.assign(**{name: "" for name in named if not columns_called(table, name)})
        return table

    @cached_property
    def keep_as_written(self) -> dict[str, list[str]]:
        """`samples.keep`, in the stacked table's own spellings."""
        meant = respell_values(self.stacked, self.study)
        keep = self.study.samples.keep.items()
        passing = [column_of(self.stacked, column)[rows_in(meant, column, values)] for column, values in keep]
        return {str(cells.name): sorted(set(cells)) for cells in passing}

    @cached_property
    def written(self) -> pd.DataFrame:
        """The same, with one row for each id."""
        ids = column_of(self.stacked, self.study.samples.id_column)
        if self.study.omics.conventions or ids[ids != ""].is_unique:
            return self.stacked
        return one_row_each(self.stacked, str(ids.name), self.keep_as_written)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The same rows with the cells that the study means, indexed by sample id."""
        table = respell_values(self.written, self.study)
        return table.set_axis(pd.Index(column_of(table, self.study.samples.id_column).tolist()))

    def measurements(self, samples: Iterable[str], others: Collection[str]) -> Block:
        """Of those of these samples that have any. `others` are ids that must not be mistaken for them."""
        block = read_measurements(self.study.omics, self.omics_paths, list(samples), others)
        return block if self.features is None else with_features(block, self.features)


def open_source(study: Study, folder: Path) -> Source:
    found = {file: files_named(file, folder) for file in study.files}
    if absent := [file for file, paths in found.items() if not paths]:
        raise CohortlockError(f"Cannot find {listed(absent)} in {folder}. Say where the files are with data_dir=.")
    if patterns := [file for file in study.samples.files if file not in found[file]]:
        raise CohortlockError(f"Name each file of the sample table; {patterns[0]!r} is a pattern.")
    paths = {name: path for own in found.values() for name, path in own.items()}
    tables = [paths[file] for file in study.samples.files]
    omics = [
        path
        for file in study.omics.files
        for name, path in found[file].items()
        if name == file or path not in tables  # a pattern may fit the sample table too
    ]
    return Source(study, paths, tuple(omics))
