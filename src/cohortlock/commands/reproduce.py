"""`reproduce`: recompute a run from what it logged, and compare."""

import io
from dataclasses import replace
from itertools import zip_longest

import pandas as pd

from cohortlock.commands.project import DevelopmentData, logged_location, open_store, read_development
from cohortlock.commands.request import Request
from cohortlock.core.development import Development, cross_validate
from cohortlock.core.fitted import fit, predict_by_name
from cohortlock.core.sites import for_sites
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import Predictions
from cohortlock.errors import CohortlockError, listed
from cohortlock.provenance import provenance
from cohortlock.publish.prose import Design
from cohortlock.publish.submission import Submission
from cohortlock.readers.identity import cohort_digest
from cohortlock.seal.lock import internal_predictions
from cohortlock.tracking.documents import LoggedLook, RunConfig, development_files
from cohortlock.tracking.logbook import load_look, run_config
from cohortlock.tracking.workspace import Workspace


def main(request: Request) -> None:
    if not request.options.run_id:
        raise CohortlockError("Say which run: cohortlock reproduce run_id=ID")
    workspace = Workspace.find(request.options.workdir)
    store = open_store(workspace)
    run = store.find(request.options.run_id, "develop", "lock", "final")
    run_id = run.info.run_id
    logged = run_config(store, run_id)
    data = read_development(request, replace(logged_location(request, workspace, logged), ignore_pins=True))
    data = replace(data, inputs=replace(data.inputs, unpinned=logged.data.unpinned))
    files = _recomputed(logged, data, load_look(store, run_id) if run.data.tags["stage"] == "final" else None)
    differences = []
    if data.identity.digest != logged.data.digest:
        differences.append("The development data differ.")
    if not files:
        differences.append("The external data differ, so they were not scored.")
    reworded = []
    for name, text in files.items():
        before = store.text(run_id, name)
        print(f"{'identical' if text == before else 'DIFFERS  '}  {name}")
        if text != before and name.endswith(".csv"):
            differences.append(_difference(name, before, text))
        elif text != before:
            reworded.append(_difference(name, before, text))
    changes = _changes(logged, data.identity.files)
    if differences:
        raise CohortlockError("\n  ".join([f"Run {run_id} is not reproduced.", *differences, *reworded, *changes]))
    for change in changes:
        print(f"Without effect on the predictions: {change}")
    if reworded:
        print(*reworded, sep="\n")
        print(f"Run {run_id} is reproduced: the predictions are the same, and only wording or code has changed since.")
    else:
        print(f"Run {run_id} is reproduced byte for byte.")


def _recomputed(logged: RunConfig, data: DevelopmentData, look: LoggedLook | None) -> dict[str, str]:
    """By their names in the run. None at all if the external data differ, since scoring them would be a new look."""
    study = data.inputs.study
    cohort = data.cohort
    folds = for_sites(logged.protocol, data.sites)
    candidate = cross_validate(Stacker(cohort.data), cohort.labels, folds, logged.recipe, "manual")
    development = Development((candidate,), cohort.labels, logged.protocol, sites=data.sites)
    internal = internal_predictions(study, cohort, development, logged.pooling)
    if look is None:
        return development_files(study, candidate.predictions, development.dealt, internal)
    fitted = fit(logged.recipe, cohort.data, cohort.labels)
    declared = data.inputs.external(study.cohort_called(look.record.cohort))
    external, _ = declared.labelled(fitted.levels)
    if cohort_digest(external.ids, external.data, external.labels) != look.external_data:
        return {}
    by_view = predict_by_name(fitted.model, fitted.features, external.data)
    submission = Submission(
        data.inputs,
        Design(logged.recipe, folds, logged.pooling),
        cohort,
        declared.source,
        external,
        internal,
        development.headline(candidate),
        Predictions(study.splits[1], external.ids, external.labels, by_view),
        look.record,
        look.caveats,
    )
    return {f"submission/{name}": text for name, text in submission.files().items()}


def _difference(name: str, before: str, after: str) -> str:
    if not name.endswith("predictions.csv"):
        pairs = enumerate(zip_longest(before.splitlines(), after.splitlines()), start=1)
        return f"{name} first differs on line {next((line for line, (old, new) in pairs if old != new), 1)}."

    def probabilities(text: str) -> pd.Series:
        rows = pd.read_csv(io.StringIO(text), dtype=str, na_filter=False, index_col=[0, 1, 2])
        return rows["predicted_probability"].astype(float)

    change = (probabilities(after) - probabilities(before)).abs()
    gone = f" {change.isna().sum()} rows are new or gone." if change.isna().any() else ""
    return f"{name}: the largest change in a probability is {change.max():.8f}.{gone}"


def _changes(logged: RunConfig, hashes: dict[str, str]) -> list[str]:
    """What is not as it was: input files, code and libraries."""
    then = logged.provenance
    now = provenance()
    changes = [
        f"The data file {file} has changed: SHA-256 {was[:16]}, now {hashes[file][:16]}."
        for file, was in logged.data.files.items()
        if hashes.get(file, was) != was
    ]
    if modules := sorted({name for name, _ in then.modules.items() ^ now.modules.items()}):
        changes.append(f"The code has changed in {listed(modules)}. The run used {then.name}.")
    return changes + [
        f"The library {name} was {version}, and is now {now.libraries.get(name, 'absent')}."
        for name, version in then.libraries.items()
        if now.libraries.get(name) != version
    ]
