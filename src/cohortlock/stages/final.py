"""`final`: score the external cohort with a lock, once."""

import dataclasses
from contextlib import ExitStack

import numpy as np
import pandas as pd

from cohortlock.config import Config
from cohortlock.data.cohort import Cohort
from cohortlock.data.identity import cohort_digest
from cohortlock.errors import CohortlockError
from cohortlock.explain.cohort_table import characteristics
from cohortlock.explain.findings import Findings
from cohortlock.explain.shift import cohort_shift
from cohortlock.model.clinical import levels_of
from cohortlock.model.fitted import Fitted
from cohortlock.model.recipe import VIEWS
from cohortlock.report.result import Record, markdown_text
from cohortlock.report.results import Results
from cohortlock.report.standalone import final_evaluation, unlabelled
from cohortlock.report.submission import submission_files
from cohortlock.stages.lock import Lock, find_lock, refit
from cohortlock.stages.outputs import build_report, flow_table, gather, publishing
from cohortlock.stages.runs import internal_metrics, stage_run
from cohortlock.stages.seal import ledger_entry, ledger_of, permit, read_external
from cohortlock.stages.session import Session, say
from cohortlock.stages.terminal import next_command, print_results
from cohortlock.tracking.ledger import Entry, same_lock
from cohortlock.tracking.provenance import code_name


def main(config: Config) -> None:
    session = Session.open(config)
    if not session.study.cohorts:
        raise CohortlockError(f"The study {session.study.name!r} has no external cohort: it declares no `cohorts`.")
    lock = find_lock(session)
    if lock.identity["data"] != session.digest:
        raise CohortlockError(f"Refused. The development data have changed since the lock {lock.run_id} was made.")
    if not same_lock(lock.identity, refit(session, lock.development)[1]):
        raise CohortlockError(
            f"Refused. The code has changed, and gives other development predictions than the lock {lock.run_id}. "
            f"That lock was made with {code_name(lock.config['provenance'])}."
        )
    final(session, lock)


def final(session: Session, lock: Lock) -> None:
    store, development, study = session.store, lock.development, session.study
    # The same development data may now spell its covariates differently.
    fitted = dataclasses.replace(lock.fitted, levels=levels_of(session.cohort.clinical))
    (external, notes), found = read_external(session), gather(session, development)
    with ExitStack() as open_run:
        with session.workspace.exclusive("seal"):
            record, earlier = permit(session, lock, external)
            scored = final_evaluation(study, fitted, external)  # kept in memory until the ledger has the look
            tags = {"development_run": development.chosen.run_id, "lock_run": lock.run_id}
            tags |= {"post_hoc": str(record.post_hoc).lower()} | ({"reproduces": earlier["run_id"]} if earlier else {})
            run_id = open_run.enter_context(stage_run(session, "final", fitted.recipe, development.protocol, **tags))
            if record.sealed and not earlier:
                ledger_of(session).append(ledger_entry(session, lock, external, record, run_id))
        found.facts["notes"] = list(dict.fromkeys(found.facts["notes"] + notes))
        found.facts["runs"] |= {"lock": lock.run_id, "final": run_id}
        _describe_external(found, session, fitted, external)
        results = Results(study, development, record, session.cohort.ids, run_id, found, scored)
        target = session.outputs / "post_hoc" / run_id if record.post_hoc else session.outputs
        with publishing(session, run_id, target) as folder:
            (folder / "submission").mkdir()
            files = submission_files(session.source, fitted.recipe, development.protocol.folds, record, *results.splits)
            for name, text in files.items():
                (folder / "submission" / name).write_bytes(text.encode())
            build_report(session, results, folder, {"Ledger": _ledger_line(record, earlier)})
            store.log_files(
                run_id, {"final.json": {"record": dataclasses.asdict(record), "external_data": cohort_digest(external)}}
            )
            store.log_dataset(run_id, "external", cohort_digest(external), "evaluation", session.hashes)
            _log_results(session, results)
    for note in notes:
        say(f"note: {note}")
    print_results(results, target)
    print(f"Ledger:  {_ledger_line(record, earlier)}\nBrowse:  {next_command(session, 'ui')}")
    print(f"Next:    {next_command(session, 'reproduce', f'run_id={run_id}')}")


def _ledger_line(record: Record, earlier: Entry | None) -> str:
    if earlier:
        return f"a reproduction of the look in run {earlier['run_id']}, on {earlier['time'][:10]}"
    if not record.sealed:
        return "none; a simulated study has no seal"
    return f"{'a post hoc look' if record.post_hoc else 'the first look'}, recorded in ledger.yaml; commit that file"


def _describe_external(found: Findings, session: Session, fitted: Fitted, external: Cohort) -> None:
    shift, cohorts = cohort_shift(fitted, session.data, unlabelled(external, session.study)), (session.cohort, external)
    moved = shift["shift"][shift["kind"] == "omics"].abs().dropna()
    found.facts["shift"] = {
        "median": float(moved.median()) if len(moved) else None,
        "by_chance": float(0.6745 * np.sqrt(sum(1 / len(each.ids) for each in cohorts))),  # the median of |normal|
        "prevalence": [float(each.labels.mean()) for each in cohorts],
    }
    found.tables["flow"] = pd.concat([found.tables["flow"], flow_table("external samples", external.flow)])
    found.tables |= {"shift": shift, "external_cohort": characteristics(external.clinical, external.labels)}


def _log_results(session: Session, results: Results) -> None:
    summary, development, split = results.summary, results.development, results.splits[1].name
    metrics = internal_metrics(development.chosen.probability, development.labels, development.dealt)
    for letter, view in zip(VIEWS, session.study.views, strict=True):
        metrics |= {f"ext_{name}_{letter}": summary["metrics"][split][view][name] for name in ("auroc", "brier")}
    gap = summary["difference"][split]
    metrics |= {"ext_gain": gap["difference"], "ext_gain_low": gap["delong"][0], "ext_gain_high": gap["delong"][1]}
    session.store.log_metrics(results.run_id, metrics)
    numbers = "C minus A is {:.3f} (95% interval {:.3f} to {:.3f}).".format(gap["difference"], *gap["delong"])
    description = " ".join([*summary["warnings"], summary["verdict"], numbers])
    session.store.client.set_tag(results.run_id, "mlflow.note.content", markdown_text(description))
