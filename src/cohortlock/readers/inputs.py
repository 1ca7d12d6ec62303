"""Where a study's files are, and those files once they are there and held to their pins."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.data.simulate import Simulation, simulate_once
from cohortlock.errors import CohortlockError, listed
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.download import sha256_of
from cohortlock.readers.external import ExternalCohort, open_external
from cohortlock.readers.paths import all_there
from cohortlock.readers.pins import broken_pins, download_absent
from cohortlock.readers.remarks import check_respellings, reading_remarks
from cohortlock.readers.samples import read_covariate, visits_of
from cohortlock.readers.source import Source, open_source
from cohortlock.readers.study import Covariate, Study
from cohortlock.readers.validity import check_cohort


@dataclass(frozen=True)
class Location:
    study: Study
    folder: Path
    simulation: Simulation | None  # that makes the files
    ignore_pins: bool
    features: tuple[str, ...] | None = None  # see `Inputs.features`; None: those that the declared cohorts share

    def as_locked(self, locked: Study, features: tuple[str, ...]) -> "Location":
        """To be read as a lock read it, with its features."""
        location = replace(self, features=features) if features or self.study.external else self
        return replace(location, study=self.study.read_as(locked))


@dataclass(frozen=True, eq=False)
class Inputs:
    location: Location
    source: Source
    hashes: dict[str, str]  # each file's SHA-256
    unpinned: bool  # some differ from the study's pins
    externals: dict[str, ExternalCohort]  # those whose files are there
    notes: tuple[str, ...]  # on which features are used

    @property
    def study(self) -> Study:
        return self.location.study

    @property
    def name(self) -> str:
        """Of the experiment and the output folder."""
        return f"{self.study.name}-unpinned" if self.unpinned else self.study.name

    @property
    def features(self) -> tuple[str, ...]:
        """Those that development is held to. None at all means every one."""
        return tuple(self.source.features or ())

    def external(self, name: str | None) -> ExternalCohort:
        """Without a name, the only one."""
        study = self.study
        declared = study.external_names
        if not declared:
            raise CohortlockError(f"The study {study.name!r} has no external cohort, by `cohorts` or `external`.")
        if name is None and len(declared) == 1:
            name = declared[0]
        if name not in declared:
            raise CohortlockError(f"Say which external cohort with cohort=. The study has {listed(declared, 20)}.")
        if name not in self.externals:
            open_source(study.of_external(name), self.location.folder)  # to say which file is absent
            raise CohortlockError(f"Cannot find {study.external[name].id_map!r} in {self.location.folder}.")
        return self.externals[name]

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
        notes += [Caveat("note", note) for note in self.notes]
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
    externals = {}
    notes = []
    measured = source.cohort("development").data.features if study.external else []
    for name, cohort in study.external.items():
        if all_there(cohort.files, folder):
            externals[name] = open_external(study, name, folder, measured)
        elif location.features is None:
            notes.append(f"The files of the cohort {name!r} are not there, so its features were not considered.")
    features = _shared(measured, externals) if location.features is None else location.features
    if features:
        source = replace(source, features=dict(zip(features, features, strict=True)))
    if features and measured:
        notes.append(
            f"Development uses {len(features):,} of its {len(measured):,} features: those that the external cohorts "
            "declared at the time also have, by name alone."
        )
    if study.cohorts:
        externals[study.cohorts.external] = ExternalCohort(study.cohorts.external, source, study.omics.scale)
    paths = {
        file: path
        for each in (source, *(own.source for own in externals.values()))
        for file, path in each.paths.items()
    }
    paths |= {str(study.external[name].id_map): own.id_map for name, own in externals.items() if own.id_map}
    hashes = {file: sha256_of(path) for file, path in paths.items()}
    return Inputs(location, source, hashes, bool(problem), externals, tuple(notes))


def _shared(measured: list[str], externals: dict[str, ExternalCohort]) -> tuple[str, ...]:
    shared = set(measured).intersection(*(cohort.features for cohort in externals.values()))
    if measured and not shared:
        raise CohortlockError(f"No feature is in development and in all of {listed(externals)}. Leave one cohort out.")
    return tuple(sorted(shared)) if len(shared) < len(measured) else ()
