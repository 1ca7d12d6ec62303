"""Results on the terminal, and the command to type next."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from cohortlock.caveats import Caveat
from cohortlock.model.recipe import VIEWS
from cohortlock.report.results import ROLES, Results, candidate_table
from cohortlock.stages.session import Session
from cohortlock.validation.development import Development

CARRIED = ("study", "data_dir", "pins", "workdir")


def next_command(session: Session, command: str, *more: str) -> str:
    """The command with the settings that say which study and folder are meant, as the user launched this one."""
    keys = ("workdir",) if command in ("ui", "reproduce") else CARRIED
    carried = [word for word in session.config.words if word.lstrip("+").partition("=")[0].partition(".")[0] in keys]
    if command not in ("ui", "reproduce") and session.config.options.run_id and not session.config.names_study:
        more = more or (f"run_id={session.config.options.run_id}",)
    words = [*carried, *more]
    if "MLFLOW_RUN_ID" not in os.environ:
        return shlex.join(["cohortlock", command, *words])
    own = [word for word in words if word.startswith(("study=", "run_id="))]
    rest = shlex.join(word for word in words if word not in own)
    parameters = [part for word in own + [f"overrides={rest}"] * bool(rest) for part in ("-P", word)]
    return f"{os.environ.get('COHORTLOCK_LAUNCHER', 'mlflow run .')} {shlex.join(['-e', command, *parameters])}"


def print_candidates(session: Session, development: Development) -> None:
    table, protocol = candidate_table(development), development.protocol
    width = table["recipe"].str.len().max()
    print(f"\nMean fold AUROC over {protocol.n_splits} x {protocol.n_repeats} folds{session.marks}")
    print(f"  {'recipe':<{width}}      A      B      C  run")
    for recipe, chosen, *areas, run_id in table.to_numpy():
        numbers = "  ".join(f"{area:.3f}" for area in areas)
        print(f"{'*' if chosen else ' '} {recipe:<{width}}  {numbers}  {run_id[:8]}")
    if len(table) > 1:
        rule = f"the first, unless another beats its C by {protocol.margin:g}" if protocol.margin else "the first"
        estimate = "{estimate:.3f} ({low:.3f} to {high:.3f})".format(**development.corrected())
        print(f"* Chosen: {rule}. Its C, corrected for the choice (BBC-CV): {estimate}.")


def print_caveats(caveats: Iterable[Caveat]) -> None:
    for caveat in caveats:
        print(caveat)


def print_results(results: Results, folder: Path) -> None:
    summary = results.summary
    print("", *summary["warnings"], sep="\n")
    width = max(map(len, results.study.views)) + 2
    print(f"{'AUROC':<{width}}" + "".join(f"  {role + ' (95%)':<22}" for role in ROLES[: len(results.splits)]).rstrip())
    headline = results.tables["auroc"]
    for letter, view in zip(VIEWS, results.study.views, strict=True):
        rows = headline[headline["view"] == letter].itertuples()
        print(
            f"{letter + ' ' + view:<{width}}" + "".join(f"  {r.value:.3f} ({r.low:.3f} to {r.high:.3f})" for r in rows)
        )
    if audit := summary.get("audit"):
        print(
            f"Permutation p = {audit['permutation_p']:.3f}; added-value p = {audit['added_value_p']:.3f} (development)."
        )
    if results.external:
        gap = summary["difference"][results.external.name]
        print("External C minus A = {:.3f} (95%: {:.3f} to {:.3f}).".format(gap["difference"], *gap["interval"]))
    print(f"\n{summary['verdict']}")
    print_caveats(results.caveats)
    print(f"\nRun ID:  {results.run_id}\nReport:  {folder / 'report.html'}")
    if results.external:
        print(f"Files:   {folder / 'submission'}")
