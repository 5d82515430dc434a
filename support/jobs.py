"""Running many tasks over the same data: in this process, on the local cores, or on a Dask cluster.

loky and Dask are called directly, because joblib leaves idle workers holding their copies of the data, lets
them outlive a killed parent, and runs the tasks locally when a cluster has a single core.
"""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from gayau.support.errors import GayauError
from gayau.support.messages import track

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")
Submit = Callable[[Any], Future[Any]]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_CONNECT_SECONDS = 10
"""Long enough for a slow network, and short enough to report a mistyped address soon."""


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """The number of local processes. The default is one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler to use instead."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise GayauError(f"--jobs must be at least 1, not {self.jobs}.")

    def run(
        self, work: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task], description: str
    ) -> Iterator[tuple[int, Result]]:
        """Yield each task's index and result as it finishes. `shared` is sent once to each worker."""
        if tasks:
            yield from track(self._results(work, shared, tasks), description, len(tasks))

    def _results(
        self, work: Callable[..., Any], shared: Any, tasks: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        jobs = min(self.jobs or _cores(), len(tasks))
        if jobs == 1 and not self.scheduler:
            yield from enumerate(work(shared, task) for task in tasks)
            return
        job = _Job(work, shared)
        with _cluster(self.scheduler, job) if self.scheduler else _processes(jobs, job) as submit:
            futures = {submit(task): index for index, task in enumerate(tasks)}
            for future in as_completed(futures):
                yield futures.pop(future), future.result()


def _cores() -> int:
    import loky

    return loky.cpu_count()


@dataclass(frozen=True, eq=False)
class _Job:
    """A function, with the data that all of its tasks share."""

    work: Callable[..., Any]
    shared: Any

    def run(self, task: Any) -> Any:
        return self.work(self.shared, task)

    def __reduce__(self) -> tuple[Callable[[bytes], "_Job"], tuple[bytes]]:
        # Plain pickle, which Dask tries first, would pickle a user's class by name and not by value.
        import cloudpickle

        return _unpickle, (cloudpickle.dumps((self.work, self.shared)),)


def _unpickle(packed: bytes) -> _Job:
    return _Job(*pickle.loads(packed))


@contextmanager
def _processes(jobs: int, job: _Job) -> Iterator[Submit]:
    import loky

    earlier_threads = set(threading.enumerate())
    executor = loky.ProcessPoolExecutor(
        jobs, initializer=_start_worker, initargs=(os.getpid(), job), env=_ONE_THREAD
    )

    def submit(task: Any) -> Future[Any]:
        with _sigint_blocked():
            return executor.submit(_run_in_worker, task)

    try:
        yield submit
    except BrokenExecutor as error:
        raise GayauError(
            "A worker process died, probably for lack of memory. Try --jobs 1.", "too_large"
        ) from error
    finally:
        executor.shutdown(kill_workers=True)
        # This daemon thread frees the queue's semaphores. If Python exits meanwhile, loky warns of a leak.
        for thread in set(threading.enumerate()) - earlier_threads:
            if thread.name == "QueueFeederThread":
                thread.join(timeout=1)


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """Block SIGINT. Workers started meanwhile inherit that, so Ctrl-C makes them print no traceback."""
    if sys.platform == "win32":
        yield
        return
    # Starting the resource tracker unblocks the signal, so it must start first.
    resource_tracker.ensure_running()
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


_worker_job: list[_Job] = []
"""In a worker process, the one job that it was started with."""


def _start_worker(parent: int, job: _Job) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=exit_with_parent, daemon=True).start()
    _worker_job.append(job)


def _run_in_worker(task: Any) -> Any:
    return _worker_job[0].run(task)


@contextmanager
def _cluster(address: str, job: _Job) -> Iterator[Submit]:
    try:
        from distributed import Client
    except ImportError as error:
        raise GayauError("--scheduler needs Dask. Install it with: pip install distributed") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GayauError(f"No Dask scheduler answers at {address}. Check the address.", "network") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise GayauError(
                f"The scheduler at {address} has no workers. Start some with 'dask worker'.", "network"
            ) from error
        [remote_job] = client.scatter([job], broadcast=True, hash=False)
        executor = client.get_executor(pure=False)
        yield lambda task: executor.submit(_Job.run, remote_job, task)
