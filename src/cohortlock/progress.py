"""How far some long work has got, and the time left: as a bar on a terminal, and otherwise as a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

FIRST_LINE = 3  # seconds
BETWEEN_LINES = 10
Advance = Callable[[int], object]


def unseen(steps: int) -> None:
    """For work that shows no progress."""


@contextmanager
def progress(title: str | None, total: int) -> Iterator[Advance]:
    """Without a title, nothing is shown."""
    if title is None:
        yield unseen
    elif sys.stderr.isatty():
        with tqdm(total=total, desc=title, leave=False, delay=1, bar_format="{l_bar}{bar}| {remaining} left") as bar:
            yield bar.update
    else:
        yield _Lines(title, total).advance


class _Lines:
    def __init__(self, title: str, total: int) -> None:
        self.title = title
        self.total = total
        self.done = 0
        self.started = time.monotonic()
        self.next_line = FIRST_LINE

    def advance(self, steps: int) -> None:
        self.done += steps
        spent = time.monotonic() - self.started
        left = spent * (self.total - self.done) / self.done
        if spent < self.next_line or spent + left < BETWEEN_LINES or left < 1:
            return
        self.next_line = round(spent + BETWEEN_LINES)
        about = f"{left:.0f} seconds" if left < 120 else f"{left / 60:.0f} minutes"
        print(f"{self.title}: {self.done / self.total:.0%} done, about {about} left.", file=sys.stderr, flush=True)
