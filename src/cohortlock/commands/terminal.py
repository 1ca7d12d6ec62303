"""Results on the terminal, and the command to type next."""

import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from cohortlock.caveats import Caveat
from cohortlock.commands.request import Request
from cohortlock.core.choice import margin_text
from cohortlock.core.development import Development
from cohortlock.core.metrics.decisions import THRESHOLD
from cohortlock.core.metrics.score_intervals import Estimate, observed_auroc
from cohortlock.core.registry import recipe_label
from cohortlock.core.views import VIEWS, C
from cohortlock.errors import listed
from cohortlock.publish.results import Results
from cohortlock.readers.inputs import Inputs
from cohortlock.seal.look import Checked
from cohortlock.tracking.launcher import launcher_run

CARRIED = ("study", "data_dir", "pins", "workdir")


def say(message: object) -> None:
    """Progress and notes. Results go to standard output."""
    print(message, file=sys.stderr, flush=True)


def titled(name: str, inputs: Inputs) -> str:
    marks = {"(SIMULATED)": inputs.study.simulated, "(UNPINNED)": inputs.unpinned}
    return " ".join([name, *(mark for mark, applies in marks.items() if applies)])


def next_command(request: Request, command: str, *more: str) -> str:
    """The command with the settings that say which study and folder are meant, as the user launched this one."""
    needs_study = command not in ("ui", "reproduce")
    carried = CARRIED if needs_study else ("workdir",)
    words = [word for word in request.words if word.lstrip("+").partition("=")[0].partition(".")[0] in carried]
    if needs_study and request.options.run_id and not request.names_study and not more:
        words.append(f"run_id={request.options.run_id}")
    words += more
    if not launcher_run():
        return shlex.join(["cohortlock", command, *words])
    parameters = [word for word in words if word.startswith(("study=", "run_id="))]
    if others := [word for word in words if word not in parameters]:
        parameters.append(f"overrides={shlex.join(others)}")
    arguments = ["-e", command, *(part for parameter in parameters for part in ("-P", parameter))]
    return f"{os.environ.get('COHORTLOCK_LAUNCHER', 'mlflow run .')} {shlex.join(arguments)}"


def print_caveats(caveats: Iterable[Caveat]) -> None:
    for caveat in caveats:
        print(caveat)


def note_idle_acceptances(request: Request, checked: Checked) -> None:
    if idle := [name for name in request.options.accepted if name not in checked.check.grave]:
        say(f"note: accept= names {listed(idle)}, which is not among the grave findings.")


def print_candidates(development: Development, inputs: Inputs) -> None:
    protocol = development.protocol
    width = max(len(recipe_label(candidate.recipe)) for candidate in development.candidates)
    print(titled(f"\nMean fold AUROC over {protocol.n_splits} x {protocol.n_repeats} folds", inputs))
    print(f"  {'recipe':<{width}}" + "".join(f"{view.letter:>7}" for view in VIEWS) + "  run")
    for candidate in development.candidates:
        star = "*" if candidate is development.chosen else " "
        areas = "".join(f"{area:7.3f}" for area in development.headline(candidate).values())
        print(f"{star} {recipe_label(candidate.recipe):<{width}}{areas}  {candidate.run_id[:8]}")
    if len(development.candidates) > 1:
        rule = (
            f"the first, unless another beats its C by {margin_text(protocol.margin)}"
            if protocol.margin
            else "the first"
        )
        corrected = development.corrected
        estimate = _with_interval(Estimate(corrected.estimate, corrected.low, corrected.high))
        print(f"* Chosen: {rule}. Its C, corrected for the choice (BBC-CV): {estimate}.")


def print_results(results: Results, folder: Path) -> None:
    print("", *results.marks, sep="\n")
    names = {view: f"{view.letter} {name}" if view in VIEWS else name for view, name in results.views.items()}
    width = max(map(len, names.values()))
    roles = ["internal", "external"] if results.external else ["internal"]
    print(f"{'AUROC':<{width}}" + "".join(f"  {role + ' (95%)':<22}" for role in roles).rstrip())
    for view, name in names.items():
        areas = [results.synopsis.fold_auroc[view.letter]]
        if results.external and view in results.external.predictions.by_view:
            areas.append(
                observed_auroc(results.external.predictions.labels, results.external.predictions.by_view[view])
            )
        print(f"{name:<{width}}", *map(_with_interval, areas), sep="  ")
    synopsis = results.synopsis
    if results.internal:
        print(f"In development, the gain within folds is {_with_interval(results.internal.fold_gain())}.")
    if synopsis.permutation_p is not None:
        against_chance = f"Permutation p = {synopsis.permutation_p:.3f}, for C against chance."
        print(f"  That gain's added-value p = {synopsis.added_value_p:.3f}. {against_chance}")
    if results.external:
        gain = results.comparisons["external"].gain
        print(f"\nExternal C minus A = {gain.value:.3f} (95%: {gain.low:.3f} to {gain.high:.3f}).")
    if synopsis.threshold != THRESHOLD:
        own = results.performance[roles[-1]][C].values
        print(
            f"At its threshold of {own['threshold']:.3f}, C's {roles[-1]} sensitivity is {own['sensitivity']:.2f} and "
            f"its specificity {own['specificity']:.2f}."
        )
    print(f"\n{results.verdict}", *results.comparator_findings, sep="\n")
    print_caveats(results.caveats)
    print(f"\nRun ID:  {results.run_id}\nReport:  {folder / 'report.html'}")
    if results.external:
        print(f"Files:   {folder / 'submission'}")


def _with_interval(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"
