"""Mistakes that a user can put right."""

from collections.abc import Iterable


class CohortlockError(ValueError):
    """A problem with the inputs or the request. Shown as one message, without a traceback."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items, and count the rest."""
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
