"""Invented cohorts with a known signal, in the file formats of GSE129705."""

import gzip
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

COUNTS_FILE = "simulated_counts.txt.gz"
SERIES_FILE = "simulated_series_matrix.txt.gz"
MODULES = 10


@dataclass(frozen=True)
class Simulation:
    seed: int = field(default=1, metadata={"ge": 0})
    genes: int = field(default=5000, metadata={"ge": 20, "le": 250_000})
    signal: float = field(default=0.5, metadata={"ge": 0, "le": 10})  # log fold change of one gene in 25
    serostatus: float = field(default=1.0, metadata={"ge": 0, "le": 10})  # its log odds ratio with response
    shift: float = field(default=0.2, metadata={"ge": 0, "le": 10})  # SD of each gene's change between cohorts
    development: tuple[int, int] = (18, 16)  # responders, others
    external: tuple[int, int] = (18, 11)


def simulate(settings: Simulation) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A sample table and a samples x genes count matrix: two cohorts, each at baseline and month 3.

    Counts are negative binomial around correlated gene modules. Month 3 always separates the outcomes, so
    that a leak would show.
    """
    rng = np.random.default_rng(settings.seed)
    genes = settings.genes
    sizes = [*settings.development, *settings.external]
    response = np.repeat([1, 0, 1, 0], sizes)
    cohort = np.repeat([1, 1, 2, 2], sizes)
    subjects = [f"C{c}-{i + 1}" for i, c in enumerate(cohort)]
    seropositive = rng.logistic(size=(2, len(cohort))) < 0.5 + settings.serostatus * (response - 0.5)
    level = rng.normal(3.5, 2, genes)
    loadings = rng.normal(0, 0.3, (MODULES, genes)) * (rng.random((MODULES, genes)) < 0.2)
    effect = rng.choice([-1, 1], genes) * (rng.permutation(genes) < genes / 25)
    shift = rng.normal(0, settings.shift, genes)
    dispersion = rng.uniform(0.05, 0.4, genes)
    tables = []
    counts = []
    for suffix, visit, signal in [("BL", "BASELINE", settings.signal), ("MO3", "MONTH 3", 2.0)]:
        strength = signal * (response + rng.normal(0, 0.5, len(cohort)))  # subjects differ in how much they show it
        log_mean = level + rng.normal(size=(len(cohort), MODULES)) @ loadings + rng.normal(0, 0.3, (len(cohort), 1))
        log_mean += np.outer(strength, effect) + np.outer(cohort == 2, shift)
        counts.append(rng.poisson(rng.gamma(1 / dispersion, np.exp(log_mean.clip(max=20)) * dispersion)))
        columns = {
            "subject id": subjects,
            "visit time": visit,
            "eular response": np.where(response, "Good", "None"),
            "cohort": [f"Cohort {c}" for c in cohort],
            "ccp status": np.where(seropositive[0], "Positive", "Negative"),
            "rf status": np.where(seropositive[1], "Positive", "Negative"),
        }
        tables.append(pd.DataFrame(columns, index=[f"{subject}-{suffix}" for subject in subjects]))
    table = pd.concat(tables)
    return table, pd.DataFrame(np.vstack(counts), table.index, [f"SIM{i + 1:06}" for i in range(genes)])


def write_geo_files(table: pd.DataFrame, counts: pd.DataFrame, folder: Path) -> None:
    """Write a series matrix and a featureCounts table."""

    def line(tag: str, cells: list[str]) -> str:
        return "\t".join([tag, *(f'"{cell}"' for cell in cells)])

    lines = [line("!Series_title", ["SIMULATED: no value is real"]), line("!Sample_title", list(table.index))]
    lines += [line("!Sample_characteristics_ch1", [f"{key}: {cell}" for cell in table[key]]) for key in table]
    lines += ["!series_matrix_table_begin", line('"ID_REF"', list(table.index)), "!series_matrix_table_end", ""]
    annotation = pd.DataFrame({"Chr": "chr1", "Start": 1, "End": 1000, "Strand": "+", "Length": 1000}, counts.columns)
    matrix = annotation.join(counts.T).to_csv(sep="\t", index_label="Geneid", lineterminator="\n")
    for name, text in [(SERIES_FILE, "\n".join(lines)), (COUNTS_FILE, matrix)]:
        (folder / name).write_bytes(gzip.compress(text.encode(), compresslevel=1, mtime=0))


def simulate_once(settings: Simulation, folder: Path) -> None:
    """Make `folder` with the simulated files in it, unless it exists."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    write_geo_files(*simulate(settings), scratch)
    scratch.chmod(folder.parent.stat().st_mode)
    try:
        scratch.rename(folder)
    except OSError:  # another process got there first, with the same bytes
        shutil.rmtree(scratch)
