"""The docs' commands, run in a copy of the checkout.

The copy has small audits, and its GSE129705 addresses point to simulated files on loopback.
"""

import hashlib
import http.server
import json
import re
import shutil
import sys
import threading
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import yaml

from cohortlock.data.simulate import COUNTS_FILE, SERIES_FILE, write_geo_files

from lab import FOUR, ROOT, Lab, command, copy_checkout, process

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ELSEWHERE = re.compile(r"^(scripts/test|.* -e ui ).*", re.MULTILINE)  # these tests themselves; test_browser.py


@pytest.fixture
def checkout(tmp_path):
    lab, programs = Lab(copy_checkout(tmp_path / "checkout")), tmp_path / "checkout/.venv/bin"
    programs.mkdir(parents=True)
    shutil.copy(ROOT / "environment.txt", programs.parent)
    (programs / "activate").touch()
    for name, target in {"pip": "-m pip", "cohortlock": lab.folder / "src/run.py"}.items():
        (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {target} "$@"\n')
        (programs / name).chmod(0o755)
    protocol = lab.folder / "conf/protocol/default.yaml"
    protocol.write_text(re.sub(r"(permutations|bootstraps): \d+", r"\1: 20", protocol.read_text()))
    served = Lab(tmp_path / "served", seed=2)
    write_geo_files(served.samples, served.counts, served.folder)
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=served.folder)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    study = yaml.safe_load((path := lab.folder / "conf/study/gse129705.yaml").read_text())
    for pin, name in zip(study["pins"], (COUNTS_FILE, SERIES_FILE), strict=True):
        pin |= {
            "url": f"http://127.0.0.1:{server.server_port}/{name}",
            "sha256": hashlib.sha256((served.folder / name).read_bytes()).hexdigest(),
        }
    path.write_text(yaml.safe_dump(study))
    (lab.folder / "study.yaml").unlink()
    yield lab
    server.shutdown()
    server.server_close()


def follow(page, folder):
    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / page).read_text()):
        if language == "yaml":  # lines to put into the file that the first one names
            path = folder / block.split()[1]
            keys = yaml.safe_load(path.read_text()) if path.exists() else {}
            for key, value in yaml.safe_load(block).items():
                keys[key] = keys.get(key, {}) | value if isinstance(value, dict) else value
            path.write_text(yaml.safe_dump(keys))
        elif language == "python":
            process(sys.executable, "-c", block, cwd=folder)
        for line in ELSEWHERE.sub("", block).splitlines() if language == "sh" else ():
            if "run_id=ID" in line.partition("#")[0]:
                summary = json.loads((folder / "outputs/gse129705/summary.json").read_text())
                line = line.replace("run_id=ID", f"run_id={summary['run_id']}")
            process("bash", "-ec", f'PATH="$PWD/.venv/bin:$PATH"\n{line}', cwd=folder)


def test_the_readme_and_your_own_study(checkout):
    checkout.samples[-3:].to_csv(checkout.folder / "new_samples.csv", index_label="id")
    checkout.counts[-3:].T.to_csv(checkout.folder / "new_counts.tsv", sep="\t")
    follow("README.md", checkout.folder)
    for study in ("demo", "gse129705", "checkout"):
        assert sorted(path.name for path in (checkout.folder / "outputs" / study / "submission").iterdir()) == FOUR
    follow("docs/own-study.md", checkout.folder)
    assert len((checkout.folder / "scores.csv").read_text().splitlines()) == 4


def test_the_benchmark_page(checkout, tmp_path):
    follow("docs/gse129705.md", checkout.folder)
    submission = checkout.folder / "outputs/gse129705/submission"
    script = shutil.copy(submission / "analysis.py", tmp_path)
    process(sys.executable, script, cwd=tmp_path, env={"NUMBA_DISABLE_JIT": "1"})  # it downloads its own inputs
    assert (tmp_path / "result.md").read_bytes() == (submission / "result.md").read_bytes()


def test_the_proteomics_page(checkout, shared):
    shutil.copy(shared / "data/atrpred/ra_tot.csv", checkout.folder)
    follow("docs/proteomics.md", checkout.folder)
    assert "may be noise" in (checkout.folder / "outputs/atrpred/report.html").read_text()


def test_the_panel_page(checkout, shared):
    for path in (shared / "data/tb").glob("GSE*"):
        shutil.copy(path, checkout.folder)
    follow("docs/panels.md", checkout.folder)
    outputs = checkout.folder / "outputs/tb"
    assert pd.read_csv(outputs / "panel/tables/panel.csv")["features"].tolist() == [1, 2, 3, 5, 10, 20, 50, 800]
    assert (pd.read_csv(outputs / "tables/model.csv")["kind"] == "feature").sum() == 5
    rows = pd.read_csv(outputs / "submission/predictions.csv", index_col=0)
    right = rows.query("split == 'external' and model == 'omics_only'")["predicted_probability"]
    by_hand = pd.read_csv(checkout.folder / "by_hand.csv", index_col=0).squeeze()
    assert (by_hand[right.index] - right).abs().max() < 1e-6


def test_tb_goes_from_init_to_a_report_with_four_lines_edited(shared, tmp_path):
    folder, study = shared / "data/tb", tmp_path / "tb.yaml"
    command("init", folder / "*_samples.csv", folder / "*_counts.tsv.gz", f"out={study}")
    edits = {
        r"# keep: .*": "keep: {TBStatus: [PTB, LTBI]}",
        r"outcome: .*": "outcome: {column: TBStatus, positive: PTB, negative: LTBI}",
        r"clinical: .*": "clinical: [sex_inferred_from_counts]",
        r"# cohorts: .*": "cohorts: {column: GeographicalRegion, development: UK, external: South Africa}",
    }
    for pattern, line in edits.items():
        study.write_text(re.sub(pattern, line, study.read_text()))
    command("run", f"study={study}", f"workdir={tmp_path}", "protocol=quick", "open_external=true")
    assert "C improves on the clinical model A" in (tmp_path / "outputs/tb/report.html").read_text()


def test_every_page_with_commands_is_followed_and_links_resolve():
    with_commands = {page.name for page in PAGES if re.search(r"```(sh|python)", page.read_text())}
    assert with_commands == set(re.findall(r'follow\("(?:docs/)?(\S+)"', Path(__file__).read_text()))
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page.name, link)
