"""`audit`: permutation tests and stability, on the development cohort."""

import dataclasses
from typing import Any

import pandas as pd

from cohortlock.config import Config
from cohortlock.explain.findings import Findings
from cohortlock.model.registry import recipe_label
from cohortlock.stages.develop import current_development
from cohortlock.stages.outputs import finish_development, log_findings
from cohortlock.stages.runs import stage_run
from cohortlock.stages.session import Session
from cohortlock.validation.development import Development
from cohortlock.validation.permutation import Procedure
from cohortlock.validation.stability import over_bootstraps, over_folds


def main(config: Config) -> None:
    session = Session.open(config)
    development = current_development(session)
    finish_development(session, development, audit(session, development)[0], "lock")


def audit(session: Session, development: Development) -> tuple[str, Findings]:
    protocol, labels, chosen, data = development.protocol, development.labels, development.chosen, session.data
    recipes = [each.recipe for each in development.candidates] if protocol.margin else [chosen.recipe]
    with stage_run(session, "audit", chosen.recipe, protocol, development_run=chosen.run_id) as run_id:
        procedure = Procedure(recipes, data, protocol.folds, protocol.margin)
        chance = procedure.test(labels, protocol.permutations, session.workers, "Permutation test")
        procedure = dataclasses.replace(procedure, added_value=True)
        added = procedure.test(labels, protocol.permutations, session.workers, "Added-value test")
        folds = over_folds(chosen.recipe, data, labels, development.dealt)
        bootstraps = over_bootstraps(chosen.recipe, data, labels, protocol.stability_bootstraps, protocol.seed)
        scores: dict[str, Any] = {"permutation_p": chance.p_value, "added_value_p": added.p_value}
        scores |= {"fold_stability": folds.index, "bootstrap_stability": bootstraps.index}
        facts = scores | {"fold_auroc": chance.score, "added_value": added.score}
        facts |= {"permutations": protocol.permutations, "stability_bootstraps": protocol.stability_bootstraps}
        shares = {"selected in folds": folds.selected, "selected in bootstraps": bootstraps.selected}
        shares |= {"top ten in folds": folds.top_ten, "top ten in bootstraps": bootstraps.top_ten}
        stability = pd.DataFrame({"feature": data.features} | shares)[folds.selected + bootstraps.selected > 0]
        tables = {
            "permutation": pd.DataFrame({"C": chance.null_scores, "C minus A": added.null_scores}),
            "stability": stability.sort_values(list(shares), ascending=False, kind="stable"),
        }
        found = Findings({"audit": facts | {"candidates": [recipe_label(recipe) for recipe in recipes]}}, tables)
        session.store.log_metrics(run_id, scores)
        log_findings(session, run_id, found)
    return run_id, found
