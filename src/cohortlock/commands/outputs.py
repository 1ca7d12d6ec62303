"""Gathering a result, and publishing it to its run and the output folder."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cohortlock.audits.audit import Audit
from cohortlock.caveats import Caveat, gravest_first
from cohortlock.commands.destination import deliver
from cohortlock.commands.project import Project
from cohortlock.commands.terminal import next_command, print_results
from cohortlock.core.development import Development
from cohortlock.core.recipe import Recipe
from cohortlock.core.selection.fixed import Fixed
from cohortlock.core.stacks import Stacker
from cohortlock.core.thresholds import thresholds_of
from cohortlock.explain.cohort_table import describe
from cohortlock.explain.explanation import Explanation
from cohortlock.explain.sites import leave_one_site_out
from cohortlock.publish.prose import Design
from cohortlock.publish.report import files_and_code, write_report, write_summary
from cohortlock.publish.results import Internal, Results
from cohortlock.seal.comparators import develop_comparators
from cohortlock.seal.lock import Lock, internal_predictions
from cohortlock.seal.look import Look
from cohortlock.seal.record import Record, development_record
from cohortlock.seal.rules import recipes_tried
from cohortlock.tracking.logbook import load_audit, load_explanation

FIGURES_OF = {"audit": ("permutation", "stability"), "explain": ("attributions", "examples", "dependence")}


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
    project: Project, development: Development, scrutiny: Scrutiny, run_id: str, lock: Lock | None = None
) -> Results:
    """With a lock, its own comparators and thresholds count, whatever the study says today."""
    data = project.data
    study = data.inputs.study
    recipe = development.chosen.recipe
    tried = project.logbook.recipes_tried() | recipes_tried(project.ledger.entries(), data.identity.digest)
    record = development_record(development, tried, data.identity.unpinned)
    pooling = lock.pooling if lock else "balanced_folds"
    scores = [comparator.score for comparator in lock.comparators] if lock else data.scores
    comparators = develop_comparators(scores, study, data.cohort, development.dealt)
    rows = internal_predictions(study, data.cohort, development, pooling)
    rows = replace(rows, by_view=rows.by_view | comparators.rows)
    sites = None
    if development.sites:
        sites = leave_one_site_out(recipe, Stacker(data.cohort.data), data.site_names, development.labels)
    internal = Internal(development, Design(recipe, development.folds, pooling), rows, comparators, sites)
    thresholds = lock.thresholds if lock else thresholds_of(development.protocol.threshold, rows)
    caveats = [*development.caveats, *data.caveats, *comparators.caveats(rows.labels), *_on_panels(recipe, record)]
    return Results(
        study,
        internal.synopsis(study, record, scrutiny.audit, thresholds, len(data.cohort.data.features)),
        record,
        gravest_first(caveats),
        run_id,
        lock.fitted if lock else None,
        internal,
        scrutiny.audit,
        scrutiny.explanation,
        describe(data.inputs, data.cohort, recipe),
    )


def _on_panels(recipe: Recipe, record: Record) -> list[Caveat]:
    if not any(isinstance(selection, Fixed) for selection, _ in recipe.parts):
        return []
    text = "The panel was named by the analyst. If these subjects helped to pick it, every internal figure flatters it."
    if record.recipes_tried == 1:
        return [Caveat("note", text)]
    return [Caveat("warning", f"{text} Other recipes have been tried on them.")]


def locked_results(project: Project, lock: Lock, scrutiny: Scrutiny) -> Results:
    """All that is known of a lock before any look."""
    results = development_results(project, lock.development, scrutiny, lock.run_id, lock)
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
    runs: Mapping[str, str] | None = None,
) -> Path:
    """What `write` puts in a folder goes, once it is all there, to the run and then to the folder that is returned.

    Those of the `runs`, by stage, that have no figure yet get their own.
    """
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        client = project.logbook.store.client
        client.log_artifacts(run_id, scratch)
        for stage, own in (runs or {}).items():
            figures = [path for name in FIGURES_OF[stage] for path in Path(scratch).glob(f"figures/{name}.png")]
            for path in figures if not client.list_artifacts(own, "figures") else ():
                client.log_artifact(own, str(path), "figures")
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


def publish_development(
    project: Project, development: Development, scrutiny: Scrutiny, run_id: str, lock: Lock | None = None
) -> None:
    """And show the results so far."""
    results = development_results(project, development, scrutiny, run_id, lock)
    runs = {"develop": development.chosen.run_id} | scrutiny.runs
    lines = provenance_lines(project, runs, {"This report's run": run_id})
    target = publish(project, run_id, lambda folder: write_report(results, lines, folder), runs=scrutiny.runs)
    project.logbook.retell()
    print_results(results, target)
    print(f"Browse:  {next_command(project.request, 'ui')}")
