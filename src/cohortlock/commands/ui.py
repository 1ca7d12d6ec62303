"""`ui`: MLflow's interface on loopback, with the link that lands on the runs table."""

import os
import socket
import sys

from cohortlock.commands.project import locate
from cohortlock.commands.request import Request
from cohortlock.errors import CohortlockError
from cohortlock.tracking.store import VIEW_KEY, Store
from cohortlock.tracking.workspace import Workspace


def main(request: Request) -> None:
    options = request.options
    workspace = Workspace.find(options.workdir)
    name = locate(request, workspace).study.name
    store = Store(workspace)
    latest = [] if request.names_study or request.study_overrides else store.search()
    if latest:
        experiment = latest[0].info.experiment_id
    else:
        experiment = store.experiment(f"{name}-unpinned" if options.pins == "ignore" else name)
    page = f"/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW_KEY}"
    if workspace.tracking_uri.startswith("http"):
        print(workspace.tracking_uri.rstrip("/") + page)
        return
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", options.port)) == 0:
            raise CohortlockError(f"Port {options.port} is in use. Choose another with port=.")
    print(f"http://127.0.0.1:{options.port}{page}\nIt answers in a few seconds. Ctrl-C stops it.", flush=True)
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
