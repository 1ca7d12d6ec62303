"""`panel`: cross-validated AUROC against the number of features, which each fold selects for itself."""

import re
from dataclasses import replace

import pandas as pd

from cohortlock.commands.curves import publish_curve
from cohortlock.commands.develop import develop
from cohortlock.commands.project import open_project
from cohortlock.commands.request import Request
from cohortlock.commands.terminal import next_command, titled
from cohortlock.core.development import Candidate, Development
from cohortlock.core.stacks import Stacker
from cohortlock.core.views import C
from cohortlock.errors import CohortlockError, listed

SIZES = "1,2,3,5,10,20,50"
NEAR = 0.02  # in AUROC


def main(request: Request) -> None:
    project = open_project(request)
    cohort = project.data.cohort
    recipe, *others = project.request.recipes(cohort.data.scale)
    if others or not recipe.selection.top_k:
        raise CohortlockError("`panel` takes one recipe, whose selection has a k, such as moderated_t or f_test.")
    sizes = _sizes(request.options.sizes or SIZES)
    stacker = Stacker(cohort.data)
    screen = stacker.whole(recipe, cohort.labels).screen
    whole = recipe.selection.most_kept(int(screen.usable[0]))
    smaller = [replace(recipe, selection=recipe.selection.with_k(k)) for k in sizes if k < whole]
    development = develop(project, [recipe, *smaller])

    def row(candidate: Candidate) -> dict[str, object]:
        selected = candidate.recipe.selection.select(screen)
        features = [screen.stack.data.features[j] for j in selected.columns[selected.weight > 0]]
        areas = {view.letter: area for view, area in development.headline(candidate).items()}
        _, low, high = development.interval(areas[C.letter])
        return {
            "features": len(features),
            **areas,
            "C low": low,
            "C high": high,
            "on all subjects": listed(features, 5),
        }

    candidates = [*development.candidates[1:], development.candidates[0]]
    print(titled("\nMean AUROC within folds, by the size of the panel", project.data.inputs))
    publish_curve(project.outputs, "panel", pd.DataFrame(map(row, candidates)))
    _advise(request, development, candidates)


def _sizes(text: str) -> list[int]:
    if not re.fullmatch(r"\[?[1-9]\d*(, *[1-9]\d*)*\]?", text):
        raise CohortlockError(f"sizes= takes whole numbers, as in sizes={SIZES}.")
    return sorted(set(map(int, re.findall(r"\d+", text))))


def _advise(request: Request, development: Development, smallest_first: list[Candidate]) -> None:
    areas = [development.headline(candidate)[C] for candidate in smallest_first]
    enough = next(each for each, area in zip(smallest_first, areas, strict=True) if area >= areas[-1] - NEAR)
    k = vars(enough.recipe.selection)["k"]
    print(
        f"The smallest panel whose C is within {NEAR} of the largest's has k = {k}. Each size counts as a recipe tried."
    )
    print("Lock it by its k. Naming its features instead would hide from the folds that these subjects chose them.")
    print(f"Next:    {next_command(request, 'explain', f'run_id={enough.run_id}')}")
    print(f"Next:    {next_command(request, 'lock', f'run_id={enough.run_id}')}")
