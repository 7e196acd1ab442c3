"""Using a thread pool so that Ctrl+C cannot break it."""

from __future__ import annotations

import contextlib
import contextvars
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def with_pool(workers: int, work: Callable[[Executor], T], stop: Callable[[], object] = lambda: None) -> T:
    """Give `work` a pool. After an error or Ctrl+C, call `stop` and wait for what is still running.

    Ctrl+C is raised in the main thread wherever that is, and inside a pool's locks it leaves them broken.
    So `work` has a thread of its own, and the caller only waits.
    """
    ended: queue.SimpleQueue[tuple[T] | BaseException] = queue.SimpleQueue()

    context = contextvars.copy_context()

    def inherit() -> None:
        for variable, value in context.items():
            variable.set(value)

    def run() -> None:
        inherit()
        with ThreadPoolExecutor(workers, initializer=inherit) as pool:
            try:
                ended.put((work(pool),))
            except BaseException as error:
                ended.put(error)
                pool.shutdown(cancel_futures=True)

    thread = threading.Thread(target=run)
    try:
        thread.start()
        while True:
            # Without a time limit, Windows would not deliver Ctrl+C.
            with contextlib.suppress(queue.Empty):
                outcome = ended.get(timeout=0.2)
                break
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome[0]
    except BaseException:
        stop()
        raise
    finally:
        if thread.is_alive():
            thread.join()
