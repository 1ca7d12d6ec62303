"""`develop`: cross-validate recipes on the development cohort, one MLflow run each."""

import dataclasses

from tqdm import tqdm

from cohortlock.config import Config
from cohortlock.errors import CohortlockError
from cohortlock.model.recipe import Recipe
from cohortlock.model.registry import build_recipe, recipe_key, recipe_label, unsuitable
from cohortlock.report.results import model_caveats
from cohortlock.stages.outputs import publish_summary
from cohortlock.stages.runs import development_files, internal_metrics, load_candidate, logged_design, scope, stage_run
from cohortlock.stages.session import Session, say
from cohortlock.stages.terminal import next_command, print_candidates, print_caveats
from cohortlock.validation.cross_validation import cross_predict, out_of_fold
from cohortlock.validation.development import Candidate, Development


def main(config: Config) -> None:
    session = Session.open(config)
    recipes = config.recipes(session.study.omics.scale)
    development = develop(session, recipes)
    print_candidates(session, development)
    print_caveats(model_caveats(development))
    publish_summary(session, development)
    print(f"Run ID: {development.chosen.run_id}\nNext:   {next_command(session, 'compare')}")
    if failed := len(recipes) - len(development.candidates):
        raise CohortlockError(f"{failed} of {len(recipes)} recipes failed; the others are logged.")


def develop(session: Session, recipes: list[Recipe]) -> Development:
    """A recipe that cannot run is reported and left out; it stops nothing unless it is the only one."""
    protocol, labels, candidates = session.config.protocol, session.cohort.labels, []
    dealt, primary = protocol.deal(labels), build_recipe(session.config.primary, session.study.omics.scale)
    reasons = [unsuitable(recipe, session.data.features) for recipe in recipes]
    left_out: list[str] = []
    session.introduce()
    for recipe, reason in zip(tqdm(recipes, "Developing", leave=False, disable=None), reasons, strict=True):
        if reason:
            say(f"note: {recipe_label(recipe)} is left out: {reason}.")
            left_out.append(f"The candidate {recipe_label(recipe)} was left out: {reason}.")
            continue
        try:
            with stage_run(session, "develop", recipe, protocol, primary=str(recipe == primary).lower()) as run_id:
                [probability] = cross_predict([recipe], session.data, labels, dealt)
                rows = out_of_fold(recipe, session.data, labels, dealt)
                session.store.log_metrics(run_id, internal_metrics(probability, rows, labels, dealt))
                session.store.log_files(run_id, development_files(session, probability, rows, dealt))
            candidates.append(Candidate(recipe, probability, run_id, recipe == primary))
        except Exception as error:
            if len(recipes) == 1:
                raise
            say(f"warning: {recipe_label(recipe)} failed: {error}")
    if not candidates:
        raise CohortlockError("No recipe could run on this study.")
    return Development(
        candidates,
        labels,
        protocol,
        by_hand=session.config.names_recipe and len(recipes) == 1,
        left_out=tuple(left_out),
    )


def logged_development(session: Session) -> Development | None:
    """The latest run of each recipe on these data and folds, the primary first.

    Without a protocol on the command line or a run on its folds, the folds and margin are the latest run's.
    """
    store, protocol = session.store, session.config.protocol
    runs = store.search(stage="develop", **scope(session, protocol))
    if not session.config.typed("protocol") and (latest := runs or store.search(stage="develop", data=session.digest)):
        protocol = logged_design(store.document(latest[0].info.run_id, "config.json"))[1]
        runs = store.search(stage="develop", **scope(session, protocol))
    newest = {run.data.tags["recipe_key"]: run for run in reversed(runs)}  # in order of first appearance
    primary = next((run.data.tags["recipe_key"] for run in runs if run.data.tags["primary"] == "true"), None)
    candidates = [
        load_candidate(session, newest[key].info.run_id) for key in sorted(newest, key=lambda key: key != primary)
    ]
    return Development(candidates, session.cohort.labels, protocol) if candidates else None


def current_development(session: Session) -> Development:
    """What `audit`, `explain` and `lock` work on: the run or recipes named, else the choice among all runs."""
    config, store = session.config, session.store
    if config.options.run_id:
        run = store.find(config.options.run_id, "develop")
        if run.data.tags["data"] != session.digest:
            raise CohortlockError(f"Run {run.info.run_id} was developed on other data than this study now has.")
        protocol = logged_design(store.document(run.info.run_id, "config.json"))[1]
        if config.typed("protocol"):  # the audits' sizes may change; the folds may not
            protocol = dataclasses.replace(config.protocol, views=protocol.views, **dataclasses.asdict(protocol.folds))
        return Development([load_candidate(session, run.info.run_id)], session.cohort.labels, protocol, by_hand=True)
    recipes, logged = config.recipes(session.study.omics.scale), logged_development(session)
    if logged and not config.names_recipe:
        return logged
    known = {recipe_key(each.recipe): each for each in (logged.candidates if logged else [])}
    if logged and all(recipe_key(recipe) in known for recipe in recipes):
        named = [known[recipe_key(recipe)] for recipe in recipes]
        return Development(named, logged.labels, logged.protocol, by_hand=len(named) == 1)
    return develop(session, recipes)
