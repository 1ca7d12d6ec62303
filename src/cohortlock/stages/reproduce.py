"""`reproduce`: recompute a run from what it logged, and compare the bytes."""

import dataclasses
import io
from typing import Any

import pandas as pd

from cohortlock.caveats import Caveat
from cohortlock.config import Config
from cohortlock.data.identity import cohort_digest
from cohortlock.errors import CohortlockError, listed
from cohortlock.model.clinical import levels_of
from cohortlock.report.result import Design, Record
from cohortlock.report.standalone import develop_and_fit, final_evaluation
from cohortlock.report.submission import submission_files
from cohortlock.schema import validated
from cohortlock.stages.runs import development_files, logged_design
from cohortlock.stages.session import Session, open_store
from cohortlock.tracking.provenance import code_name, provenance
from cohortlock.tracking.workspace import Workspace
from cohortlock.validation.cross_validation import cross_predict, out_of_fold


def main(config: Config) -> None:
    if not config.options.run_id:
        raise CohortlockError("Say which run: cohortlock reproduce run_id=ID")
    workspace = Workspace.find(config.options.workdir)
    store = open_store(workspace)
    run = store.find(config.options.run_id, "develop", "lock", "final")
    run_id, logged = run.info.run_id, store.document(run.info.run_id, "config.json")
    session = dataclasses.replace(Session.from_logged(config, workspace, logged), ignore_pins=True)
    (recipe, protocol), cohort, study = logged_design(logged), session.cohort, session.study
    differences = ["The development data differ."] * (session.digest != logged["data"])
    if run.data.tags["stage"] == "final":
        look, external = (
            store.document(run_id, "final.json"),
            session.source.cohort("external", levels_of(cohort.clinical)),
        )
        if cohort_digest(external) != look["external_data"]:  # scoring other samples would be a new look
            differences.append("The external data differ, so they were not scored.")
            files = {}
        else:
            design = Design(recipe, protocol.folds, logged["pooling"])
            internal, fitted = develop_and_fit(study, design, cohort)
            record, scored = validated(Record, look["record"], "The record"), final_evaluation(study, fitted, external)
            caveats = tuple(validated(Caveat, caveat, "A caveat") for caveat in look["caveats"])
            files = submission_files(session.source, design, record, caveats, internal, scored)
            files = {f"submission/{name}": text for name, text in files.items()}
    else:
        dealt = protocol.deal(cohort.labels)
        [probability] = cross_predict([recipe], session.data, cohort.labels, dealt)
        rows = out_of_fold(recipe, session.data, cohort.labels, dealt, logged["pooling"])
        files = development_files(session, probability, rows, dealt)
    reworded = []
    for name, text in files.items():
        before = store.text(run_id, name)
        print(f"{'identical' if text == before else 'DIFFERS  '}  {name}")
        if text != before and name.endswith(".csv"):
            differences.append(_difference(name, before, text))
        elif text != before:
            reworded.append(_difference(name, before, text))
    changes = _changes(logged, session)
    if differences:
        raise CohortlockError("\n  ".join([f"Run {run_id} is not reproduced.", *differences, *reworded, *changes]))
    for change in changes:
        print(f"Without effect on the predictions: {change}")
    if reworded:
        print(*reworded, sep="\n")
        print(f"Run {run_id} is reproduced: the predictions are the same, and only wording or code has changed since.")
    else:
        print(f"Run {run_id} is reproduced byte for byte.")


def _difference(name: str, before: str, after: str) -> str:
    if name.endswith("predictions.csv"):
        old, new = (
            pd.read_csv(io.StringIO(text), dtype=str, na_filter=False, index_col=[0, 1, 2]) for text in (before, after)
        )
        change = (new["predicted_probability"].astype(float) - old["predicted_probability"].astype(float)).abs()
        gone = f" {change.isna().sum()} rows are new or gone." * bool(change.isna().any())
        return f"{name}: the largest change in a probability is {change.max():.8f}.{gone}"
    lines = zip([*before.splitlines(), None], [*after.splitlines(), None], strict=False)
    return f"{name} first differs on line {next((i for i, (old, new) in enumerate(lines, 1) if old != new), 1)}."


def _changes(logged: dict[str, Any], session: Session) -> list[str]:
    """What is not as it was: input files, code and libraries."""
    then, now = logged["provenance"], provenance()
    found = [
        f"The data file {file} has changed: SHA-256 {was[:16]}, now {session.hashes[file][:16]}."
        for file, was in logged["files"].items()
        if session.hashes.get(file, was) != was
    ]
    if modules := sorted({name for name, _ in then["modules"].items() ^ now["modules"].items()}):
        found.append(f"The code has changed in {listed(modules)}. The run used {code_name(then)}.")
    return found + [
        f"The library {name} was {version}, and is now {now['libraries'].get(name)}."
        for name, version in then["libraries"].items()
        if now["libraries"].get(name) != version
    ]
