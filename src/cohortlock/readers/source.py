"""A study's files, and the one way to read a cohort from them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cohortlock.core.clinical import Levels
from cohortlock.core.data import Covariates, Measurements
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Cohort, Unlabelled
from cohortlock.readers.containers import read_any
from cohortlock.readers.feature_names import with_features
from cohortlock.readers.ids import match_ids
from cohortlock.readers.join import join_blocks
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.layouts.features_by_samples import read_features_by_samples
from cohortlock.readers.layouts.long import read_long
from cohortlock.readers.layouts.sample_table import Sheet, read_sample_table
from cohortlock.readers.layouts.samples_by_features import read_samples_by_features
from cohortlock.readers.layouts.series_matrix import read_series_matrix, read_series_values
from cohortlock.readers.names import find_column, plain
from cohortlock.readers.respelling import columns_called, rename_columns, respell_values
from cohortlock.readers.samples import (
    baseline_of,
    column_of,
    first_visits,
    labels_of,
    outcome_recorded,
    read_covariate,
    visits_of,
)
from cohortlock.readers.study import Role, Study

MAX_SAMPLES = 5_000
SAMPLE_READERS = {"table": read_sample_table, "geo_series_matrix": read_series_matrix}
OMICS_READERS = {
    "features_by_samples": read_features_by_samples,
    "samples_by_features": read_samples_by_features,
    "long": read_long,
    "geo_series_matrix": read_series_values,
}


@dataclass(frozen=True, eq=False)
class Source:
    study: Study
    paths: dict[str, Path]  # of each file, as the study names it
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
        read = self.samples(rows, levels, self.table.index)
        return Cohort(read.data, rows, read.omics, labels_of(rows, self.study), flow)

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

    def samples(self, rows: pd.DataFrame, levels: Levels | None, others: Collection[str]) -> Unlabelled:
        covariates = self.covariates(rows, levels)
        block = self.measurements(rows.index, others)
        batch = self.study.omics.batch
        if batch and block.batches is None and columns_called(rows, batch):  # these omics files have no place for it
            batches = column_of(rows, batch).to_numpy(object)[:, None]
            block = replace(block, batches=np.broadcast_to(batches, block.values.shape))
        return Unlabelled(Measurements(block.values, block.features, self.study.omics.scale, covariates), rows, block)

    def covariates(self, rows: pd.DataFrame, levels: Levels | None) -> Covariates:
        wanted = self.study.clinical
        if levels is not None:
            wanted = tuple(replace(c, type="number" if levels[c.name] is None else "category") for c in wanted)
        return {covariate.name: read_covariate(rows, covariate, self.study) for covariate in wanted}

    @cached_property
    def sheets(self) -> list[Sheet]:
        """Each file of the sample table, as it is written."""
        read = SAMPLE_READERS[self.study.samples.layout]
        return [read(read_any(self.paths[file]), self.study) for file in self.study.samples.files]

    @cached_property
    def written(self) -> pd.DataFrame:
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
    def table(self) -> pd.DataFrame:
        """The same rows with the cells that the study means, indexed by sample id."""
        table = respell_values(self.written, self.study)
        return table.set_axis(pd.Index(column_of(table, self.study.samples.id_column).tolist()))

    def measurements(self, samples: Iterable[str], others: Collection[str], required: bool = True) -> Block:
        """These samples' values from every omics file. `others` are ids that must not be mistaken for them."""
        ids = list(samples)
        if len(ids) > MAX_SAMPLES:
            raise CohortlockError(f"{len(ids):,} samples are over the limit of {MAX_SAMPLES:,}.")
        matched: dict[str, str] = {}
        names_seen: list[str] = []

        def match(names: Sequence[str]) -> dict[str, str]:
            names_seen.extend(names)
            own = match_ids(names, ids, list(others))
            matched.update(own)
            return own

        omics = self.study.omics
        read = OMICS_READERS[omics.layout]
        blocks = [block for file in omics.files if (block := read(read_any(self.paths[file]), omics, match))]
        present = set(matched.values())
        absent = [sample for sample in ids if sample not in present]
        if absent and (required or not present):
            unmatched = listed(name for name in dict.fromkeys(names_seen) if name not in others)
            raise CohortlockError(
                f"{listed(omics.files)}: no values for the samples {listed(absent)}. Names there that match no "
                f"sample: {unmatched or 'none'}. Check `samples.id` and `omics.layout`, and whether R or a spreadsheet "
                "rewrote the names."
            )
        block = join_blocks(blocks, [sample for sample in ids if sample in present], matched, omics)
        if self.features is not None:
            block = with_features(block, self.features)
        renamed = {name: sample for name, sample in sorted(matched.items()) if name != sample}
        if not renamed:
            return block
        examples = listed((f"{name} as {sample}" for name, sample in renamed.items()), 3)
        note = f"{len(renamed)} sample names were matched one-to-one by their letters: {examples}."
        return replace(block, notes=(*block.notes, note), renamed=renamed)


def open_source(study: Study, folder: Path) -> Source:
    paths = {file: folder / Path(file).expanduser() for file in study.files}
    if absent := [file for file, path in paths.items() if not path.is_file()]:
        raise CohortlockError(f"Cannot find {listed(absent)} in {folder}. Say where the files are with data_dir=.")
    return Source(study, paths)
