"""Gathering every look of a study from its runs."""

import io
import tempfile
from pathlib import Path

import pandas as pd
from mlflow.entities import Run

from cohortlock.commands.destination import deliver_within
from cohortlock.commands.project import Project
from cohortlock.core.metrics.discrimination import auroc
from cohortlock.core.registry import recipe_label
from cohortlock.core.verdict import compare, verdict
from cohortlock.core.views import A, C
from cohortlock.publish.overview import CohortResult, Overview, write_overview
from cohortlock.publish.predictions import spreadsheet_text
from cohortlock.publish.prose import marks, qualification
from cohortlock.readers.study import Study
from cohortlock.seal.lock import Lock
from cohortlock.tracking.logbook import load_lock_identity, load_look, run_config
from cohortlock.tracking.store import Store


def publish_overview(project: Project, lock: Lock, run_id: str) -> None:
    store = project.logbook.store
    study = project.data.inputs.study
    latest = {}
    for run in reversed(project.logbook.own(store.search(stage="final"))):
        logged = run_config(store, run.info.run_id).study
        if logged.outcome == study.outcome:
            result = _result(store, run, logged, lock)
            look = result.cohort if study.simulated else run.data.tags.get("reproduces", run.info.run_id)
            latest[look] = result
    scored = {result.cohort for result in latest.values()}
    waiting = [name for name in study.external_names if name not in scored]
    overview = Overview(study.title or study.name, recipe_label(lock.recipe), list(latest.values()), waiting)
    with tempfile.TemporaryDirectory() as scratch:
        write_overview(overview, Path(scratch))
        store.client.log_artifacts(run_id, scratch, "summary")
        target = deliver_within(project.outputs, Path(scratch), "summary", run_id)
    if gain := overview.pooled:
        print(f"Pooled C minus A = {gain.value:.3f} (95%: {gain.low:.3f} to {gain.high:.3f}).")
    if overview.warning:
        print(f"warning: {overview.warning}")
    print(f"Summary: {target / 'report.html'}")


def _result(store: Store, run: Run, study: Study, lock: Lock) -> CohortResult:
    """`study` is as the run logged it."""
    run_id = run.info.run_id
    look = load_look(store, run_id)
    rows = pd.read_csv(io.StringIO(store.text(run_id, "submission/predictions.csv")), dtype=str, na_filter=False)
    rows = rows[rows["split"] == spreadsheet_text(study.splits[1])]
    by_view = {view: rows[rows["model"] == spreadsheet_text(name)] for view, name in study.view_names.items()}
    scores = {view: own["predicted_probability"].to_numpy(float) for view, own in by_view.items()}
    labels = by_view[C]["observed_label"].to_numpy(int)
    comparison = compare(labels, scores[C], scores[A])
    identity = load_lock_identity(store, run.data.tags["lock_run"])
    apart = ""
    if look.record.post_hoc:
        apart = "it is post hoc"
    elif not identity.same_as(lock.identity):
        apart = f"it used another lock, {run.data.tags['lock_run']}"
    return CohortResult(
        study.cohort_called(look.record.cohort),
        run_id,
        labels,
        {view.letter: float(auroc(labels, own)) for view, own in scores.items()},
        comparison.gain,
        verdict(comparison) + qualification(look.caveats),
        marks(study, look.record),
        look.caveats,
        apart,
    )
