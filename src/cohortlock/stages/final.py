"""`final`: score the external cohort with a lock, once."""

import dataclasses
from contextlib import ExitStack

import numpy as np
import pandas as pd

from cohortlock.caveats import Caveat, gravest_first
from cohortlock.config import Config
from cohortlock.data.checks import check_cohort
from cohortlock.data.cohort import Cohort
from cohortlock.data.flags import flags
from cohortlock.data.identity import cohort_digest
from cohortlock.explain.cohort_table import characteristics
from cohortlock.explain.findings import Findings
from cohortlock.explain.shift import cohort_shift
from cohortlock.model.fitted import Fitted
from cohortlock.model.recipe import VIEWS
from cohortlock.report.result import Design, Internal, Record, markdown_text, record_caveats
from cohortlock.report.results import Results, model_caveats
from cohortlock.report.standalone import final_evaluation, unlabelled
from cohortlock.report.submission import submission_files
from cohortlock.stages.check import admit, check_cohort_of, lock_to_score, refuse_grave_findings
from cohortlock.stages.lock import Lock
from cohortlock.stages.outputs import build_report, flow_table, gather, internal_split, publishing
from cohortlock.stages.runs import internal_metrics, stage_run
from cohortlock.stages.seal import ledger_entry, ledger_of, permit
from cohortlock.stages.session import Session
from cohortlock.stages.terminal import next_command, print_results
from cohortlock.tracking.ledger import Entry


def main(config: Config) -> None:
    final(*lock_to_score(Session.open(config)))


def final(session: Session, lock: Lock) -> None:
    store, development, study, fitted = session.store, lock.development, session.study, lock.fitted
    checked, found = check_cohort_of(session, lock), gather(session, development)
    with ExitStack() as open_run:
        with session.workspace.exclusive("seal"):
            looked = admit(session, lock, checked)
            external = session.source.cohort("external", fitted.levels)  # the first reading of its labels
            notes = check_cohort(external, study, "external")
            record, earlier = permit(session, lock, external, checked.check)
            if looked and not earlier:  # a post hoc look by the same lock, at changed data
                refuse_grave_findings(session, lock, checked)
            caveats = gravest_first(
                [
                    *checked.check.caveats(record.accepted),
                    *model_caveats(development),
                    *(Caveat(flag.level, f"In the external cohort: {flag.text}") for flag in flags(external, study)),
                    *record_caveats(record),
                    *checked.remarks,
                    *(Caveat("note", note) for note in notes),
                    *session.caveats,
                ]
            )
            scored = final_evaluation(study, fitted, external)  # kept in memory until the ledger has the look
            tags = {"development_run": development.chosen.run_id, "lock_run": lock.run_id}
            tags |= {"post_hoc": str(record.post_hoc).lower()} | ({"reproduces": earlier["run_id"]} if earlier else {})
            run_id = open_run.enter_context(
                stage_run(session, "final", fitted.recipe, development.protocol, development.pooling, **tags)
            )
            if record.sealed and not earlier:
                ledger_of(session).append(ledger_entry(session, lock, external, record, run_id))
        found.facts["runs"] |= {"lock": lock.run_id, "final": run_id}
        _describe_external(found, session, fitted, external)
        internal = internal_split(session, development)
        results = Results(study, development, record, internal, run_id, found, caveats, scored)
        target = session.outputs / "post_hoc" / run_id if record.post_hoc else session.outputs
        with publishing(session, run_id, target) as folder:
            (folder / "submission").mkdir()
            design = Design(fitted.recipe, development.protocol.folds, development.pooling)
            headline = development.fold_aurocs[development.position].mean(-1)
            files = submission_files(session.source, design, record, caveats, Internal(internal, headline), scored)
            for name, text in files.items():
                (folder / "submission" / name).write_bytes(text.encode())
            build_report(session, results, folder, {"Ledger": _ledger_line(record, earlier)})
            look = {"record": dataclasses.asdict(record), "external_data": cohort_digest(external)}
            store.log_files(run_id, {"final.json": look | {"caveats": [dataclasses.asdict(c) for c in caveats]}})
            store.log_dataset(run_id, "external", cohort_digest(external), "evaluation", session.hashes)
            _log_results(session, results)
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
    metrics = internal_metrics(
        development.chosen.probability, results.internal.probability, development.labels, development.dealt
    )
    for letter, view in zip(VIEWS, session.study.views, strict=True):
        metrics |= {f"ext_{name}_{letter}": summary["metrics"][split][view][name] for name in ("auroc", "brier")}
    gap = summary["difference"][split]
    metrics |= {"ext_gain": gap["difference"], "ext_gain_low": gap["interval"][0], "ext_gain_high": gap["interval"][1]}
    session.store.log_metrics(results.run_id, metrics)
    numbers = "C minus A is {:.3f} (95% interval {:.3f} to {:.3f}).".format(gap["difference"], *gap["interval"])
    description = " ".join([*summary["warnings"], summary["verdict"], numbers, *map(str, results.caveats)])
    session.store.client.set_tag(results.run_id, "mlflow.note.content", markdown_text(description))
