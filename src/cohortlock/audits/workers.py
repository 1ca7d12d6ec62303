"""Running the same function over many tasks: here, on local cores, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits

from cohortlock.errors import CohortlockError

WORTH_PROCESSES = 3  # seconds of work below which starting processes costs more than it saves
FEW_CORES = 4
Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    n_jobs: int | None = -1  # as in joblib: -1 is every core
    scheduler: str | None = None  # a Dask scheduler's address
    threads: bool = True  # whether the work may share a process: it is mostly compiled

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Sequence[Task],
        announce: Callable[[float], None],
    ) -> Iterator[Result]:
        """`function(shared, task)` for each task, in order. The first runs here, to `announce` the time left."""
        import joblib

        started = time.perf_counter()
        first = _single_threaded(function, shared, tasks[0])
        seconds_left = (time.perf_counter() - started) * (len(tasks) - 1)
        cores = joblib.effective_n_jobs(self.n_jobs)
        announce(seconds_left / cores)
        yield first
        if self.scheduler:
            yield from _on_cluster(self.scheduler, function, shared, tasks[1:])
            return
        # Threads start at once and share the data, but take turns outside compiled code; processes do neither.
        if seconds_left > WORTH_PROCESSES and (cores > FEW_CORES or not self.threads):
            with joblib.parallel_config(
                "loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),)
            ):
                pool = joblib.Parallel(cores, return_as="generator", mmap_mode="c")
        else:
            pool = joblib.Parallel(cores if self.threads else 1, backend="threading", return_as="generator")
        with threadpool_limits(1):
            yield from pool(joblib.delayed(function)(shared, task) for task in tasks[1:])


def _end_with(parent: int) -> None:
    """In a worker. Its parent stops it on Ctrl-C; but one that is killed cannot, so each watches for that."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere a parent's id says nothing of whether it lives
        threading.Thread(target=watch, daemon=True).start()


def _single_threaded(function: Callable[[Shared, Task], Result], shared: Shared, task: Task) -> Result:
    with threadpool_limits(1):
        return function(shared, task)


def _on_cluster(
    address: str, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
) -> Iterator[Result]:
    try:
        from distributed import Client
    except ImportError:
        raise CohortlockError('Dask is an optional extra. In the checkout: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CohortlockError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        # As a task's result, not as scattered data, so that the scheduler can make it again if a worker dies.
        held = client.submit(lambda: shared, pure=False)
        for future in [client.submit(_single_threaded, function, held, task, pure=False) for task in tasks]:
            yield future.result()
