"""Gathering a stage's results, and publishing them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from cohortlock.caveats import gravest_first
from cohortlock.data.cohort import Cohort
from cohortlock.data.samples import read_covariate
from cohortlock.data.study import Covariate
from cohortlock.explain.cohort_table import characteristics, follow_up
from cohortlock.explain.findings import Findings
from cohortlock.explain.ranking import rank_features
from cohortlock.report.files import write_report, write_summary
from cohortlock.report.predictions import Split
from cohortlock.report.results import Results, model_caveats
from cohortlock.stages.runs import record_of, scope
from cohortlock.stages.session import Session
from cohortlock.stages.terminal import next_command, print_results
from cohortlock.tracking.provenance import code_name, provenance
from cohortlock.validation.cross_validation import out_of_fold
from cohortlock.validation.development import Development


def log_findings(session: Session, run_id: str, found: Findings) -> None:
    session.store.log_files(run_id, {"findings.json": found.to_document()})


def latest_findings(session: Session, development: Development, stage: str) -> tuple[str, Findings] | None:
    """The latest audit or explanation of the chosen recipe, on these data and folds."""
    for run in session.store.search(stage=stage, **scope(session, development.protocol, development.chosen.recipe)):
        return run.info.run_id, Findings.from_document(session.store.document(run.info.run_id, "findings.json"))
    return None


def flow_table(role: str, steps: list[tuple[str, int]]) -> pd.DataFrame:
    return pd.DataFrame([(role, *step) for step in steps], columns=["counting", "step", "left"])


def cohort_table(session: Session, cohort: Cohort) -> pd.DataFrame:
    study = session.study
    described = {name: read_covariate(cohort.rows, Covariate(name), study) for name in study.samples.describe}
    return characteristics(cohort.clinical | described, cohort.labels)


def gather(session: Session, development: Development, *, described: bool = True) -> Findings:
    """All that is known of the development cohort and the chosen recipe."""
    found = Findings({"notes": list(development.left_out), "runs": {"develop": development.chosen.run_id}})
    for stage in ("audit", "explain"):
        if latest := latest_findings(session, development, stage):
            found.facts["runs"][stage] = latest[0]
            found.facts |= latest[1].facts
            found.tables |= latest[1].tables
    if described:
        features = rank_features(development.chosen.recipe, session.data, development.labels)[1]
        flows = [flow_table("development samples", session.cohort.flow), flow_table("features", features)]
        found.tables |= {"flow": pd.concat(flows), "cohort": cohort_table(session, session.cohort)}
        found.tables["follow_up"] = follow_up(session.cohort, session.visits, session.study)
    return found


@contextmanager
def publishing(session: Session, run_id: str, target: Path, *, whole: bool = True) -> Iterator[Path]:
    """A scratch folder whose files, once all are written, go to the run and then to `target`."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        session.store.client.log_artifacts(run_id, scratch)
        session.workspace.publish(Path(scratch), target, whole=whole)


def build_report(session: Session, results: Results, folder: Path, more: dict[str, Any]) -> None:
    code = provenance()
    facts = {f"Run: {stage}": run_id for stage, run_id in results.found.facts["runs"].items()} | more
    facts |= {"Development data": session.digest} | {
        Path(file).name: f"SHA-256 {h}" for file, h in session.hashes.items()
    }
    facts |= {"Code": code_name(code), "Source": code["source"]}
    facts |= {"Libraries": ", ".join(f"{name} {version}" for name, version in code["libraries"].items())}
    write_report(results, facts, folder)


def development_folder(session: Session) -> Path:
    """Once there is a submission, its report stays beside it and later development goes one folder down."""
    return session.outputs / "development" if (session.outputs / "submission").exists() else session.outputs


def publish_summary(session: Session, development: Development) -> None:
    run_id, found = development.chosen.run_id, gather(session, development, described=False)
    with publishing(session, run_id, development_folder(session), whole=False) as folder:
        write_summary(_results(session, development, run_id, found), folder)


def _results(session: Session, development: Development, run_id: str, found: Findings) -> Results:
    caveats = gravest_first([*model_caveats(development), *session.caveats])
    record = record_of(session, development)
    return Results(session.study, development, record, internal_split(session, development), run_id, found, caveats)


def internal_split(session: Session, development: Development) -> Split:
    """The chosen recipe's rows of predictions.csv."""
    labels = development.labels
    rows = out_of_fold(development.chosen.recipe, session.data, labels, development.dealt, development.pooling)
    return Split(session.study.splits[0], session.cohort.ids, labels, rows)


def finish_development(session: Session, development: Development, run_id: str, then: str | None = None) -> None:
    """Publish and show the results so far. `then` is the command to suggest."""
    found, target = gather(session, development), development_folder(session)
    results = _results(session, development, run_id, found)
    with publishing(session, run_id, target) as folder:
        build_report(session, results, folder, {"This report's run": run_id})
    print_results(results, target)
    print(f"Browse:  {next_command(session, 'ui')}")
    if then:
        print(f"Next:    {next_command(session, then)}")
