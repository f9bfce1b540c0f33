"""Thread-level parallelism for independent linear algebra tasks, and batching."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

MAX_WORKER_COUNT = 8  # bounds memory, since each worker allocates its own p×p matrices


@cache
def _get_blas_controller() -> ThreadpoolController:
    # SciPy bundles a second BLAS library, which the controller finds only if it is already loaded.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_library_threads(thread_count: int) -> Iterator[None]:
    """Limit BLAS, and torch if it is loaded, to `thread_count` threads. A limit of 1 makes `map_in_threads` serial."""
    with ExitStack() as exit_stack:
        torch = sys.modules.get("torch")
        if torch is not None:
            exit_stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(thread_count)
        exit_stack.enter_context(_get_blas_controller().limit(limits=thread_count))
        yield


def get_thread_count() -> int:
    """Return the number of cores to use, which is the BLAS thread limit."""
    return max((library["num_threads"] for library in _get_blas_controller().info()), default=1)


def map_in_threads[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, with at most one more task outstanding than there are workers.

    The BLAS threads are divided among the workers, because concurrent factorisations scale better than the threads
    within one. A call from outside the main thread, such as a nested call, is serial.
    """
    thread_count = 1
    if len(items) > 1 and threading.current_thread() is threading.main_thread():
        thread_count = get_thread_count()
    worker_count = min(thread_count, len(items), MAX_WORKER_COUNT)
    if worker_count <= 1:
        yield from map(function, items)
        return
    with limit_library_threads(thread_count // worker_count), ThreadPoolExecutor(worker_count) as executor:
        yield from executor.map(function, items, buffersize=worker_count)


def split_into_batches(item_count: int, batch_size: int) -> list[slice]:
    """Return consecutive slices that cover `range(item_count)`. A `batch_size` below 1 is treated as 1."""
    batch_size = max(1, batch_size)
    return [slice(start, min(start + batch_size, item_count)) for start in range(0, item_count, batch_size)]
