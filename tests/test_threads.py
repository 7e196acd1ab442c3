import threading

import pytest

from comfy_checks.core.threads import with_pool


def test_after_an_error_running_work_is_stopped_and_waited_for():
    started, stopped, seen = threading.Event(), threading.Event(), []

    def slow():
        started.set()
        seen.append(stopped.wait(60))

    def work(pool):
        pool.submit(slow)
        started.wait()
        raise ValueError("broken")

    with pytest.raises(ValueError, match="broken"):
        with_pool(2, work, stopped.set)
    assert seen == [True]
