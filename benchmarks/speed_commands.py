"""Whole commands as processes: their time and memory."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from common import ROOT, header, row, shared_data, simulated
from pyarrow import csv
from speed_audits import LARGE, UNTUNED

from cohortlock.data.simulate import Simulation, simulate, write_geo_files

from lab import Lab

RELEASE = "34b79e3"  # 0.1.0
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
ENVIRONMENT |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


def measured(words, folder, **variables):
    """Seconds, the peak resident memory of the process and its children in GB, and what it printed."""
    with tempfile.TemporaryFile("w+") as printed:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, words)), cwd=folder, env=ENVIRONMENT | variables, stdout=printed, stderr=subprocess.STDOUT
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.05)
        seconds = time.perf_counter() - started
        printed.seek(0)
        if process.returncode:
            sys.exit(printed.read())
        return seconds, peak / 1e9, printed.read()


def through_mlflow(name, words):
    return ["mlflow", "run", ROOT, "--env-manager", "local", "-e", name, "-P", f"overrides={' '.join(words)}"]


def fresh(words, **variables):
    with tempfile.TemporaryDirectory() as folder:
        return measured(words, folder, **variables)


def standin():
    return ["study=gse129705", f"data_dir={shared_data() / 'gse129705-standin'}", "pins=ignore", "open_external=true"]


def today(*words):
    return fresh(["cohortlock", "run", *words])


@contextlib.contextmanager
def first_release():
    """A function that times its `run`. It comes from this repository's history, and its loops are compiled first."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)

        def run(*words):
            return fresh([sys.executable, "-m", "cohortlock", "run", *words], PYTHONPATH=f"{folder}/src")[0]

        run("protocol.permutations=1")
        yield run


def whole_runs():
    """The mean of two, taken in turns."""
    header("Default run", "0.1.0, s", "Today, s", "Share", "Through `mlflow run`, s", "Peak GB")
    with first_release() as released, tempfile.TemporaryDirectory() as folder:
        write_geo_files(*simulate(Simulation(genes=25370, signal=0, serostatus=0)), Path(folder))
        today("protocol.permutations=1")
        for name, words in {"GSE129705 stand-in": standin(), "null data of its size": [f"data_dir={folder}"]}.items():
            before, now, peak = np.mean([(released(*words), *today(*words)[:2]) for _ in range(2)], axis=0)
            launched = fresh(through_mlflow("run", words))[0]
            row(name, f"{before:.1f}", f"{now:.1f}", f"{now / before:.2f}", f"{launched:.1f}", f"{peak:.2f}")


def steps():
    """The stand-in's run with each step that suits its counts."""
    header("Step", "Seconds", "Times 0.1.0's default run")
    chosen = {
        "classifier": "diagonal_lda svc average elastic_net random_forest lightgbm xgboost",
        "normalisation": "log_cpm ranks tmm median_of_ratios",
        "selection": "f_test cohens_d top_variance pca gene_sets all",
    }
    words = [[f"{group}={name}"] for group, names in chosen.items() for name in names.split()]
    genes = "[ACTB,B2M,GAPDH]"
    words += [
        ["normalisation=reference_genes", f"normalisation.genes={genes}"],
        ["selection=fixed", f"selection.features={genes}"],
    ]
    with first_release() as released:
        before = released(*standin())
    row("0.1.0's default run", f"{before:.0f}", "1.0")
    for own in words:
        seconds = today(*standin(), *own)[0]
        row(f"`{own[0]}`", f"{seconds:.0f}", f"{seconds / before:.1f}")


def memory():
    header("Default run", "Matrix, GB", "Peak GB", "3 x matrix + 0.6", "Seconds")
    for n, p in [LARGE, (3000, 20000)]:
        with tempfile.TemporaryDirectory() as folder:
            table, counts = simulated(n, p)
            lab = Lab(Path(folder))
            table.to_csv(lab.folder / "samples.csv", index_label="id")
            columns = {"gene": list(counts.columns), **dict(zip(counts.index, counts.to_numpy(), strict=True))}
            csv.write_csv(pa.table(columns), lab.folder / "counts.tsv", csv.WriteOptions(delimiter="\t"))
            seconds, peak, _ = today(f"study={folder}/study.yaml", "open_external=true")
        matrix = n * p * 8 / 1e9
        row(f"{n:,} x {p:,}", f"{matrix:.2f}", f"{peak:.2f}", f"{3 * matrix + 0.6:.2f}", f"{seconds:.0f}")


def commands():
    """The primary recipe on 5 x 10 folds. The audit runs both tests with 20 permutations; `audits` times 500."""
    names = ["inspect", "develop", "compare", "audit", "explain", "lock", "check", "final", "reproduce"]
    names += ["panel", "plan", "export"]
    header("Shape", "Through", *names)
    for (n, p), interfaces in {UNTUNED: ["CLI", "`mlflow run`"], LARGE: ["CLI"]}.items():
        for interface in interfaces:
            with tempfile.TemporaryDirectory() as folder:
                write_geo_files(*simulated(n, p), Path(folder))
                words, found = [f"data_dir={folder}", "protocol.permutations=20"], []
                for name in names:
                    own = words + (re.findall(r"run_id=\w+", found[-1][2]) if name == "reproduce" else [])
                    own += [f"out={folder}/lock.json"] * (name == "export")
                    found.append(
                        measured(
                            ["cohortlock", name, *own] if interface == "CLI" else through_mlflow(name, own), folder
                        )
                    )
            row(
                f"{n} x {p:,}",
                interface,
                *(f"{each[0]:.1f}" for each in found),
            )
