"""One command's study: its files found and checked, its development cohort read once."""

import copy
import dataclasses
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.config import CONF, Config
from cohortlock.data.checks import check_cohort
from cohortlock.data.cohort import Cohort, Source
from cohortlock.data.flags import flags
from cohortlock.data.identity import cohort_digest
from cohortlock.data.pins import broken_pins, download_absent, sha256_of
from cohortlock.data.remarks import check_respellings, reading_remarks
from cohortlock.data.samples import read_covariate, rows_in, visits_of
from cohortlock.data.simulate import Simulation, simulate_once
from cohortlock.data.source import open_source
from cohortlock.data.study import MISSING, Covariate, Study
from cohortlock.data.study_file import build_study, overridden, read_study_file
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.batch import Data
from cohortlock.report.standalone import unlabelled
from cohortlock.schema import digest, validated
from cohortlock.tracking.workspace import Workspace, folder_name, user_path
from cohortlock.validation.workers import Workers

if TYPE_CHECKING:
    from cohortlock.tracking.store import Store


def say(message: str) -> None:
    """Progress and notes. Results go to standard output."""
    print(message, file=sys.stderr, flush=True)


def open_store(workspace: Workspace) -> "Store":
    """MLflow takes seconds to import, so it waits until the inputs are known to be good."""
    from cohortlock.tracking.store import Store

    return Store(workspace)


def study_path(name: str) -> Path:
    named = {path.stem: path for path in sorted((CONF / "study").glob("*.yaml"))}
    if name not in named and not user_path(name).is_file():
        raise CohortlockError(f"study={name} is neither a file nor one of {listed(named)}.")
    return named.get(name) or user_path(name)


@dataclass(frozen=True, eq=False)
class Session:
    config: Config
    workspace: Workspace
    study: Study
    folder: Path
    simulation: Simulation | None
    ignore_pins: bool

    @classmethod
    def open(cls, config: Config) -> "Session":
        """From `study=`; or, given only `run_id=`, from what that run logged."""
        options, workspace = config.options, Workspace.find(config.options.workdir)
        if options.run_id and not config.names_study:
            store = open_store(workspace)
            run = store.find(options.run_id, "develop", "audit", "explain", "lock", "final")
            return cls.from_logged(config, workspace, store.document(run.info.run_id, "config.json"))
        path = study_path(options.study)
        keys = read_study_file(path, config.study_overrides)
        simulation = validated(Simulation, keys.pop("simulation"), "Wrong simulation") if "simulation" in keys else None
        study = build_study(keys | ({"simulated": True} if simulation else {}), path.name)
        folder = path.parent
        if simulation or path.parent == CONF / "study":
            folder = _own_folder(workspace, study, simulation)
        folder = user_path(options.data_dir) if options.data_dir else folder
        return cls(config, workspace, study, folder, simulation, options.pins == "ignore")

    @classmethod
    def from_logged(cls, config: Config, workspace: Workspace, logged: dict[str, Any]) -> "Session":
        """The files are sought where they were relative to the working folder, then where they were."""
        study = build_study(overridden(copy.deepcopy(logged["study"]), config.study_overrides), "The logged study")
        simulation = logged["simulation"] and validated(Simulation, logged["simulation"], "The logged simulation")
        places = [workspace.folder / logged["relative_folder"], Path(logged["folder"])]
        found = (place for place in places if all((place / file).exists() for file in study.files))
        folder = next(found, _own_folder(workspace, study, simulation) if simulation or study.pins else places[1])
        folder = user_path(config.options.data_dir) if config.options.data_dir else folder.resolve()
        return cls(config, workspace, study, folder, simulation, logged["unpinned"] or config.options.pins == "ignore")

    def logged(self) -> dict[str, Any]:
        """All that `from_logged` needs, and the hashes of what was read."""
        return {
            "study": dataclasses.asdict(self.study),
            "simulation": self.simulation and dataclasses.asdict(self.simulation),
            "folder": str(self.folder),
            "relative_folder": os.path.relpath(self.folder, self.workspace.folder),
            "unpinned": self.unpinned,
            "files": self.hashes,
            "data": self.digest,
        }

    @cached_property
    def _files(self) -> tuple[Source, bool]:
        """Made or fetched if need be, and whether they differ from the pins."""
        if self.simulation:
            simulate_once(self.simulation, self.folder)
        if not self.config.options.data_dir or self.config.command == "fetch":
            download_absent(self.study.pins, self.folder, any_hash=self.ignore_pins)
        elif absent := [pin for pin in self.study.pins if not (self.folder / pin.file).exists()]:
            addresses = "".join(f"\n  {pin.url}" for pin in absent)
            raise CohortlockError(f"Use `cohortlock fetch`, or download{addresses}\nand put the files in {self.folder}")
        if (problem := broken_pins(self.study.pins, self.folder)) and not self.ignore_pins:
            raise CohortlockError(
                f"{problem}\nDelete it to download it again, or add pins=ignore to run with every output marked."
            )
        return open_source(self.study, self.folder), bool(problem)

    @property
    def source(self) -> Source:
        return self._files[0]

    @property
    def unpinned(self) -> bool:
        return self._files[1]

    @cached_property
    def name(self) -> str:
        """Of the experiment and the output folder."""
        return self.study.name + "-unpinned" * self.unpinned

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {file: sha256_of(path) for file, path in self.source.paths.items()}

    @cached_property
    def _development(self) -> tuple[Cohort, list[str]]:
        check_respellings(self.source)
        cohort, samples = self.source.cohort("development"), self.study.samples
        described = [Covariate(name) for name in samples.describe]
        for column in described + ([Covariate(samples.time, type="number")] if samples.time else []):
            read_covariate(cohort.rows, column, self.study)  # so that a fault in it stops the run before any work
        return cohort, check_cohort(cohort, self.study, "development")

    @property
    def cohort(self) -> Cohort:
        return self._development[0]

    @cached_property
    def caveats(self) -> tuple[Caveat, ...]:
        """On the development cohort: how it was read, and signs that it will flatter a model."""
        notes = [Caveat("note", note) for note in self._development[1]]
        if not self.study.clinical:
            notes.append(Caveat("note", "The study has no covariates, so A is a constant and C is only B."))
        remarks = reading_remarks(self.source, self.cohort, "development")
        return gravest_first(flags(self.cohort, self.study) + remarks + notes)

    def with_missing(self, spellings: Sequence[str]) -> "Session":
        """Reading as missing what a lock read as missing, unless the study has a list of its own."""
        if self.study.samples.missing != MISSING or tuple(spellings) == MISSING:
            return self
        samples = dataclasses.replace(self.study.samples, missing=tuple(spellings))
        return dataclasses.replace(self, study=dataclasses.replace(self.study, samples=samples))

    @cached_property
    def data(self) -> Data:
        return unlabelled(self.cohort, self.study)

    @cached_property
    def digest(self) -> str:
        return cohort_digest(self.cohort)

    @cached_property
    def visits(self) -> pd.DataFrame:
        """Every visit of the development subjects, for description."""
        return visits_of(self.source.sample_table(), self.study, "development")

    @cached_property
    def external_ids(self) -> list[str]:
        """All that is known of the external cohort before `final`."""
        if not (split := self.study.cohorts):
            return []
        rows = self.source.sample_table()
        for column, values in {**self.study.samples.keep, split.column: (split.external,)}.items():
            rows = rows[rows_in(rows, column, values)]
        return sorted(rows.index)

    @cached_property
    def store(self) -> "Store":
        return open_store(self.workspace)

    @property
    def workers(self) -> Workers:
        return Workers(self.config.options.n_jobs, self.config.options.scheduler)

    @property
    def outputs(self) -> Path:
        return self.workspace.folder / "outputs" / folder_name(self.name)

    @property
    def marks(self) -> str:
        return " (SIMULATED)" * self.study.simulated + " (UNPINNED)" * self.unpinned

    def introduce(self) -> None:
        """Say what was read, and anything odd about it."""
        subjects, features = self.data.values.shape
        say(f"{self.study.name}{self.marks}: {subjects} development subjects, {features:,} features.")
        for caveat in self.caveats:
            say(str(caveat))


def _own_folder(workspace: Workspace, study: Study, simulation: Simulation | None) -> Path:
    """Where a named study's files are kept. Each simulation has its own."""
    suffix = f"-{digest(dataclasses.asdict(simulation))[:6]}" if simulation else ""
    return workspace.folder / "data" / (folder_name(study.name) + suffix)
