"""Downloading a study's pinned files, and holding them to their hashes."""

import gzip
import zlib
from pathlib import Path

from cohortlock.errors import CohortlockError
from cohortlock.readers.download import RETRIES, download, downloader, sha256_of
from cohortlock.readers.study import Pin


def download_absent(pins: tuple[Pin, ...], folder: Path, *, any_hash: bool) -> None:
    """A download is kept only if it is the pinned file. With `any_hash`, it need only look whole."""
    for pin in pins:
        if (folder / pin.file).exists():
            continue
        try:
            _download_pinned(pin, folder, any_hash)
        except (OSError, ValueError) as error:
            addresses = "".join(f"\n  {each.url}" for each in pins)
            raise CohortlockError(
                f"The download failed {RETRIES + 1} times, and nothing of {pin.file} was kept: {error}\n"
                f"Try again, or fetch{addresses}\nand put the files in {folder}"
            ) from None


def _download_pinned(pin: Pin, folder: Path, any_hash: bool) -> None:
    def fetch_and_check(url: str, partial: str, registry: object) -> None:
        downloader()(url, partial, registry)
        received = Path(partial)
        if sha256_of(received) == pin.sha256:
            return
        _refuse_damaged(received, pin)
        if not any_hash:
            raise ValueError(f"it is not the pinned file.\n{_both_hashes(pin, received)}\nWith pins=ignore it is kept.")

    download(pin.url, folder / pin.file, None, fetch_and_check)


def _refuse_damaged(received: Path, pin: Pin) -> None:
    content = received.read_bytes()
    if content.lstrip()[:14].lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise ValueError("the server sent a web page.")
    try:
        content = gzip.decompress(content) if pin.file.endswith(".gz") else content
    except (OSError, EOFError, zlib.error):
        content = b""
    if not content:
        raise ValueError(f"it is cut short or damaged, at {received.stat().st_size:,} bytes of {pin.bytes:,}.")


def _both_hashes(pin: Pin, path: Path) -> str:
    expected = f"  expected SHA-256 {pin.sha256} ({pin.bytes:,} bytes)"
    return f"{expected}\n  found    SHA-256 {sha256_of(path)} ({path.stat().st_size:,} bytes)"


def broken_pins(pins: tuple[Pin, ...], folder: Path) -> str:
    """What differs from the pins; empty if nothing does."""
    return "\n".join(
        f"{folder / pin.file} is not the pinned file.\n{_both_hashes(pin, folder / pin.file)}"
        for pin in pins
        if sha256_of(folder / pin.file) != pin.sha256
    )
