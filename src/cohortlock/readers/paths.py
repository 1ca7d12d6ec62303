"""The files that a study's names and patterns stand for."""

import glob
from collections.abc import Iterable
from pathlib import Path


def files_named(file: str, folder: Path) -> dict[str, Path]:
    """The one file of that name, or else each that fits it as a pattern. They are keyed as a study would name them."""
    own = Path(file).expanduser()
    if (folder / own).is_file():
        return {file: folder / own}
    fitting = sorted(glob.glob(str(own), root_dir=folder, recursive=True))  # noqa: PTH207
    return {Path(name).as_posix(): folder / name for name in fitting if (folder / name).is_file()}


def all_there(files: Iterable[str], folder: Path) -> bool:
    return all(files_named(file, folder) for file in files)
