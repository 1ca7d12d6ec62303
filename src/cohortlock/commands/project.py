"""Opening what a request names: its study's files, its development cohort and its store."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.commands.configs import CONF
from cohortlock.commands.destination import Outputs
from cohortlock.commands.ledgers import ledger_of
from cohortlock.commands.request import CHOOSING, Request
from cohortlock.core.comparators import Score
from cohortlock.core.sites import Sites, numbered_sites
from cohortlock.data.simulate import Simulation
from cohortlock.errors import CohortlockError, listed
from cohortlock.explain.flags import flags
from cohortlock.explain.sites import development_caveats
from cohortlock.publish.tuned_on import tuning_caveats
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.comparators import declared_scores, with_gene_sets_read
from cohortlock.readers.identity import cohort_digest
from cohortlock.readers.inputs import Inputs, Location, open_inputs
from cohortlock.readers.paths import all_there
from cohortlock.readers.samples import development_sites
from cohortlock.readers.study import Study
from cohortlock.readers.study_file import build_study, overridden, read_study_file
from cohortlock.readers.validity import require_declared_scale
from cohortlock.schema import as_plain, digest, validated
from cohortlock.seal.ledger import Ledger
from cohortlock.seal.lock import DataIdentity
from cohortlock.tracking.launcher import user_path
from cohortlock.tracking.workspace import Workspace, folder_name

if TYPE_CHECKING:
    from cohortlock.tracking.documents import RunConfig
    from cohortlock.tracking.logbook import Logbook
    from cohortlock.tracking.store import Store

DEVELOPING = ("develop", "panel", "plan", *CHOOSING)  # a lock that exists can still be used, with a warning


@dataclass(frozen=True, eq=False)
class DevelopmentData:
    inputs: Inputs
    cohort: Cohort
    identity: DataIdentity
    caveats: tuple[Caveat, ...]  # on how it was read, and signs that it will flatter a model
    site_names: pd.Series
    scores: list[Score]  # the study's comparators

    @property
    def sites(self) -> Sites:
        return numbered_sites(self.site_names)


@dataclass(frozen=True, eq=False)
class Project:
    """What a command has open. Stages are given its parts, never the whole."""

    request: Request
    data: DevelopmentData
    logbook: "Logbook"
    workspace: Workspace

    @property
    def ledger(self) -> Ledger:
        return ledger_of(self.workspace, self.data.inputs.location.folder)

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.workspace, self.data.inputs, self.logbook)


def open_project(request: Request) -> Project:
    workspace = Workspace.find(request.options.workdir)
    return project_of(request, workspace, read_development(request, locate(request, workspace)))


def project_of(request: Request, workspace: Workspace, data: DevelopmentData) -> Project:
    """MLflow takes seconds to import and leaves files, so it waits until the settings are known to suit the data."""
    request = request_for(request, data)
    from cohortlock.tracking.logbook import Logbook

    primary = request.primary(data.cohort.data.scale)
    logbook = Logbook(open_store(workspace), data.inputs, data.identity, data.sites, primary, request.configs.own_files)
    return Project(request, data, logbook, workspace)


def request_for(request: Request, data: DevelopmentData) -> Request:
    """As it applies to these data. It is refused if it does not suit them."""
    if data.inputs.study.mixes_scales:
        request = request.across_scales()
    request.recipes(data.inputs.study.omics.scale)
    if request.command in DEVELOPING:
        require_declared_scale(data.cohort.omics, data.inputs.study.omics)
    if request.command in ("run", "develop", "panel"):
        request.protocol.require_enough(data.cohort.labels)
    return request


def open_store(workspace: Workspace) -> "Store":
    from cohortlock.tracking.old_runs import upgrade_runs
    from cohortlock.tracking.store import Store

    store = Store(workspace)
    upgrade_runs(store)
    return store


def inputs_of(request: Request, location: Location) -> Inputs:
    """Only `fetch` downloads into a folder that the user named."""
    return open_inputs(location, download=request.command == "fetch" or not request.options.data_dir)


def read_development(request: Request, location: Location) -> DevelopmentData:
    inputs = inputs_of(request, location)
    cohort, remarks = inputs.development()
    identity = DataIdentity(cohort_digest(cohort.ids, cohort.data, cohort.labels), inputs.hashes, inputs.unpinned)
    sites = development_sites(cohort.rows, inputs.study)
    scores, on_scores = declared_scores(inputs.study, cohort)
    caveats = flags(cohort, inputs.study) + development_caveats(sites, cohort.labels) + remarks + on_scores
    caveats += tuning_caveats(inputs.study, location.folder)
    return DevelopmentData(inputs, cohort, identity, gravest_first(caveats), sites, scores)


def locate(request: Request, workspace: Workspace) -> Location:
    """From `study=`; or, given only `run_id=`, from what that run logged."""
    options = request.options
    if options.run_id and not request.names_study:
        from cohortlock.tracking.logbook import run_config

        store = open_store(workspace)
        run = store.find(options.run_id, "develop", "audit", "explain", "lock", "final")
        return logged_location(request, workspace, run_config(store, run.info.run_id))
    path = study_path(options.study)
    keys = read_study_file(path, request.study_overrides)
    simulation = None
    if "simulation" in keys:
        simulation = validated(Simulation, keys.pop("simulation"), "Wrong simulation")
        keys["simulated"] = True
    study = with_gene_sets_read(build_study(keys, path.name), path.parent)
    folder = _own_folder(workspace, study, simulation) if simulation or path.parent == CONF / "study" else path.parent
    return Location(
        study, user_path(options.data_dir) if options.data_dir else folder, simulation, options.pins == "ignore"
    )


def logged_location(request: Request, workspace: Workspace, logged: "RunConfig") -> Location:
    """The files are sought where they were relative to the working folder, then where they were."""
    options = request.options
    study = build_study(overridden(as_plain(logged.study), request.study_overrides), "The logged study")
    study = with_gene_sets_read(study, user_path("."))
    places = [workspace.folder / logged.relative_folder, logged.folder]
    holding = [place for place in places if all_there(study.files, place)]
    otherwise = _own_folder(workspace, study, logged.simulation) if logged.simulation or study.pins else logged.folder
    folder = user_path(options.data_dir) if options.data_dir else [*holding, otherwise][0].resolve()
    return Location(study, folder, logged.simulation, logged.data.unpinned or options.pins == "ignore", logged.features)


def study_path(name: str) -> Path:
    named = {path.stem: path for path in sorted((CONF / "study").glob("*.yaml"))}
    if name not in named and not user_path(name).is_file():
        raise CohortlockError(f"study={name} is neither a file nor one of {listed(named)}.")
    return named.get(name) or user_path(name)


def _own_folder(workspace: Workspace, study: Study, simulation: Simulation | None) -> Path:
    """Where a named study's files are kept. Each simulation has its own."""
    suffix = f"-{digest(as_plain(simulation))[:6]}" if simulation else ""
    return workspace.folder / "data" / (folder_name(study.name) + suffix)
