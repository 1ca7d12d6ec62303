"""Moving finished results into the output folder."""

import shutil
from pathlib import Path

RESULTS = ("figures", "tables", "report.html", "summary.json", "submission")


def move_into(built: Path, target: Path, *, whole: bool) -> None:
    """Each result appears complete or not at all. `whole` removes those not rebuilt. Hold the outputs' lock."""
    incoming = target / ".incoming"
    retired = target / ".retired"
    _finish_swap(target)
    shutil.copytree(built, incoming)
    retired.mkdir()
    for name in RESULTS:
        outdated = (incoming / name).exists() or (whole and name != "submission")
        if (target / name).exists() and outdated:
            (target / name).rename(retired / name)
        if (incoming / name).exists():
            (incoming / name).rename(target / name)
    _finish_swap(target)


def _finish_swap(target: Path) -> None:
    """Even an interrupted one. Files that a user put beside the submission stay there."""
    old = target / ".retired" / "submission"
    new = target / "submission"
    if old.exists() and not new.exists():
        old.rename(new)
    for file in old.iterdir() if old.exists() else ():
        if not (new / file.name).exists():
            file.rename(new / file.name)
    for scratch in (".incoming", ".retired"):
        shutil.rmtree(target / scratch, ignore_errors=True)
