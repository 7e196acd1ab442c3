"""On Windows the doctor leaves itself out of the process list, but not a ComfyUI that started it."""

import os
from pathlib import Path

import pytest

from comfy_checks.probes.system import process_list, windows


@pytest.mark.parametrize(("parents_words", "listed"), [(["main.py"], True), (["-m", "comfy_checks"], False)])
def test_the_parent_is_left_out_only_if_it_is_a_venvs_launcher(monkeypatch, parents_words, listed):
    words = {os.getpid(): ["-m", "comfy_checks"], os.getppid(): parents_words}
    monkeypatch.setattr(windows, "processes", lambda: dict.fromkeys(words, (os.getppid(), "python.exe")))
    monkeypatch.setattr(
        process_list, "from_windows", lambda pid: process_list.Process(pid, Path("python.exe"), words[pid])
    )
    assert [process.pid for process in process_list._all_from_windows()] == [os.getppid()] * listed
