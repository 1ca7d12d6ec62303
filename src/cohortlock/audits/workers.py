"""Running the same function over many tasks: here, on local cores, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from cohortlock.errors import CohortlockError

WORTH_PROCESSES = 4  # seconds of work below which starting processes costs more than it saves
FEW_CORES = 4
Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


class Workload(NamedTuple):
    seconds: float  # on one core, roughly
    compiled: bool  # mostly, so that it may share a process


@dataclass(frozen=True)
class Workers:
    n_jobs: int | None = -1  # as in joblib: -1 is every core
    scheduler: str | None = None  # a Dask scheduler's address

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task], workload: Workload
    ) -> Generator[Result, None, None]:
        """`function(shared, task)` for each task, in order. Once it is closed, no other task starts."""
        if self.scheduler:
            yield from _on_cluster(self.scheduler, function, shared, tasks)
            return
        import joblib

        cores = joblib.effective_n_jobs(self.n_jobs)
        streaming = {"return_as": "generator", "pre_dispatch": cores, "batch_size": 1}
        # Threads start at once and share the data, but take turns outside compiled code; processes do neither.
        if cores > 1 and workload.seconds > WORTH_PROCESSES and (cores > FEW_CORES or not workload.compiled):
            with joblib.parallel_config(
                "loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),)
            ):
                pool = joblib.Parallel(cores, mmap_mode="c", **streaming)
            yield from _until_closed(pool, function, shared, tasks)
            return
        with threadpool_limits(1), ThreadPoolExecutor(cores) as threads:
            yield from (threads.map if cores > 1 and workload.compiled else map)(partial(function, shared), tasks)


def _until_closed(
    pool: Callable[[Iterator[Any]], Iterator[Result]],
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
) -> Iterator[Result]:
    """Tasks that have started are left to finish, since joblib would kill its processes to stop them."""
    from joblib import delayed

    closed = threading.Event()
    results = pool(delayed(function)(shared, task) for task in tasks if not closed.is_set())
    try:
        for result in results:  # noqa: UP028 (`yield from` would close them)
            yield result
    finally:
        closed.set()
        deque(results, maxlen=0)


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
