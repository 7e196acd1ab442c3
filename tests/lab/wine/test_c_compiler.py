import shutil

import pytest

from ..verdicts import assert_healthy, assert_names, finding
from .machine import link_tree
from .scenario import (
    C_MODULE,
    add_toolkit,
    as_comfyui,
    assert_fails_with,
    follow,
    record_snapshot,
    record_text,
)

NO_CL = "Cannot find compiler 'cl.exe' in PATH"


@pytest.mark.proves("triton.python-headers")
def test_embedded_python_as_it_ships(working):
    portable = working()
    for name in ("include", "libs"):
        shutil.rmtree(portable.home / name)
    ran = as_comfyui(portable, "from triton.backends.nvidia.driver import CudaUtils\nCudaUtils()")
    assert_fails_with(ran, "error: include file 'Python.h' not found", "python-headers")
    record_text("python-headers.tcc", ran.text.partition("Traceback")[0], 3)
    report = portable.doctor()
    found = assert_names(report, "triton.python-headers", "python-headers")
    assert portable.windows_path(portable.home) in found["fix"]
    record_snapshot("triton.python-headers.failing", report)

    portable.add_headers()
    as_comfyui(portable, C_MODULE).check()
    assert_healthy(portable.doctor(), "triton.python-headers", "triton.c-compiler")


@pytest.mark.proves("triton.c-compiler")
def test_cc_that_names_no_compiler(working):
    portable = working()
    portable.window.append(r"set CC=D:\BuildTools\cl.exe;")
    ran = as_comfyui(portable, C_MODULE)
    report = portable.doctor()
    found = assert_names(report, "triton.c-compiler", "host-compiler")
    assert_fails_with(ran, "[WinError 2]", "host-compiler")
    record_snapshot("triton.c-compiler.failing", report)

    follow(portable, found)
    as_comfyui(portable, C_MODULE).check()
    assert_healthy(portable.doctor(), "triton.c-compiler")


@pytest.mark.proves("triton.c-compiler")
def test_folder_that_the_code_page_cannot_spell(working, make_portable):
    portable = working()
    portable.code_page = 1252
    assert "tcc" in as_comfyui(portable, C_MODULE).text
    assert "Move ComfyUI" in assert_names(portable.doctor(), "triton.c-compiler", "host-compiler")["fix"]

    moved = make_portable("triton-3.3", folder="AI art/ComfyUI_windows_portable", code_page=1252)
    as_comfyui(moved, C_MODULE).check()
    assert_healthy(moved.doctor(), "triton.c-compiler")


@pytest.mark.proves("triton.c-compiler")
def test_missing_tcc_is_not_blamed_on_a_chinese_folder(working):
    portable = working()
    (portable.site_packages / "triton/runtime/tcc/tcc.exe").unlink()
    assert_fails_with(as_comfyui(portable, C_MODULE), "Failed to find C compiler", "host-compiler")

    follow(portable, assert_names(portable.doctor(), "triton.c-compiler", "host-compiler"))
    as_comfyui(portable, C_MODULE).check()
    assert_healthy(portable.doctor(), "triton.c-compiler")


@pytest.fixture
def visual_studio(machine):
    """The folders of the Build Tools. TinyCC stands in for cl.exe, which is not ours to fetch."""
    top = machine.drives["C"] / "Program Files/Microsoft Visual Studio"
    yield top / "2022/BuildTools/VC"
    shutil.rmtree(top, ignore_errors=True)


@pytest.mark.proves("toolkit.host-compiler")
def test_nvcc_without_cl(make_portable, machine, visual_studio):
    portable = make_portable("triton-3.3")
    tools = visual_studio / "Tools/MSVC/14.44.35207/bin/Hostx64/x64"
    link_tree(portable.site_packages / "triton/runtime/tcc", tools)
    (tools / "tcc.exe").rename(tools / "cl.exe")
    portable.write_bat(
        visual_studio / "Auxiliary/Build/vcvars64.bat", f"@set PATH={machine.windows_path(tools)};%PATH%"
    )
    portable.window.append(f"set CUDA_HOME={machine.windows_path(add_toolkit(machine, '13.0'))}")
    (portable.outer / "empty.cu").touch()
    nvcc = "import os, subprocess\nraise SystemExit(subprocess.call([os.environ['CUDA_HOME'] + '/bin/nvcc', '-cubin', 'empty.cu']))"
    assert_fails_with(as_comfyui(portable, nvcc), NO_CL, "host-compiler")

    follow(portable, assert_names(portable.doctor(), "toolkit.host-compiler", "host-compiler"))
    assert NO_CL not in as_comfyui(portable, nvcc).text
    report = portable.doctor("--only=toolkit.host-compiler")
    assert finding(report, "toolkit.host-compiler")["status"] == "pass"
