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
from cohortlock.data.samples import baseline_of, labels_of, read_covariate, visits_of
from cohortlock.data.study import Omics, Role, Study
from cohortlock.data.table import find_column, plain
from cohortlock.errors import CohortlockError, listed

MAX_SAMPLES = 5_000


@dataclass(frozen=True)
class Cohort:
    """Samples in order of id and features in order of name, so that no file's order matters."""

    rows: pd.DataFrame  # these samples' rows of the sample table, as text
    labels: np.ndarray  # 1 for the positive outcome
    clinical: dict[str, np.ndarray]
    omics: Block
    flow: list[tuple[str, int]] = field(default_factory=list)

    @property
    def ids(self) -> list[str]:
        return self.omics.samples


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
        return Cohort(rows, labels, self.covariates(rows, levels), self.measurements(rows.index, table.index), flow)

    def covariates(self, rows: pd.DataFrame, levels: Mapping[str, object] | None) -> dict[str, np.ndarray]:
        """The clinical columns: each a number or a category as a model's `levels` have it, if they are given."""
        wanted = self.study.clinical
        if levels is not None:
            wanted = tuple(replace(c, type="number" if levels[c.name] is None else "category") for c in wanted)
        return {covariate.name: read_covariate(rows, covariate, self.study) for covariate in wanted}

    def sample_table(self) -> pd.DataFrame:
        """Every file's rows, stacked and indexed by sample id."""
        frames: list[pd.DataFrame] = []
        spelling: dict[str, str] = {}
        for file in self.study.samples.files:
            path = self.paths[file]
            columns = self.read_samples(path.name, self.text(path), self.study)
            names = [name or f"(column {i + 1})" for i, (name, _) in enumerate(columns)]
            key = find_column([name for name, _ in columns], self.study.samples.id, path.name)
            cells = np.array([cells for _, cells in columns], object).T
            blank = [i for i, sample in enumerate(columns[key][1]) if not (sample or cells[i].any())]
            cells, names = np.delete(cells, blank, 0), [spelling.get(plain(name), name) for name in names]
            frame = pd.DataFrame(cells, cells[:, key], names, dtype=object, copy=False)
            if len(self.study.samples.files) > 1 and frame.columns.has_duplicates:
                raise CohortlockError(f"{path.name} repeats {listed(frame.columns[frame.columns.duplicated()])}.")
            spelling = {plain(name): name for name in names} | spelling
            frames.append(frame)
        return pd.concat(frames).fillna("") if len(frames) > 1 else frames[0]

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
