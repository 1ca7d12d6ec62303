"""Whole commands as processes: time, the share spent on tracking, and memory."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import psutil
from common import ROOT, header, row, shared_data, simulated, source_of, timed
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from speed_audits import FOLDS, LARGE, SMALL, UNTUNED, SameFolds, peer_audit

from cohortlock.data.simulate import write_geo_files
from cohortlock.readers.source import open_source
from cohortlock.readers.study_file import build_study, read_study_file

import oracle

SAMPLED = """
import sys, threading, time, traceback
from cohortlock.cli import main
seconds = [0.0]
def sample():
    while True:
        started = time.perf_counter()
        time.sleep(0.02)
        stack = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident])
        files = [frame.f_code.co_filename for frame, _ in stack]
        seconds[0] += (time.perf_counter() - started) * any("/mlflow/" in f or "/tracking/" in f for f in files)
threading.Thread(target=sample, daemon=True).start()
main()
print("tracking", seconds[0])
"""
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
ENVIRONMENT |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


def measured(words, folder):
    """Seconds, the peak resident memory of the process and its children in GB, and what it printed."""
    with tempfile.TemporaryFile("w+") as printed:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, words)), cwd=folder, env=ENVIRONMENT, stdout=printed, stderr=subprocess.STDOUT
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


def numeric(cohort):
    columns = [
        np.where(v == "", np.nan, v == v[v != ""][0]) if v.dtype == object else v
        for v in cohort.data.covariates.values()
    ]
    return np.column_stack(columns)


def plain_default_run(folder):
    """Both audits for three of the five candidates, and nothing else: less than the run does."""
    study = build_study(read_study_file(ROOT / "conf/study/gse129705.yaml", {}), "gse129705")
    cohort = open_source(study, folder).cohort("development")
    X, seconds = np.column_stack([numeric(cohort), oracle.capped_cpm(cohort.data.values)]), 0
    for selection, k in [("moderated_t", 800), ("moderated_t", 20), ("f_test", 50)]:
        peer = oracle.Weighted(
            oracle.omics_pipeline("capped_cpm", selection, k, "ridge", oracle.QUICK), 2, oracle.QUICK
        )
        seconds += 2 * peer_audit(peer, X, cohort.labels)[0]
    return seconds


def plain_paper_run():
    """Both audits, the combined views, the top-k runs, SHAP and permutation importance: less than the run does."""
    import shap

    cohort = source_of("altra-standin").cohort("development")
    X, y, q = np.column_stack([numeric(cohort), cohort.data.values]), cohort.labels, len(cohort.data.covariates)

    def pipeline(name, k=30):
        return make_pipeline(oracle.Joint(q, k), oracle.Learner(name, solver=oracle.QUICK))

    def the_rest():
        for name, k in [("svc", 30), ("ridge", 30), ("lightgbm", 20), ("lightgbm", 30), ("lightgbm", 49)]:
            cross_val_score(pipeline(name, k), X, y, cv=SameFolds(FOLDS), scoring="roc_auc", n_jobs=-1)
        svc, booster = pipeline("svc").fit(X, y), pipeline("lightgbm").fit(X, y)
        design = svc[0].transform(X)
        shap.TreeExplainer(booster[1].booster_).shap_values(design[:, :-1])
        shap.KernelExplainer(svc[1].decision_function, shap.kmeans(design, 10)).shap_values(
            design, nsamples=200, silent=True
        )
        permutation_importance(svc[1], design, y, scoring="roc_auc", n_repeats=100, n_jobs=-1)

    with warnings.catch_warnings(action="ignore"):
        return 2 * peer_audit(pipeline("svc"), X, y)[0] + timed(the_rest)[0]


def whole_runs():
    standin = shared_data() / "gse129705-standin"
    default = ["study=gse129705", f"data_dir={standin}", "pins=ignore", "open_external=true"]
    paper = [f"study={shared_data() / 'altra-standin/study.yaml'}", "protocol=proteomics_paper"]
    header("Run", "scikit-learn, s", "CLI, s", "Ratio", "`mlflow run`, s", "Tracking share", "Peak GB")
    for name, words, peer in [
        ("default, GSE129705 stand-in", default, lambda: plain_default_run(standin)),
        ("proteomics_paper, ALTRA stand-in", paper, plain_paper_run),
    ]:
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            seconds, peak, printed = measured([sys.executable, "-c", SAMPLED, "run", *words], one)
            launched = measured(through_mlflow("run", words), other)[0]
        theirs, tracking = peer(), float(re.search(r"tracking (\S+)", printed)[1])
        row(
            name,
            f"{theirs:,.0f}",
            f"{seconds:.1f}",
            f"{theirs / seconds:.1f}",
            f"{launched:.1f}",
            f"{tracking / seconds:.0%}",
            f"{peak:.2f}",
        )
    header("Permutations in the default stand-in run", "Peak GB")
    for count in (50, 1000):
        with tempfile.TemporaryDirectory() as folder:
            row(count, f"{measured(['cohortlock', 'run', *default, f'protocol.permutations={count}'], folder)[1]:.2f}")


def commands():
    """The primary recipe on 5 x 10 folds. The audit runs both tests with 20 permutations; `audits` times 500."""
    names = ["inspect", "develop", "compare", "audit", "explain", "lock", "final", "reproduce"]
    header("Shape", "Through", *names, "Peak GB")
    for n, p in [*SMALL, UNTUNED, LARGE]:
        for interface in ("CLI", "`mlflow run`"):
            with tempfile.TemporaryDirectory() as folder:
                write_geo_files(*simulated(n, p), Path(folder))
                words, found = [f"data_dir={folder}", "protocol.permutations=20"], []
                for name in names:
                    words += re.findall(r"run_id=\w+", found[-1][2]) if name == "reproduce" else []
                    found.append(
                        measured(
                            ["cohortlock", name, *words] if interface == "CLI" else through_mlflow(name, words), folder
                        )
                    )
            row(
                f"{n} x {p:,}",
                interface,
                *(f"{each[0]:.1f}" for each in found),
                f"{max(each[1] for each in found):.2f}",
            )
