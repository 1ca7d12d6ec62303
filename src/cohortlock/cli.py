"""The command line. It imports nothing heavy until a command runs."""

import atexit
import gc
import os
import shlex
import sys
from typing import NamedTuple

import click

from cohortlock import __version__
from cohortlock.errors import CohortlockError


class Help(NamedTuple):
    summary: str
    settings: tuple[str, ...]
    arguments: str = ""


SETTINGS = {
    "study=NAME|FILE": "demo (simulated, the default), gse129705, altra, or a study file",
    "study.KEY=VALUE": "a key of the study, such as study.outcome.column=response",
    "data_dir=FOLDER": "where the study's files are",
    "pins=ignore": "run on files whose hashes differ, and mark every output",
    "workdir=FOLDER": "holds the store, the outputs and the ledger",
    "protocol=NAME": "default, quick, proteomics_paper or a YAML file; set it with protocol.KEY=VALUE",
    "+experiment=FILE": "a YAML file of any of these settings; or a NAME, with --config-dir FOLDER",
    "--cfg job": "print the config, and run nothing",
    "-m": "run one job for each value of a swept setting, such as protocol.seed=1,2",
    "STEP=NAME": "a normalisation, selection or classifier; set it with selection.k=50, and sweep with commas",
    "run_id=ID": "a run's ID, or a unique start of it",
    "cohort=NAME": "which external cohort, when there are several",
    "n_jobs=N": "cores for the audits; -1 is all",
    "scheduler=ADDRESS": "a Dask scheduler for the audits",
    "themes=FILE": "a GMT file, for counting the leading features by theme",
    "open_external=true": "go on to score the external cohort",
    "accept=FINDING,...": "go ahead past these grave findings; every output says so",
    "post_hoc=true": "allow a second look; every output says so",
    "execute=true": "also run analysis.py, with your own permissions",
    "id_map=FILE": "a two-column table of these samples' feature ids and the lock's",
    "out=FILE": "where to write",
    "sizes=1,2,5": "the numbers of features to try",
    "gain=0.1": "the true C minus A to show; by default, several",
    "power=0.8": "the chance of showing it",
    "width=0.2": "also plan for a 95% interval this wide",
    "auroc_a=0.7": "assume A's AUROC",
    "auroc_c=0.8": "assume C's, in place of gain=",
    "prevalence=0.3": "assume the share of positives",
    "correlation=0.5": "assume that of A's and C's scores within an outcome",
    "port=5000": "on 127.0.0.1",
}
STUDY = ("study", "study.KEY", "data_dir", "pins", "workdir")
RECIPE = (*STUDY, "protocol", "STEP", "+experiment", "--cfg job", "-m")
WORKERS = ("n_jobs", "scheduler")
COMMANDS = {
    "run": Help(
        "Develop, choose, audit, explain and lock.",
        (*RECIPE, *WORKERS, "themes", "open_external", "cohort", "accept", "post_hoc"),
    ),
    "develop": Help("Cross-validate one recipe, or a sweep such as classifier=ridge,svc.", RECIPE),
    "compare": Help("List the development runs, and which the choice rule picks.", (*STUDY, "protocol")),
    "panel": Help("Show cross-validated AUROC against the number of features.", (*RECIPE, "sizes")),
    "plan": Help(
        "Size the next study, from development or from assumed AUROCs.",
        (*RECIPE, "gain", "power", "width", "auroc_a", "auroc_c", "prevalence", "correlation"),
    ),
    "audit": Help("Run the permutation tests and stability, in development.", (*RECIPE, "run_id", *WORKERS)),
    "explain": Help("Attribute and test sensitivity, in development.", (*RECIPE, "run_id", *WORKERS, "themes")),
    "lock": Help("Freeze the chosen recipe, or that of run_id=ID.", (*RECIPE, "run_id")),
    "check": Help(
        "Compare the external measurements with development's, without labels.",
        (*STUDY, "run_id", "cohort", "accept", "post_hoc"),
    ),
    "final": Help(
        "Check and score the external cohort, once, with a lock.", (*STUDY, "run_id", "cohort", "accept", "post_hoc")
    ),
    "reproduce": Help("Recompute a run from what it logged, and compare.", ("run_id", "data_dir", "workdir")),
    "verify": Help("Check a submission's four files.", ("study", "cohort", "data_dir", "execute"), "FOLDER"),
    "export": Help("Write a lock as one file, with nothing of any one subject.", (*STUDY, "run_id", "out")),
    "validate": Help(
        "Check and score all of a study's samples, once, with an exported lock.",
        (*STUDY, "id_map", "accept", "post_hoc"),
        "FILE",
    ),
    "predict": Help(
        "Score new samples with a lock, or an exported one's FILE.",
        (*STUDY, "run_id", "id_map", "out"),
        "[FILE] samples=FILE omics=FILE",
    ),
    "init": Help(
        "Draft a study file, or with cohort= its external part. Join files with commas, or give a pattern.",
        ("out", "cohort"),
        "SAMPLES OMICS",
    ),
    "inspect": Help(
        "Describe the development cohort as it will be read. With out=FOLDER, write it there.", (*STUDY, "out")
    ),
    "fetch": Help("Download a study's pinned files.", STUDY),
    "ui": Help("Open MLflow on this computer.", ("study", "workdir", "port")),
}
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120}, invoke_without_command=True
)
@click.version_option(__version__, message="%(version)s")
@click.pass_context
def commands(context: click.Context) -> None:
    """Does omics predict the outcome better than the clinical data?

    Each command takes settings as KEY=VALUE, and has a help page: cohortlock run --help
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def _split(overrides: str) -> list[str]:
    """As a shell would, but a backslash is itself, as in a Windows path."""
    lexer = shlex.shlex(overrides, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise CohortlockError(f"Cannot split overrides={overrides}: {error}.") from None


def _command(name: str, page: Help) -> click.Command:
    def run(words: tuple[str, ...], overrides: str) -> None:
        os.environ.update(QUIET_MLFLOW)
        os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        from cohortlock.commands.dispatch import dispatch

        dispatch(name, [*words, *_split(overrides)])

    lines = [f"  {form:<20} {meaning}" for form, meaning in SETTINGS.items() if form.partition("=")[0] in page.settings]
    return click.Command(
        name,
        callback=run,
        params=[
            click.Argument(
                ["words"], nargs=-1, type=click.UNPROCESSED, metavar=f"{page.arguments} [KEY=VALUE]...".strip()
            ),
            click.Option(["--overrides"], default="", help="More settings in one word, as `mlflow run` passes them."),
        ],
        help=page.summary,
        short_help=page.summary,
        epilog="\b\nSettings (docs/configuration.md has them all):\n" + "\n".join(lines),
        context_settings={"ignore_unknown_options": True},
    )


for command_name, help_page in COMMANDS.items():
    commands.add_command(_command(command_name, help_page))


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the process is ours. Searching the libraries' objects for cycles would take a fifth of it.
        gc.set_threshold(200_000, 20, 100)
        atexit.register(gc.freeze)
    try:
        with commands.make_context("cohortlock", sys.argv[1:] if arguments is None else list(arguments)) as context:
            commands.invoke(context)
    except click.exceptions.Exit:  # after a help page or the version
        return
    except click.ClickException as error:
        sys.exit(f"error: {error.format_message()} See cohortlock --help.")
    except (CohortlockError, OSError) as error:
        sys.exit(f"error: {error}")
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in ("mlflow", "sqlalchemy", "sqlite3"):
            raise
        sys.exit(f"error: The MLflow store failed. Is its disk full, or its server down? {str(error).splitlines()[0]}")
    except KeyboardInterrupt:
        print("\nInterrupted. Finished runs are kept.", file=sys.stderr)
        sys.exit(130)
