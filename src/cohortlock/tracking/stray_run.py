"""`mlflow run` makes a run of its own, which holds nothing. It goes to MLflow's bin, where its ID still serves.

`mlflow run` fails if that run is deleted before it has ended it. So a second process does it, once ours has gone.
"""

import os
import subprocess
import sys
import time

from cohortlock.tracking.launcher import launcher_run, sqlite_file

PATIENCE = 10  # seconds


def bin_it_afterwards() -> "subprocess.Popen[bytes] | None":
    """Keep what it returns until this process ends."""
    if not launcher_run():
        return None
    waiting = subprocess.Popen(
        [sys.executable, "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": sys.path[0], "MLFLOW_DISABLE_TELEMETRY": "true"},
        start_new_session=True,
    )
    assert waiting.stdin
    os.set_inheritable(waiting.stdin.fileno(), True)  # `ui` becomes another program
    return waiting


def _bin(run_id: str) -> None:
    from mlflow import MlflowClient

    database = sqlite_file(os.environ["MLFLOW_TRACKING_URI"])
    if database and not database.exists():  # it has been moved since, and a client would make another
        return
    client = MlflowClient()
    for _ in range(10 * PATIENCE):
        run = client.get_run(run_id)
        if run.info.status != "RUNNING":
            if run.data.tags.get("mlflow.source.type") == "PROJECT" and not run.data.metrics:
                client.delete_run(run_id)
            return
        time.sleep(0.1)


if __name__ == "__main__":
    sys.stdin.read()  # until the command ends, in whatever way
    _bin(os.environ["MLFLOW_RUN_ID"])
