"""A cohort, and the one way to read it from a study's files."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cohortlock.data.ids import match_ids
from cohortlock.data.join import join_blocks
from cohortlock.data.layouts.block import Block, Matcher
from cohortlock.data.respelling import columns_called, rename_columns, respell_values
from cohortlock.data.samples import (
    baseline_of,
    column_of,
    first_visits,
    labels_of,
    outcome_recorded,
    read_covariate,
    visits_of,
)
from cohortlock.data.study import Omics, Role, Study
from cohortlock.data.table import find_column, plain
from cohortlock.errors import CohortlockError, listed

MAX_SAMPLES = 5_000


@dataclass(frozen=True)
class Unlabelled:
    """Samples in order of id and features in order of name, so that no file's order matters."""

    rows: pd.DataFrame  # these samples' rows of the sample table, as text
    clinical: dict[str, np.ndarray]
    omics: Block

    @property
    def ids(self) -> list[str]:
        return self.omics.samples


@dataclass(frozen=True)
class Cohort(Unlabelled):
    labels: np.ndarray  # 1 for the positive outcome
    flow: list[tuple[str, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Source:
    """A study's files, and the readers for their layouts."""

    study: Study
    paths: Mapping[str, Path]
    text: Callable[[Path], pa.Buffer]
    read_samples: Callable[[str, pa.Buffer, Study], list[tuple[str, list[str]]]]
    read_omics: Callable[[str, pa.Buffer, Omics, Matcher], Block | None]

    def cohort(self, role: Role, levels: Mapping[str, object] | None = None) -> Cohort:
        """Read one cohort. Nothing of any other sample is kept or checked."""
        flow: list[tuple[str, int]] = []
        table = self.sample_table()
        visits = visits_of(table, self.study, role, lambda *step: flow.append(step))
        rows = baseline_of(visits, self.study, lambda *step: flow.append(step))
        if rows.empty:
            raise CohortlockError(f"No {role} sample is left. " + "; ".join(f"{step}: {n}" for step, n in flow) + ".")
        labels = labels_of(rows, self.study)
        return Cohort(rows, self.covariates(rows, levels), self._omics_of(rows, table), labels, flow)

    def unlabelled(self, role: Role, levels: Mapping[str, object]) -> Unlabelled:
        """The subjects that `cohort` would give, or all of them while none has an outcome. No label is read."""
        table = self.sample_table()
        rows = first_visits(visits_of(table, self.study, role), self.study).sort_index()
        if rows.empty:
            raise CohortlockError(f"No {role} sample passes `samples.keep`. A value can be respelled under `values`.")
        recorded = outcome_recorded(rows, self.study)
        rows = rows[recorded] if recorded.any() else rows
        rows = rows.drop(columns=column_of(rows, self.study.outcome.column).name)
        return Unlabelled(rows, self.covariates(rows, levels), self._omics_of(rows, table))

    def _omics_of(self, rows: pd.DataFrame, table: pd.DataFrame) -> Block:
        """In a layout whose files have no place for `omics.batch`, it is a column of the sample table."""
        block, batch = self.measurements(rows.index, table.index), self.study.omics.batch
        if batch and block.batches is None and columns_called(rows, batch):
            batches = column_of(rows, batch).to_numpy(object)[:, None]
            return replace(block, batches=np.broadcast_to(batches, block.values.shape))
        return block

    def covariates(self, rows: pd.DataFrame, levels: Mapping[str, object] | None) -> dict[str, np.ndarray]:
        """The clinical columns: each a number or a category as a model's `levels` have it, if they are given."""
        wanted = self.study.clinical
        if levels is not None:
            wanted = tuple(replace(c, type="number" if levels[c.name] is None else "category") for c in wanted)
        return {covariate.name: read_covariate(rows, covariate, self.study) for covariate in wanted}

    def sample_table(self) -> pd.DataFrame:
        """Every file's rows as the study means them, indexed by sample id."""
        table = respell_values(self.written_table(self.study.columns), self.study)
        return table.set_axis(pd.Index(column_of(table, self.study.samples.id).tolist()))

    def written_table(self, columns: dict[str, str]) -> pd.DataFrame:
        """Every file's rows, stacked, with these columns renamed."""
        frames: list[pd.DataFrame] = []
        spelling: dict[str, str] = {}
        for file in self.study.samples.files:
            path = self.paths[file]
            read = self.read_samples(path.name, self.text(path), self.study)
            names = [name or f"(column {i + 1})" for i, (name, _) in enumerate(read)]
            cells = np.array([cells for _, cells in read], object).T
            frame = rename_columns(pd.DataFrame(cells[(cells != "").any(1)], columns=names, dtype=object), columns)
            if columns == self.study.columns:
                find_column(frame.columns, self.study.samples.id, path.name)
            names = [spelling.get(plain(name), name) for name in frame.columns]
            frame = frame.set_axis(names, axis=1)
            if len(self.study.samples.files) > 1 and frame.columns.has_duplicates:
                raise CohortlockError(f"{path.name} repeats {listed(frame.columns[frame.columns.duplicated()])}.")
            spelling = {plain(name): name for name in names} | spelling
            frames.append(frame)
        return pd.concat(frames, ignore_index=True).fillna("") if len(frames) > 1 else frames[0]

    def measurements(self, samples: Iterable[str], others: Collection[str], required: bool = True) -> Block:
        """These samples' values from every omics file. `others` are ids that must not be mistaken for them."""
        ids, matched = list(samples), {}
        blocks: list[Block] = []
        seen: list[str] = []
        if len(ids) > MAX_SAMPLES:
            raise CohortlockError(f"{len(ids):,} samples are over the limit of {MAX_SAMPLES:,}.")

        def match(names: Sequence[str]) -> dict[str, str]:
            seen.extend(names)
            matched.update(found := match_ids(names, ids, list(others)))
            return found

        for path in (self.paths[file] for file in self.study.omics.files):
            blocks += filter(None, [self.read_omics(path.name, self.text(path), self.study.omics, match)])
        found = set(matched.values())
        if (absent := [sample for sample in ids if sample not in found]) and (required or not found):
            raise CohortlockError(
                f"{listed(self.study.omics.files)}: no values for the samples {listed(absent)}. Names there that "
                f"match no sample: {listed(name for name in dict.fromkeys(seen) if name not in others) or 'none'}. "
                "Check `samples.id` and `omics.layout`, and whether R or a spreadsheet rewrote the names."
            )
        block = join_blocks(blocks, [sample for sample in ids if sample in found], matched, self.study.omics)
        renamed = sorted(f"{name} as {sample}" for name, sample in matched.items() if name != sample)
        note = f"{len(renamed)} sample names were matched one-to-one by their letters: {listed(renamed, 3)}."
        return replace(block, notes=block.notes + (note,) * bool(renamed))
