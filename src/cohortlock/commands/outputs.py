"""Gathering a result, and publishing it to its run and the output folder."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cohortlock.audits.audit import Audit
from cohortlock.caveats import gravest_first
from cohortlock.commands.destination import deliver
from cohortlock.commands.project import Project
from cohortlock.commands.terminal import next_command, print_results
from cohortlock.core.development import Development
from cohortlock.core.pooling import Pooling
from cohortlock.explain.cohort_table import describe
from cohortlock.explain.explanation import Explanation
from cohortlock.provenance import provenance
from cohortlock.publish.prose import Design
from cohortlock.publish.report import write_report, write_summary
from cohortlock.publish.results import Results
from cohortlock.seal.lock import internal_predictions
from cohortlock.seal.look import Look
from cohortlock.seal.record import development_record
from cohortlock.seal.rules import recipes_tried
from cohortlock.tracking.logbook import load_audit, load_explanation


@dataclass(frozen=True, eq=False)
class Scrutiny:
    """The chosen recipe's audit and explanation, as far as it has them, and the run of each."""

    audit: Audit | None
    explanation: Explanation | None
    runs: dict[str, str]  # by stage


def logged_scrutiny(project: Project, development: Development) -> Scrutiny:
    logbook = project.logbook
    runs = {stage: run_id for stage in ("audit", "explain") if (run_id := logbook.latest_run(stage, development))}
    audit = load_audit(logbook.store, runs["audit"]) if "audit" in runs else None
    explanation = load_explanation(logbook.store, runs["explain"]) if "explain" in runs else None
    return Scrutiny(audit, explanation, runs)


def development_results(
    project: Project, development: Development, scrutiny: Scrutiny, run_id: str, pooling: Pooling = "balanced_folds"
) -> Results:
    data = project.data
    study = data.inputs.study
    recipe = development.chosen.recipe
    tried = project.logbook.recipes_tried() | recipes_tried(project.ledger.entries(), data.identity.digest)
    return Results(
        study,
        development,
        Design(recipe, development.protocol.folds, pooling),
        internal_predictions(study, data.cohort, development, pooling),
        development_record(development, tried, data.identity.unpinned),
        gravest_first([*development.caveats, *data.caveats]),
        run_id,
        scrutiny.audit,
        scrutiny.explanation,
        describe(data.inputs, data.cohort, recipe),
    )


def publish(
    project: Project,
    run_id: str,
    write: Callable[[Path], object],
    look: Look | None = None,
    *,
    whole: bool = True,
) -> Path:
    """What `write` puts in a folder goes, once it is all there, to the run and then to the folder that is returned."""
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        project.logbook.store.client.log_artifacts(run_id, scratch)
        return deliver(project, Path(scratch), run_id, look, whole=whole)


def provenance_lines(project: Project, runs: dict[str, str], more: dict[str, str]) -> dict[str, str]:
    """For the end of the report. `runs` are by stage."""
    code = provenance()
    identity = project.data.identity
    return {
        **{f"Run: {stage}": run_id for stage, run_id in runs.items()},
        **more,
        "Development data": identity.digest,
        **{Path(file).name: f"SHA-256 {sha256}" for file, sha256 in identity.files.items()},
        "Code": code.name,
        "Source": code.source,
        "Libraries": ", ".join(f"{name} {version}" for name, version in code.libraries.items()),
    }


def publish_summary(project: Project, development: Development) -> None:
    run_id = development.chosen.run_id
    results = development_results(project, development, logged_scrutiny(project, development), run_id)
    publish(project, run_id, lambda folder: write_summary(results, folder), whole=False)


def publish_development(project: Project, development: Development, scrutiny: Scrutiny, run_id: str) -> None:
    """And show the results so far."""
    results = development_results(project, development, scrutiny, run_id)
    runs = {"develop": development.chosen.run_id} | scrutiny.runs
    lines = provenance_lines(project, runs, {"This report's run": run_id})
    target = publish(project, run_id, lambda folder: write_report(results, lines, folder))
    print_results(results, target)
    print(f"Browse:  {next_command(project.request, 'ui')}")
