"""Downloading a study's pinned files, and holding them to their hashes."""

import hashlib
import tempfile
from pathlib import Path

from cohortlock.data.study import Pin
from cohortlock.errors import CohortlockError


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download_absent(pins: tuple[Pin, ...], folder: Path) -> None:
    """Fetch the files that are not in `folder`. A file appears there only when it is whole."""
    for pin in (pin for pin in pins if not (folder / pin.file).exists()):
        import pooch

        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            partial = Path(scratch) / "download"
            try:
                pooch.HTTPDownloader(progressbar=True, timeout=30)(pin.url, str(partial), None)
            except OSError as error:
                addresses = "".join(f"\n  {each.url}" for each in pins)
                raise CohortlockError(
                    f"The download failed ({type(error).__name__}). Fetch{addresses}\nand put the files in {folder}"
                ) from None
            partial.replace(folder / pin.file)


def broken_pins(pins: tuple[Pin, ...], folder: Path) -> str:
    """What differs from the pins; empty if nothing does."""
    return "\n".join(
        f"{folder / pin.file} is not the pinned file.\n  expected SHA-256 {pin.sha256} ({pin.bytes:,} bytes)\n"
        f"  found    SHA-256 {found} ({(folder / pin.file).stat().st_size:,} bytes)"
        for pin in pins
        if (found := sha256_of(folder / pin.file)) != pin.sha256
    )
