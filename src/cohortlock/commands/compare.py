"""`compare`: the development runs of a study, and which the choice rule picks."""

from cohortlock.commands.develop import logged_development
from cohortlock.commands.project import open_project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, print_candidates
from cohortlock.errors import CohortlockError


def main(request: Request) -> None:
    project = open_project(request)
    development = logged_development(project)
    if development is None:
        raise CohortlockError(f"These data have no development run on these folds. Try: {next_command(request, 'run')}")
    print_candidates(development, project.data.inputs)
    project.logbook.store.set_tags(development.chosen.run_id, {"chosen": "true"})
    print(f"Recipes tried on these data, on any folds: {len(project.logbook.recipes_tried())}")
    print(f"Next: {next_command(request, 'lock')}")
