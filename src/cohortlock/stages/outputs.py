"""Gathering a stage's results, publishing them, and showing them on the terminal."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from cohortlock.data.cohort import Cohort
from cohortlock.data.samples import read_covariate
from cohortlock.data.study import Covariate
from cohortlock.explain.cohort_table import characteristics, follow_up
from cohortlock.explain.findings import Findings
from cohortlock.explain.ranking import rank_features
from cohortlock.model.recipe import VIEWS
from cohortlock.report.files import write_report, write_summary
from cohortlock.report.results import ROLES, Results, candidate_table
from cohortlock.stages.runs import record_of, scope
from cohortlock.stages.session import Session
from cohortlock.tracking.provenance import code_name, provenance
from cohortlock.validation.development import Development
from cohortlock.validation.workers import Workers

CARRIED = ("study", "data_dir", "pins", "workdir")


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
    found = Findings({"flags": session.flags, "notes": session.notes, "runs": {"develop": development.chosen.run_id}})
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
    write_report(results, facts, folder, Workers(session.config.options.n_jobs, threads=False))


def development_folder(session: Session) -> Path:
    """Once there is a submission, its report stays beside it and later development goes one folder down."""
    return session.outputs / "development" if (session.outputs / "submission").exists() else session.outputs


def publish_summary(session: Session, development: Development) -> None:
    run_id, found = development.chosen.run_id, gather(session, development, described=False)
    with publishing(session, run_id, development_folder(session), whole=False) as folder:
        write_summary(
            Results(session.study, development, record_of(session, development), session.cohort.ids, run_id, found),
            folder,
        )


def finish_development(session: Session, development: Development, run_id: str, then: str | None = None) -> None:
    """Publish and show the results so far. `then` is the command to suggest."""
    found, target = gather(session, development), development_folder(session)
    results = Results(session.study, development, record_of(session, development), session.cohort.ids, run_id, found)
    with publishing(session, run_id, target) as folder:
        build_report(session, results, folder, {"This report's run": run_id})
    print_results(results, target)
    print(f"Browse:  {next_command(session, 'ui')}")
    if then:
        print(f"Next:    {next_command(session, then)}")


def next_command(session: Session, command: str, *more: str) -> str:
    """The command with the settings that say which study and folder are meant, as the user launched this one."""
    keys = ("workdir",) if command in ("ui", "reproduce") else CARRIED
    carried = [word for word in session.config.words if word.lstrip("+").partition("=")[0].partition(".")[0] in keys]
    if command not in ("ui", "reproduce") and session.config.options.run_id and not session.config.typed("study"):
        more = more or (f"run_id={session.config.options.run_id}",)
    words = [*carried, *more]
    if "MLFLOW_RUN_ID" not in os.environ:
        return shlex.join(["cohortlock", command, *words])
    own = [word for word in words if word.startswith(("study=", "run_id="))]
    rest = shlex.join(word for word in words if word not in own)
    parameters = [part for word in own + [f"overrides={rest}"] * bool(rest) for part in ("-P", word)]
    return f"{os.environ.get('COHORTLOCK_LAUNCHER', 'mlflow run .')} {shlex.join(['-e', command, *parameters])}"


def print_candidates(session: Session, development: Development) -> None:
    table, protocol = candidate_table(development), development.protocol
    width = table["recipe"].str.len().max()
    print(f"\nMean fold AUROC over {protocol.n_splits} x {protocol.n_repeats} folds{session.marks}")
    print(f"  {'recipe':<{width}}      A      B      C  pooled C  run")
    for recipe, chosen, *areas, pooled, run_id in table.to_numpy():
        numbers = "  ".join(f"{area:.3f}" for area in areas)
        print(f"{'*' if chosen else ' '} {recipe:<{width}}  {numbers}  {pooled:8.3f}  {run_id[:8]}")
    if len(table) > 1:
        rule = (
            f"the first, unless another beats its C by {protocol.margin:g}" if protocol.margin else "fixed in advance"
        )
        estimate = "{estimate:.3f} ({low:.3f} to {high:.3f})".format(**development.corrected())
        print(f"* Chosen: {rule}. Its C, corrected for the choice (BBC-CV): {estimate}.")


def print_results(results: Results, folder: Path) -> None:
    summary = results.summary
    print("", *summary["warnings"], sep="\n")
    width = max(map(len, results.study.views)) + 2
    print(f"{'AUROC':<{width}}" + "".join(f"  {role + ' (95%)':<22}" for role in ROLES[: len(results.splits)]).rstrip())
    for letter, view in zip(VIEWS, results.study.views, strict=True):
        cells = (
            "  {:.3f} ({:.3f} to {:.3f})".format(metrics[view]["auroc"], *summary["intervals"][split][view]["auroc"])
            for split, metrics in summary["metrics"].items()
        )
        print(f"{letter + ' ' + view:<{width}}" + "".join(cells))
    if audit := summary.get("audit"):
        print(
            f"Permutation p = {audit['permutation_p']:.3f}; added-value p = {audit['added_value_p']:.3f} (development)."
        )
    if results.external:
        gap = summary["difference"][results.external.name]
        print("External C minus A = {:.3f} (DeLong 95%: {:.3f} to {:.3f}).".format(gap["difference"], *gap["delong"]))
    print(f"\n{summary['verdict']}\n\nRun ID:  {results.run_id}\nReport:  {folder / 'report.html'}")
    if results.external:
        print(f"Files:   {folder / 'submission'}")
