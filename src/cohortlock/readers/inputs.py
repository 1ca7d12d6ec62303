"""Where a study's files are, and those files once they are there and held to their pins."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.core.clinical import Levels
from cohortlock.data.simulate import Simulation, simulate_once
from cohortlock.errors import CohortlockError
from cohortlock.readers.cohort import Cohort, Unlabelled
from cohortlock.readers.download import sha256_of
from cohortlock.readers.pins import broken_pins, download_absent
from cohortlock.readers.remarks import check_respellings, reading_remarks
from cohortlock.readers.samples import read_covariate, rows_in, visits_of
from cohortlock.readers.source import Source, open_source
from cohortlock.readers.study import MISSING, Covariate, Study
from cohortlock.readers.validity import check_cohort, check_ids, check_measurements


@dataclass(frozen=True)
class Location:
    study: Study
    folder: Path
    simulation: Simulation | None  # that makes the files
    ignore_pins: bool

    def with_missing(self, spellings: tuple[str, ...]) -> "Location":
        """Reading as missing what a lock read as missing, unless the study has a list of its own."""
        if self.study.samples.missing != MISSING:
            return self
        return replace(self, study=replace(self.study, samples=replace(self.study.samples, missing=spellings)))


@dataclass(frozen=True, eq=False)
class ExternalCohort:
    """A cohort that the study declares, before anything of it is read but its ids."""

    name: str
    source: Source

    def ids(self) -> list[str]:
        study = self.source.study
        rows = self.source.table
        split = {study.cohorts.column: (self.name,)} if study.cohorts else {}
        for column, values in (study.samples.keep | split).items():
            rows = rows[rows_in(rows, column, values)]
        return sorted(rows.index)

    def unlabelled(self, levels: Levels) -> tuple[Unlabelled, list[Caveat]]:
        """With remarks on how it was read."""
        study = self.source.study
        cohort = self.source.unlabelled("external", levels)
        check_ids(cohort.ids, study)
        expected = study.expected.external
        if expected and sum(expected) != len(cohort.ids):
            raise CohortlockError(
                f"The external cohort has {len(cohort.ids)} subjects, but `expected.external` is {list(expected)}."
            )
        return cohort, check_measurements(cohort.omics, study.omics) + reading_remarks(self.source, cohort, "external")

    def labelled(self, levels: Levels) -> tuple[Cohort, list[Caveat]]:
        cohort = self.source.cohort("external", levels)
        return cohort, check_cohort(cohort, self.source.study, "external")


@dataclass(frozen=True, eq=False)
class Inputs:
    location: Location
    source: Source
    hashes: dict[str, str]  # each file's SHA-256
    unpinned: bool  # some differ from the study's pins

    @property
    def study(self) -> Study:
        return self.location.study

    @property
    def name(self) -> str:
        """Of the experiment and the output folder."""
        return f"{self.study.name}-unpinned" if self.unpinned else self.study.name

    @property
    def external(self) -> ExternalCohort | None:
        return ExternalCohort(self.study.cohorts.external, self.source) if self.study.cohorts else None

    def development(self) -> tuple[Cohort, list[Caveat]]:
        """With remarks on how it was read. A fault in any column that the study names stops it here."""
        study = self.study
        check_respellings(self.source)
        cohort = self.source.cohort("development")
        for name in study.samples.describe:
            read_covariate(cohort.rows, Covariate(name), study)
        if study.samples.time:
            read_covariate(cohort.rows, Covariate(study.samples.time, type="number"), study)
        notes = check_cohort(cohort, study, "development")
        return cohort, reading_remarks(self.source, cohort, "development") + notes

    def development_visits(self) -> pd.DataFrame:
        """Every visit of the development subjects, for description."""
        return visits_of(self.source.table, self.study, "development")[0]


def open_inputs(location: Location, *, download: bool) -> Inputs:
    """The files are simulated or downloaded first, if need be."""
    study = location.study
    folder = location.folder
    if location.simulation:
        simulate_once(location.simulation, folder)
    if download:
        download_absent(study.pins, folder, any_hash=location.ignore_pins)
    elif absent := [pin for pin in study.pins if not (folder / pin.file).exists()]:
        addresses = "".join(f"\n  {pin.url}" for pin in absent)
        raise CohortlockError(f"Use `cohortlock fetch`, or download{addresses}\nand put the files in {folder}")
    problem = broken_pins(study.pins, folder)
    if problem and not location.ignore_pins:
        way_on = "Delete it to download it again, or add pins=ignore to run with every output marked."
        raise CohortlockError(f"{problem}\n{way_on}")
    source = open_source(study, folder)
    return Inputs(location, source, {file: sha256_of(path) for file, path in source.paths.items()}, bool(problem))
