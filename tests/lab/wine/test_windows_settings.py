import shutil

import pytest

from ..verdicts import alarms, assert_healthy, assert_names, finding
from .machine import link_tree
from .scenario import (
    KERNEL,
    add_toolkit,
    as_comfyui,
    assert_fails_with,
    bundled_ptxas,
    follow,
    record_snapshot,
)

USER_VARIABLES = r"HKCU\Environment"
SYSTEM_VARIABLES = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
MEMORY = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management"


@pytest.mark.proves("toolkit.environment")
def test_window_that_was_opened_before_the_installer_ran(working, machine):
    portable = working()
    toolkit = add_toolkit(machine, "12.4")
    # Triton takes a folder for a Toolkit only if it has the driver's header and library too.
    for name in ("include", "lib"):
        link_tree(portable.site_packages / "triton/backends/nvidia" / name, toolkit / name)
    home = machine.windows_path(toolkit)
    forget = ("reg", "delete", SYSTEM_VARIABLES, "/v", "CUDA_PATH", "/f")
    # cmd is already running when the value is saved.
    portable.window.append(f'reg add "{SYSTEM_VARIABLES}" /v CUDA_PATH /d {home} /f >nul')
    try:
        report = portable.doctor()
        assert home in assert_names(report, "toolkit.environment", "ptxas-missing")["evidence"][0]
        record_snapshot("toolkit.environment.failing", report)
        machine.run(*forget).check()
        # Without its own ptxas, Triton looks for a Toolkit.
        bundled_ptxas(portable).unlink()
        assert_fails_with(as_comfyui(portable, KERNEL), "Cannot find ptxas.exe", "ptxas-missing")

        portable.window.clear()
        as_comfyui(portable, KERNEL).check()
        report = portable.doctor()
        assert {
            finding(report, check)["status"] for check in ("toolkit.environment", "triton.assembles")
        } == {"pass"}
        # NVIDIA's wheel of this Toolkit has no nvcc.
        assert [found["check"] for found in alarms(report)] == ["toolkit.complete"]
    finally:
        machine.run(*forget)


def test_saved_path_entry_that_the_window_lacks(make_portable, machine):
    portable = make_portable()
    folder = machine.windows_path(add_toolkit(machine, "12.4") / "bin")
    with machine.registry_value(
        USER_VARIABLES, "PATH", r"D:\no tools;%SystemDrive%\..\none;" + folder, "REG_EXPAND_SZ"
    ):
        assert_healthy(portable.doctor("--quick"), "toolkit.environment")
        portable.window.append(r"set PATH=C:\windows\system32")
        found = assert_names(portable.doctor("--quick"), "toolkit.environment", "ptxas-missing")
    assert found["evidence"] == [f"PATH: {folder} is saved, but missing here"]


@pytest.fixture
def plain_temp(machine):
    folder = machine.drives["C"] / "comfy-temp"
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.proves("toolkit.temp-folder")
def test_temp_folder_that_the_code_page_cannot_spell(working, machine, plain_temp):
    portable = working(folder="AI art/ComfyUI_windows_portable", code_page=1252)
    (machine.drives["D"] / "临时").mkdir()
    # Python prefers TEMP, and most other programs TMP.
    with machine.registry_value(USER_VARIABLES, "TEMP", "D:\\临时"):
        ran = as_comfyui(portable, KERNEL)
        assert "could not be opened" in ran.text, ran.text
        found = assert_names(portable.doctor(), "toolkit.temp-folder", "host-compiler")

        assert machine.windows_path(plain_temp) in found["fix"]
        plain_temp.mkdir()
        follow(portable, found)
        as_comfyui(portable, KERNEL).check()
        assert_healthy(portable.doctor(), "toolkit.temp-folder", "triton.assembles", "triton.c-compiler")


@pytest.mark.parametrize(
    ("setting", "status", "words"),
    [
        ("", "warn", "turned off"),
        (r"C:\pagefile.sys 16 16", None, "fixed size"),
        (r"?:\pagefile.sys", "pass", "Windows manages"),
        (r"C:\pagefile.sys 16 16\0D:\pagefile.sys 0 0", "pass", "Windows manages"),
    ],
)
def test_page_file_setting(make_portable, machine, setting, status, words):
    """Wine stores the setting and does not act on it, so nothing can run out of memory here."""
    with machine.registry_value(MEMORY, "PagingFiles", setting, "REG_MULTI_SZ"):
        found = finding(make_portable().doctor("--quick", "--only=oom.swap"), "oom.swap")
    assert words in found["summary"]
    # The size is the swap of the machine under Wine.
    assert found["status"] in ([status] if status else ["warn", "pass"])
