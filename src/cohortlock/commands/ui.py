"""`ui`: MLflow's interface on loopback, with the link that lands on the runs table."""

import os
import socket
import sys

from cohortlock.commands.project import locate, open_store
from cohortlock.commands.request import Request
from cohortlock.errors import CohortlockError
from cohortlock.tracking.views import VIEW_KEY, VIEW_NAME
from cohortlock.tracking.workspace import Workspace

KEEPING = (
    f'MLflow drops these columns on Back or a reload. To keep them, click "Override saved view" once; or pick '
    f'"{VIEW_NAME}" under Views.'
)


def main(request: Request) -> None:
    options = request.options
    workspace = Workspace.find(options.workdir)
    name = locate(request, workspace).study.name
    store = open_store(workspace)
    name += "-unpinned" * (options.pins == "ignore")
    any_study = not (request.names_study or request.study_overrides)
    latest = [run for run in store.search() if any_study or store.study_of(run) == name]
    experiment = latest[0].info.experiment_id if latest else store.experiment(name)
    page = f"/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW_KEY}"
    if workspace.tracking_uri.startswith("http"):
        print(workspace.tracking_uri.rstrip("/") + page, KEEPING, sep="\n")
        return
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", options.port)) == 0:
            raise CohortlockError(f"Port {options.port} is in use. Choose another with port=.")
    print(
        f"http://127.0.0.1:{options.port}{page}\nIt answers in a few seconds. Ctrl-C stops it.",
        KEEPING,
        sep="\n",
        flush=True,
    )
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "ui",
        "--backend-store-uri",
        workspace.tracking_uri,
        "--host",
        "127.0.0.1",
    ]
    command += ["--port", str(options.port), "--workers", "1", "--uvicorn-opts", "--log-level warning"]
    os.chdir(workspace.folder)
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "PYTHONWARNINGS": "ignore"}
    os.execve(sys.executable, command, os.environ | quiet)
