"""`ui`: MLflow's interface on loopback, with the link that lands on the runs table."""

import os
import socket
import sys

from cohortlock.config import Config
from cohortlock.errors import CohortlockError
from cohortlock.stages.session import Session
from cohortlock.tracking.store import VIEW_KEY


def main(config: Config) -> None:
    session, port = Session.open(config), config.options.port
    store, uri = session.store, session.workspace.tracking_uri
    name = session.study.name + "-unpinned" * (config.options.pins == "ignore")
    latest = [] if config.typed("study") else store.search()
    experiment = latest[0].info.experiment_id if latest else store.experiment(name)
    served = uri.startswith("http")
    with socket.socket() as probe:
        if not served and probe.connect_ex(("127.0.0.1", port)) == 0:
            raise CohortlockError(f"Port {port} is in use. Choose another with port=.")
    address = uri.rstrip("/") if served else f"http://127.0.0.1:{port}"
    print(f"{address}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW_KEY}")
    if not served:
        print("It answers in a few seconds. Ctrl-C stops it.", flush=True)
        command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", uri, "--host", "127.0.0.1"]
        command += ["--port", str(port), "--workers", "1", "--uvicorn-opts", "--log-level warning"]
        os.chdir(session.workspace.folder)
        quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "PYTHONWARNINGS": "ignore"}
        os.execve(sys.executable, command, os.environ | quiet)
