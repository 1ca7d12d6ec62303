"""Some samples' values from a study's omics files, whatever their layout."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.containers import OWN_LAYOUT, read_any
from cohortlock.readers.ids import match_decorated, match_ids
from cohortlock.readers.join import join_blocks
from cohortlock.readers.layouts.block import Block
from cohortlock.readers.layouts.features_by_samples import read_features_by_samples
from cohortlock.readers.layouts.long import read_long
from cohortlock.readers.layouts.per_sample import is_one_samples_file, read_per_sample
from cohortlock.readers.layouts.samples_by_features import read_samples_by_features
from cohortlock.readers.layouts.series_matrix import read_series_values
from cohortlock.readers.scales import zeros_as_missing
from cohortlock.readers.study import Omics

MAX_SAMPLES = 5_000
READERS = {
    "features_by_samples": read_features_by_samples,
    "samples_by_features": read_samples_by_features,
    "long": read_long,
    "geo_series_matrix": read_series_values,
}


@dataclass
class Matching:
    """What the files call the samples. `others` are ids that must not be mistaken for them."""

    ids: list[str]
    others: list[str]
    decorated: bool = False  # whether a name may have more in it than an id
    matched: dict[str, str] = field(default_factory=dict)
    seen: dict[str, None] = field(default_factory=dict)

    def __call__(self, names: Sequence[str], preferred: Sequence[str]) -> dict[str, str]:
        self.seen |= dict.fromkeys(names)
        own = match_ids(names, self.ids, self.others)
        if self.decorated and not own and not match_ids(names, self.others):
            own = match_decorated(names, self.ids, self.others, preferred)
        self.matched |= own
        return own

    def strangers(self) -> list[str]:
        known = {*self.others, *self.matched}
        return [name for name in self.seen if name not in known]


def read_measurements(omics: Omics, paths: Sequence[Path], ids: list[str], others: Collection[str]) -> Block:
    """Of those samples that the files have."""
    if len(ids) > MAX_SAMPLES:
        raise CohortlockError(f"{len(ids):,} samples are over the limit of {MAX_SAMPLES:,}.")
    blocks, matching = _first_reading(omics, paths, ids, list(others))
    matched = matching.matched
    present = {matched[name] for block in blocks for name in block.samples}
    excluded = {matched[name] for block in blocks for name in block.excluded} - present
    if not present:
        raise no_values(omics, ids, matching.strangers()) if not excluded else _all_excluded(omics)
    blocks = [replace(block, values=zeros_as_missing(block.values, omics.scale)) for block in blocks if block.samples]
    block = join_blocks(blocks, [sample for sample in ids if sample in present], matched, omics)
    del blocks
    pa.default_memory_pool().release_unused()  # Arrow would keep the file and its parsed cells for the next one
    renamed = {name: sample for name, sample in sorted(matched.items()) if name != sample}
    examples = listed((f"{name} as {sample}" for name, sample in renamed.items()), 3)
    notes = [f"{len(renamed)} sample names were matched one-to-one by their letters: {examples}."] * bool(renamed)
    return replace(
        block,
        notes=tuple(dict.fromkeys([*block.notes, *notes])),
        renamed=renamed,
        excluded=tuple(sorted(excluded)),
        strangers=tuple(matching.strangers()),
    )


def _first_reading(
    omics: Omics, paths: Sequence[Path], ids: list[str], others: list[str]
) -> tuple[list[Block], Matching]:
    """The plainest that finds a sample. Among several files, one that has only others' ids must not seem decorated."""
    matching = Matching(ids, others, decorated=len(paths) == 1)
    blocks = _blocks(omics, paths, matching)
    if blocks or match_ids(list(matching.seen), others):
        return blocks, matching
    if omics.layout == "features_by_samples" and is_one_samples_file(paths[0], omics.sheet):
        return _first_reading(replace(omics, layout="per_sample"), paths, ids, others)
    if not matching.decorated:
        matching = Matching(ids, others, decorated=True)
        blocks = _blocks(omics, paths, matching)
    return blocks, matching


def _blocks(omics: Omics, paths: Sequence[Path], matching: Matching) -> list[Block]:
    if omics.layout == "per_sample":
        return read_per_sample(paths, omics, matching)
    blocks = []
    for path in paths:
        read = READERS[OWN_LAYOUT.get(path.suffix.lower(), omics.layout)]
        blocks.append(read(read_any(path, omics.sheet, "omics"), omics, matching))
    return [block for block in blocks if block]


def no_values(omics: Omics, absent: Sequence[str], strangers: Sequence[str], way_on: str = "") -> CohortlockError:
    return CohortlockError(
        f"{listed(omics.files)}: no values for the samples {listed(absent)}. Names there that match no sample: "
        f"{listed(strangers) or 'none'}. Check `samples.id` and `omics.layout`, and whether R or a spreadsheet "
        f"rewrote the names.{way_on}"
    )


def _all_excluded(omics: Omics) -> CohortlockError:
    return CohortlockError(f"{listed(omics.files)}: every sample is marked there as a control or as failed.")


def plainly_unmeasured(absent: Sequence[str], block: Block) -> bool:
    """Whether these samples are few, and no name that matched nothing could be a slip for one."""
    slips = any(difflib.get_close_matches(sample, block.strangers, 1, 0.5) for sample in absent)
    return len(absent) < len(block.samples) and not slips
