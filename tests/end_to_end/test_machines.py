"""A folder that cannot be written, and audits that are stopped."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil

from lab import copy_checkout, process

LONG = ["protocol.permutations=50000", "protocol.stop_early=false", "classifier=lightgbm"]


def test_without_a_writable_cache(lab, tmp_path_factory):
    """D3. A file where each cache's folder would be stops even the superuser."""
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    for package in checkout.rglob("__init__.py"):
        process("rm", "-rf", package.parent / "__pycache__")
        (package.parent / "__pycache__").touch()
    nowhere = str(checkout / "README.md")
    environment = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "NUMBA_CACHE_DIR": nowhere}
    assert "Run ID" in process(sys.executable, checkout / "src/run.py", *lab.words("develop"), env=environment)


def test_workers_end_when_the_audit_is_killed(lab):
    """D4."""
    words = [word for word in lab.words("audit") if not word.startswith(("protocol.permutations", "n_jobs"))]
    words += [*LONG, "n_jobs=2"]
    audit = psutil.Popen([sys.executable, "-m", "cohortlock", *words], stderr=subprocess.DEVNULL)
    workers = []
    try:
        while sum(sum(child.cpu_times()[:2]) > 3 for child in workers) < 2:
            assert audit.poll() is None
            time.sleep(0.5)
            workers = audit.children(recursive=True)
        audit.kill()
        audit.wait()
        alive = psutil.wait_procs(workers, timeout=20)[1]
        assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
    finally:
        for started in (audit, *workers):
            with contextlib.suppress(psutil.NoSuchProcess):
                started.kill()


def test_a_long_audit_says_so_and_stops_cleanly_on_ctrl_c(lab):
    words = [word for word in lab.words("audit") if not word.startswith(("protocol.permutations", "n_jobs"))]
    audit = subprocess.Popen(
        [sys.executable, "-m", "cohortlock", *words, *LONG],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert any(line.startswith("Permutation test") and "left" in line for line in audit.stderr)
    time.sleep(1)
    os.killpg(audit.pid, signal.SIGINT)
    said = audit.communicate(timeout=60)[1]
    assert (audit.returncode, said.strip()) == (130, "Interrupted. Finished runs are kept.")
    assert [run.info.status for run in lab.runs("audit")] == ["KILLED"]
