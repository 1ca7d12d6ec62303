"""What the benchmarks share: the real cohorts, the default protocol, and Markdown tables."""

import os
import sys
import time
from pathlib import Path

from cohortlock.commands.request import parse_request
from cohortlock.data.simulate import Simulation, simulate
from cohortlock.readers.source import open_source
from cohortlock.readers.study_file import build_study, read_study_file

ROOT = Path(__file__).resolve().parents[1]
# The peer and the null studies are the tests'. Worker processes inherit this path.
sys.path.insert(0, str(ROOT / "tests" / "support"))


def shared_data():
    if "COHORTLOCK_SHARED" not in os.environ:
        sys.exit("Set COHORTLOCK_SHARED to the folder of test cohorts; see docs/benchmarks.md.")
    return Path(os.environ["COHORTLOCK_SHARED"]).resolve() / "data"


def source_of(name):
    path = shared_data() / name / "study.yaml"
    return open_source(build_study(read_study_file(path, {}), name), path.parent)


DEFAULT = parse_request("run", [])


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def simulated(n, p):
    """A sample table and counts: n development subjects, then ten external ones."""
    table, counts = simulate(Simulation(genes=p, development=(n - n // 2, n // 2), external=(5, 5)))
    return table[: n + 10], counts[: n + 10]
