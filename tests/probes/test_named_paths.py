"""The paths that variables name are read as ComfyUI's process would read them."""

import ntpath
from pathlib import Path

import pytest

from comfy_checks.evidence.install import Install, Launch
from comfy_checks.probes.engine.named_paths import expand_percent
from comfy_checks.probes.engine.probe import ProbeContext
from comfy_checks.probes.install import Target
from comfy_checks.probes.machine import folders, variables
from comfy_checks.probes.system import windows
from comfy_checks.probes.system.writable import TEMP_VARIABLES, python_temp
from handbook.examples.machines import portable


def probed(probe, root, env):
    target = Target(env, Launch(), Install(str(root), "source", str(root)))
    probe(ctx := ProbeContext(portable(), target, None, print, frozenset(), None))
    return ctx.s


@pytest.mark.parametrize("path", [r"D:\My%20Models%20v2", r"%NO_SUCH%\m", r"%Drive%\100%", "a%%b"])
def test_percent_signs_are_read_as_python_reads_them(path, monkeypatch):
    monkeypatch.setenv("Drive", "E:")
    assert expand_percent(path, {"DRIVE": "E:"}) == ntpath.expandvars(path)


def test_a_relative_cache_or_temporary_folder_begins_where_comfyui_starts(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "a-file").touch()
    env = {**dict.fromkeys(TEMP_VARIABLES, "tmp"), "TRITON_CACHE_DIR": "a-file/cache"}
    temp, triton, *_others = probed(folders.probe, tmp_path, env).folders
    assert (temp.path, temp.writable, triton.writable) == (str(tmp_path / "tmp"), True, False)


def test_a_relative_temporary_folder_can_be_named_to_a_child(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert python_temp(dict.fromkeys(TEMP_VARIABLES, ".")) == str(Path.cwd())


@pytest.mark.parametrize("window_has_it", [True, False])
def test_a_folder_that_the_launcher_drops_from_path_is_not_stale(tmp_path, monkeypatch, window_has_it):
    (tmp_path / "nvcc.exe").touch()
    monkeypatch.setattr(windows, "saved_environment", lambda: {"PATH": str(tmp_path)})
    monkeypatch.setenv("PATH", str(tmp_path) if window_has_it else "other")
    assert bool(probed(variables.probe_stale, tmp_path, {"PATH": "own"}).stale_env) is not window_has_it
