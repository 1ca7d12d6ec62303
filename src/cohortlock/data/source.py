"""Where a study's files are, and which readers they need."""

from pathlib import Path

from cohortlock.data.cohort import Source
from cohortlock.data.containers import CONTAINERS, read_any
from cohortlock.data.layouts.features_by_samples import read_features_by_samples
from cohortlock.data.layouts.long import read_long
from cohortlock.data.layouts.sample_table import read_sample_table
from cohortlock.data.layouts.samples_by_features import read_samples_by_features
from cohortlock.data.layouts.series_matrix import read_series_matrix
from cohortlock.data.layouts.series_values import read_series_values
from cohortlock.data.study import Study
from cohortlock.data.text import read_text
from cohortlock.errors import CohortlockError, listed

OMICS_READERS = {
    "features_by_samples": read_features_by_samples,
    "samples_by_features": read_samples_by_features,
    "long": read_long,
    "geo_series_matrix": read_series_values,
}


def open_source(study: Study, folder: Path) -> Source:
    paths = {file: folder / Path(file).expanduser() for file in study.files}
    if absent := [file for file, path in paths.items() if not path.is_file()]:
        raise CohortlockError(f"Cannot find {listed(absent)} in {folder}. Say where the files are with data_dir=.")
    text = read_any if any(path.suffix.lower() in CONTAINERS for path in paths.values()) else read_text
    read_samples = read_sample_table if study.samples.layout == "table" else read_series_matrix
    return Source(study, paths, text, read_samples, OMICS_READERS[study.omics.layout])
