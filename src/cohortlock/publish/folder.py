"""Moving finished results into an output folder, without harm to anything else in it."""

import shutil
from collections.abc import Collection
from pathlib import Path

from cohortlock.readers.download import sha256_of

RESULTS = ("figures", "tables", "report.html", "summary.json", "submission")


def result_hashes(folder: Path) -> dict[Path, str]:
    """The SHA-256 of each file that lies where results do, by its path within the folder."""
    paths = [path for name in RESULTS for path in (folder / name, *(folder / name).rglob("*"))]
    return {path.relative_to(folder): sha256_of(path) for path in paths if path.is_file()}


def in_the_way(built: Path, target: Path, ours: Collection[str]) -> list[Path]:
    """Files that the results would replace, and whose hashes are not among those that we wrote."""
    new = result_hashes(built)
    return [path for path, old in result_hashes(target).items() if old not in ours and new.get(path, old) != old]


def move_into(built: Path, target: Path, ours: Collection[str], *, whole: bool) -> None:
    """Each result appears complete or not at all. `whole` removes those not rebuilt. Hold the outputs' lock."""
    incoming = target / ".incoming"
    retired = target / ".retired"
    shutil.copytree(built, incoming)
    retired.mkdir()
    for name in RESULTS:
        outdated = (incoming / name).exists() or (whole and name != "submission")
        if (target / name).exists() and outdated:
            (target / name).rename(retired / name)
        if (incoming / name).exists():
            (incoming / name).rename(target / name)
    finish_swap(target, ours)


def finish_swap(target: Path, ours: Collection[str]) -> None:
    """Even an interrupted one. Whatever we did not write goes back to its place."""
    retired = target / ".retired"
    if (retired / "submission").exists() and not (target / "submission").exists():
        (retired / "submission").rename(target / "submission")
    for path, sha256 in result_hashes(retired).items():
        if sha256 not in ours:
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (retired / path).replace(target / path)
    for scratch in (".incoming", ".retired"):
        shutil.rmtree(target / scratch, ignore_errors=True)
