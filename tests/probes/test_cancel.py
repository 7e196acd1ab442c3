"""A caller can cancel from another thread, and the runner leaves the caller's process as it was."""

import ctypes
import os
import sys
import threading
import types

import pytest

from comfy_checks.core.cancel import Cancelled, cancellable
from comfy_checks.core.errors import InputError
from comfy_checks.evidence.install import Launch
from comfy_checks.probes.collect import collect
from comfy_checks.probes.engine.runner import no_error_dialogs, open_runner
from comfy_checks.probes.install import Target
from comfy_checks.probes.machine import memory


def test_cancelling_ends_a_running_program():
    cancel = threading.Event()
    with cancellable(cancel), open_runner(os.environ, 600) as runner:
        runner.run([sys.executable, "-c", "import time; time.sleep(600)"], advanced=cancel.set)
    assert not runner.scratch.exists()


def test_a_cancelled_collection_gives_no_snapshot(monkeypatch):
    cancel = threading.Event()
    monkeypatch.setattr(memory, "_memory", cancel.set)
    with pytest.raises(Cancelled), cancellable(cancel):
        collect(Target({}, Launch()), "quick", 60, print, ["memory"])


def test_an_error_does_not_set_the_callers_event(monkeypatch):
    def refuse():
        raise InputError("no")

    cancel = threading.Event()
    monkeypatch.setattr(memory, "_memory", refuse)
    with pytest.raises(InputError), cancellable(cancel):
        collect(Target({}, Launch()), "quick", 60, print, ["memory"])
    assert not cancel.is_set()


def test_the_error_mode_is_put_back(monkeypatch):
    modes = [0x8000]

    def set_mode(mode):
        modes.append(mode)
        return modes[-2]

    kernel = types.SimpleNamespace(SetErrorMode=set_mode)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(ctypes, "windll", types.SimpleNamespace(kernel32=kernel), raising=False)
        with no_error_dialogs():
            assert modes[-1] == 3
    assert modes[-1] == 0x8000
