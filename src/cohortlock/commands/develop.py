"""`develop`: cross-validate recipes on the development cohort, one MLflow run each."""

from dataclasses import replace

from cohortlock.commands.ledgers import sealed
from cohortlock.commands.outputs import publish_summary
from cohortlock.commands.project import Project, open_project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, print_candidates, print_caveats, say, titled
from cohortlock.core.development import Candidate, Development, Origin, cross_validate, same_model
from cohortlock.core.pooling import out_of_fold
from cohortlock.core.recipe import Recipe
from cohortlock.core.registry import recipe_key, recipe_label, unsuitable
from cohortlock.core.sites import for_sites
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import Predictions
from cohortlock.errors import CohortlockError
from cohortlock.seal.lock import same_candidate
from cohortlock.seal.look import record_development
from cohortlock.tracking.logbook import load_candidate, run_config


def main(request: Request) -> None:
    project = open_project(request)
    development = develop(project)
    print_candidates(development, project.data.inputs)
    print_caveats(development.caveats)
    publish_summary(project, development)
    print(f"Run ID: {development.chosen.run_id}\nNext:   {next_command(request, 'compare')}")
    asked = len(request.recipes(project.data.cohort.data.scale))
    unsuited = sum(" was left out: " in note for note in development.left_out) * request.configs.globbed
    if failed := asked - len(development.candidates) - unsuited:
        raise CohortlockError(f"{failed} of {asked} recipes failed; the others are logged.")


def develop(project: Project, recipes: list[Recipe] | None = None) -> Development:
    """By default, the request's. One that cannot run is reported and left out; it stops nothing unless it is alone."""
    request = project.request
    cohort = project.data.cohort
    recipes = recipes or request.recipes(cohort.data.scale)
    request.protocol.require_enough(cohort.labels)
    reasons = {recipe: unsuitable(recipe, cohort.data) for recipe in recipes}
    study = titled(project.data.inputs.study.name, project.data.inputs)
    say(f"{study}: {len(cohort.ids)} development subjects, {len(cohort.data.features):,} features.")
    for caveat in project.data.caveats:
        say(caveat)
    for reason in request.passed_over(cohort.data.scale):
        say(f"note: One of the glob is left out. {reason}")
    stacker = Stacker(cohort.data)
    candidates: list[Candidate] = []
    left_out = []
    for recipe in recipes:
        if reasons[recipe]:
            say(f"note: {recipe_label(recipe)} is left out: {reasons[recipe]}.")
            left_out.append(f"The candidate {recipe_label(recipe)} was left out: {reasons[recipe]}.")
            continue
        try:
            candidate = _logged_candidate(project, stacker, recipe, candidates)
            candidates += [candidate] if candidate else []
        except Exception as error:
            if len(recipes) == 1 or isinstance(error, Warning):
                raise
            say(f"warning: {recipe_label(recipe)} failed: {error}")
            left_out.append(f"The candidate {recipe_label(recipe)} failed.")
    if not candidates:
        raise CohortlockError(" ".join(["No recipe could run on this study.", *left_out[:1]]))
    with sealed(project.ledger) as ledger:
        keys = [recipe_key(candidate.recipe) for candidate in candidates]
        record_development(project.data.inputs.study, cohort, project.data.identity.digest, keys, ledger)
    by_hand = request.names_recipe and len(recipes) == 1
    return Development(tuple(candidates), cohort.labels, request.protocol, by_hand, tuple(left_out), project.data.sites)


def _logged_candidate(project: Project, stacker: Stacker, recipe: Recipe, earlier: list[Candidate]) -> Candidate | None:
    """None for a challenger that is an earlier candidate's model again, as when its k exceeds the features."""
    request = project.request
    cohort = project.data.cohort
    origin: Origin = "manual" if request.names_recipe or request.command == "panel" else "challenger"
    if recipe == request.primary(cohort.data.scale):
        origin = "primary"
    if origin == "challenger" and (
        twin := same_model(recipe, [each.recipe for each in earlier], stacker, cohort.labels)
    ):
        say(f"note: {recipe_label(recipe)} is the same model here as {recipe_label(twin)}, and is tried once.")
        return None
    folds = for_sites(request.protocol, project.data.sites)
    if earlier_run := project.logbook.same_development(recipe, request.protocol):
        again = cross_validate(stacker, cohort.labels, folds, recipe, origin, recipe_label(recipe))
        if same_candidate(again, load_candidate(project.logbook.store, earlier_run)):
            say(f"note: {recipe_label(recipe)} repeats run {earlier_run.info.run_id[:8]}, which stands for it.")
            return replace(again, run_id=project.logbook.store.reuse(earlier_run))
    with project.logbook.development_run(recipe, origin, request.protocol) as run_id:
        candidate = cross_validate(stacker, cohort.labels, folds, recipe, origin, recipe_label(recipe))
        by_view = out_of_fold(stacker, recipe, cohort.labels, folds.deal(cohort.labels))
        rows = Predictions(project.data.inputs.study.splits[0], cohort.ids, cohort.labels, by_view)
        project.logbook.log_candidate(run_id, candidate, request.protocol, rows)
    return replace(candidate, run_id=run_id)


def logged_development(project: Project) -> Development | None:
    """The runs on these data and folds. Unless the request names a protocol, that of the latest run stands."""
    request = project.request
    protocol = request.protocol if request.names_protocol else project.logbook.latest_protocol(request.protocol)
    candidates = project.logbook.candidates(protocol)
    return (
        Development(candidates, project.data.cohort.labels, protocol, sites=project.data.sites) if candidates else None
    )


def current_development(project: Project) -> Development:
    """What `audit`, `explain` and `lock` work on: the run or recipes named, else the choice among all runs."""
    request = project.request
    if request.options.run_id:
        return _one_run(project, request.options.run_id)
    logged = logged_development(project)
    if logged is None:
        return develop(project)
    if not request.names_recipe:
        return logged
    known = {candidate.recipe: candidate for candidate in logged.candidates}
    recipes = request.recipes(project.data.cohort.data.scale)
    if not all(recipe in known for recipe in recipes):
        return develop(project)
    return replace(logged, candidates=tuple(known[recipe] for recipe in recipes), by_hand=len(recipes) == 1)


def _one_run(project: Project, prefix: str) -> Development:
    store = project.logbook.store
    run = store.find(prefix, "develop")
    if run.data.tags["data"] != project.data.identity.digest:
        raise CohortlockError(f"Run {run.info.run_id} was developed on other data than this study now has.")
    if not project.logbook.has_these_sites(run):
        raise CohortlockError(f"Run {run.info.run_id} was developed with another `samples.site` than this study has.")
    protocol = run_config(store, run.info.run_id).protocol
    if project.request.names_protocol:  # the audits' sizes may change; the folds may not
        protocol = replace(project.request.protocol, views=protocol.views, **vars(protocol.folds))
    data = project.data
    return Development((load_candidate(store, run),), data.cohort.labels, protocol, by_hand=True, sites=data.sites)
