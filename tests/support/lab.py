"""A working folder with a small study in it, and the real commands to run there."""

import contextlib
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pandas as pd
import yaml

from cohortlock import cli
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.readers.identity import cohort_digest
from cohortlock.readers.source import open_source
from cohortlock.readers.study_file import build_study, read_study_file

ROOT = Path(__file__).resolve().parents[2]
FOUR = ["analysis.py", "environment.txt", "predictions.csv", "result.md"]
QUICK = ["protocol=quick", "protocol.permutations=9", "protocol.bootstraps=50", "n_jobs=1"]
# Runs a command, and kills it after the nth call of a function.
KILL = """
import importlib, os, signal, sys
module, _, path = sys.argv[1].partition(":")
owner = importlib.import_module(module)
*owners, name = path.split(".")
for each in owners:
    owner = getattr(owner, each)
real, calls = getattr(owner, name), []
def die(*args, **options):
    calls.append(result := real(*args, **options))
    return os.kill(os.getpid(), signal.SIGKILL) if len(calls) == int(sys.argv[2]) else result
setattr(owner, name, die)
importlib.import_module("cohortlock.cli").main(sys.argv[3:])
"""


def command(*words, fails=False):
    """Run a command in this process. Returns all that it printed, with its error."""
    printed, error = io.StringIO(), None
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            cli.main([str(word) for word in words])
        except SystemExit as stop:
            error = stop.code
    assert bool(error) == fails, f"{printed.getvalue()}\n{error}"
    return f"{printed.getvalue()}{error or ''}"


def process(*words, cwd=None, env=None, fails=False):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    strict = {"PYTHONWARNINGS": "error"} if words[0] in (sys.executable, "cohortlock") else {}
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=os.environ | path | strict | (env or {}), capture_output=True, text=True
    )
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr


def copy_checkout(target):
    """With its times, so that compiled loops stay cached."""
    for name in ("src", "conf", "scripts"):
        shutil.copytree(ROOT / name, target / name)
    for file in ROOT.iterdir():
        if (
            file.name in ("MLproject", ".gitignore")
            or file.suffix in (".toml", ".md", ".txt")
            or file.name == "python_env.yaml"
        ):
            shutil.copy2(file, target)
    return target


def commit(folder):
    process("git", "init", "-q", "-b", "main", cwd=folder)
    process("git", "add", "-A", cwd=folder)
    process("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "test", cwd=folder)
    return process("git", "rev-parse", "HEAD", cwd=folder).strip()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(words, port, cwd, http=True):
    """A server on loopback, in a process group of its own."""
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (cwd / "server.log").open("w") as log:
        server = subprocess.Popen(
            list(map(str, words)), cwd=cwd, env=environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        for _ in range(600):
            with contextlib.suppress(OSError):
                address = ("127.0.0.1", port)
                (
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health")
                    if http
                    else socket.create_connection(address)
                ).close()
                break
            assert server.poll() is None, (cwd / "server.log").read_text()
            time.sleep(0.2)
        yield server
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, 9)
        server.wait()


def source_of(path, **overrides):
    return open_source(build_study(read_study_file(path, overrides), path.name), path.parent)


def digest_of(cohort):
    return cohort_digest(cohort.ids, cohort.data, cohort.labels)


class Lab:
    """The study is invented, but not declared so: the seal applies to it."""

    def __init__(self, folder, **simulation):
        self.folder = folder
        self.samples, self.counts = simulate(Simulation(**{"genes": 300, "signal": 1.0} | simulation))
        self.study = {
            "name": "trial",
            "samples": {
                "files": ["samples.csv"],
                "id": "id",
                "subject": "subject id",
                "keep": {"visit time": ["BASELINE"]},
            },
            "omics": {"files": ["counts.tsv"], "layout": "features_by_samples", "scale": "counts"},
            "outcome": {"column": "eular response", "positive": "Good", "negative": "None"},
            "clinical": ["ccp status", "rf status"],
            "cohorts": {"column": "cohort", "development": "Cohort 1", "external": "Cohort 2"},
        }
        self.save()

    def save(self):
        self.folder.mkdir(exist_ok=True)
        self.samples.to_csv(self.folder / "samples.csv", index_label="id")
        self.counts.T.to_csv(self.folder / "counts.tsv", sep="\t", index_label="gene")
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.study))

    def words(self, name, *more):
        study = [] if name == "reproduce" else [f"study={self.folder / 'study.yaml'}"]
        return [name, *study, f"workdir={self.folder}", *QUICK, *more]

    def __call__(self, name, *more, fails=False):
        return command(*self.words(name, *more), fails=fails)

    def lock(self, *more):
        return re.search(r"Run ID: +(\w+)", self("lock", *more))[1]

    def moved_to(self, folder):
        """A copy of the whole working folder."""
        other = Lab.__new__(Lab)
        other.folder, other.study = Path(shutil.copytree(self.folder, folder)), json.loads(json.dumps(self.study))
        other.samples, other.counts = self.samples.copy(), self.counts.copy()
        return other

    def collaborator(self, folder):
        """Another laboratory, whose study is this one's external cohort and nothing else."""
        other = Lab.__new__(Lab)
        theirs = self.samples["cohort"] == "Cohort 2"
        other.folder, other.samples, other.counts = folder, self.samples[theirs].copy(), self.counts[theirs].copy()
        other.study = json.loads(json.dumps({key: self.study[key] for key in ("name", "samples", "omics", "outcome")}))
        other.save()
        return other

    def cohort(self, role="development"):
        return source_of(self.folder / "study.yaml").cohort(role)

    @property
    def outputs(self):
        return self.folder / "outputs" / "trial"

    @property
    def summary(self):
        return json.loads((self.outputs / "summary.json").read_text())

    @property
    def submission(self):
        return {path.name: path.read_bytes() for path in (self.outputs / "submission").iterdir()}

    @property
    def predictions(self):
        return pd.read_csv(self.outputs / "submission" / "predictions.csv")

    def entries(self, kind):
        path = self.folder / "ledger.yaml"
        return [e for e in yaml.safe_load_all(path.read_text()) if e["kind"] == kind] if path.exists() else []

    @property
    def looks(self):
        return self.entries("look")

    @property
    def checks(self):
        return self.entries("check")

    @property
    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{self.folder / 'mlflow.db'}")

    def runs(self, stage):
        experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
        return self.client.search_runs(experiments, f"tags.stage = '{stage}'")
