"""Gathering a result, and publishing it to its run and the output folder."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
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
from cohortlock.publish.prose import Design
from cohortlock.publish.report import files_and_code, write_report, write_summary
from cohortlock.publish.results import Internal, Results
from cohortlock.seal.lock import Lock, internal_predictions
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
    record = development_record(development, tried, data.identity.unpinned)
    rows = internal_predictions(study, data.cohort, development, pooling)
    internal = Internal(development, Design(recipe, development.protocol.folds, pooling), rows)
    return Results(
        study,
        internal.synopsis(study, record, scrutiny.audit),
        record,
        gravest_first([*development.caveats, *data.caveats]),
        run_id,
        internal,
        scrutiny.audit,
        scrutiny.explanation,
        describe(data.inputs, data.cohort, recipe),
    )


def locked_results(project: Project, lock: Lock, scrutiny: Scrutiny) -> Results:
    """All that is known of a lock before any look."""
    results = development_results(project, lock.development, scrutiny, lock.run_id, lock.pooling)
    narrowed = bool(project.data.inputs.features)
    return replace(
        results, record=replace(results.record, other_locks=project.logbook.other_locks(lock), narrowed=narrowed)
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
        return deliver(project.outputs, Path(scratch), run_id, look, whole=whole)


def provenance_lines(project: Project, runs: dict[str, str], more: dict[str, str]) -> dict[str, str]:
    """For the end of the report. `runs` are by stage."""
    identity = project.data.identity
    return {
        **{f"Run: {stage}": run_id for stage, run_id in runs.items()},
        **more,
        "Development data": identity.digest,
        **files_and_code(identity.files),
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
