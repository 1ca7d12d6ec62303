"""Fetching one file, and its hash."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

RETRIES = 2


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def downloader() -> Callable[..., None]:
    """Some servers call a .gz file's own compression an encoding, which a client would undo."""
    import pooch

    def keep_compressed(response: Any, **_: Any) -> None:
        response.raw.headers.discard("Content-Encoding")

    options = {"headers": {"Accept-Encoding": "identity"}, "hooks": {"response": keep_compressed}}
    fetch: Callable[..., None] = pooch.HTTPDownloader(timeout=30, **options)
    return fetch


def download(url: str, path: Path, sha256: str | None, fetch: Callable[..., None]) -> None:
    """Tried three times. Nothing is kept unless `fetch` succeeds and the hash is right."""
    import pooch

    pooch.Pooch(path.parent, "", {path.name: sha256}, {path.name: url}, RETRIES).fetch(path.name, downloader=fetch)
