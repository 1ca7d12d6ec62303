"""`explain`: attributions and sensitivity analyses, on the development cohort."""

from threadpoolctl import threadpool_limits

from cohortlock.config import Config
from cohortlock.explain.findings import Findings, add_change, add_sensitivity, add_themes, explain_models
from cohortlock.model.registry import LINEAGE, read_gmt
from cohortlock.stages.audit import audit
from cohortlock.stages.develop import current_development
from cohortlock.stages.outputs import finish_development, latest_findings, log_findings
from cohortlock.stages.runs import stage_run
from cohortlock.stages.session import Session
from cohortlock.tracking.workspace import user_path
from cohortlock.validation.development import Development


def main(config: Config) -> None:
    session, themes = Session.open(config), read_themes(config)
    development = current_development(session)
    # No feature is listed without the audit's verdict beside it.
    _, audited = latest_findings(session, development, "audit") or audit(session, development)
    finish_development(session, development, explain(session, development, audited, themes), "lock")


def read_themes(config: Config) -> dict[str, list[str]]:
    file = config.options.themes
    return read_gmt(file if file == LINEAGE else str(user_path(file))) if file else {}


def explain(session: Session, development: Development, audited: Findings, themes: dict[str, list[str]]) -> str:
    protocol, chosen, cohort, samples = development.protocol, development.chosen, session.cohort, session.study.samples
    with stage_run(session, "explain", chosen.recipe, protocol, development_run=chosen.run_id) as run_id:
        with threadpool_limits(1):
            found = explain_models(development, cohort, session.data, audited.tables["stability"])
            add_sensitivity(found, development, cohort, session.data)
        if protocol.change_over_time and samples.time and samples.subject:
            add_change(found, session.source, cohort, session.visits)
        if themes:
            add_themes(found, themes)
        log_findings(session, run_id, found)
    return run_id
