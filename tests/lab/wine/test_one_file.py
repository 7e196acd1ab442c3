"""A reader with nothing but a portable install: from the error message to a verified repair."""

import json
import tty
import zipfile

import pytest

from handbook.portable.archive import bat
from handbook.site import offline
from tests.console import Console
from tests.site.conftest import site  # noqa: F401

from .machine import LOCALES
from .scenario import KERNEL, as_comfyui, bundled_ptxas, make_crash


def drop_in(folder, doctor=""):
    """Write the .bat into a folder, beside a program that stands in for the doctor."""
    (folder / "comfy-checks.pyz").write_text(doctor)
    (folder / "comfy-checks.bat").write_bytes(bat())
    return folder / "comfy-checks.bat"


def window(portable, lang, *words):
    """What a double-click opens: a real console, whose current folder is somewhere else."""
    machine = portable.machine
    env = {**machine.env, "LANG": LOCALES[portable.code_page], "TERM": "xterm"}
    del env["COMFY_CHECKS_LANG"]
    paths = map(machine.windows_path, (portable.outer / "comfy-checks.bat", *words))
    # Wine makes the terminal raw only at its first read, and an Enter before that would arrive as Ctrl+J.
    options = {"env": env, "cwd": machine.drives["C"], "preexec_fn": lambda: tty.setraw(0)}
    return Console(["wine", "cmd", "/c", "call", *paths], lang=lang, **options)


@pytest.mark.parametrize(("code_page", "lang"), [(1252, "en"), (936, "zh")])
def test_from_the_zip_to_a_verified_repair_by_keys_alone(make_portable, site, code_page, lang):  # noqa: F811
    """The language follows the system. Nothing but ComfyUI's own Python is used."""
    folder = "AI 绘画 (new)/ComfyUI" if code_page == 936 else "AI art (new)/ComfyUI"
    portable = make_portable(torch="2.7.0", folder=folder + "_windows_portable", code_page=code_page)
    portable.python("-m", "pip", "install", "--no-compile", "--no-deps", "triton-windows==3.3.*").check()
    make_crash(bundled_ptxas(portable))
    error = as_comfyui(portable, KERNEL)
    assert "3221225794" in error.text
    (portable.outer / "error.txt").write_bytes(error.stdout + error.stderr)
    zipfile.ZipFile(site / offline.NAME).extractall(portable.outer)

    with window(portable, lang, portable.outer / "error.txt") as dropped:
        assert dropped.menu().shows("FAIL") and dropped.shows("index.html#ptxas-crash")
        dropped.choose('Read about {check} in "{title}".').menu()
        assert dropped.shows("0xC0000142") and dropped.shows(r"python_embeded\python.exe -s -m pip install")
        assert not dropped.shows(".venv")
        dropped.press("0\r").wait_for("_windows_portable>").press("exit\r").status()

    with window(portable, lang) as clicked:
        assert clicked.menu().shows("FAIL") and clicked.shows("triton.ptxas-starts")
        clicked.choose("Repair: {title}. You see the plan first, and are asked before anything changes.")
        assert clicked.wait_for("Close ComfyUI if it is running. Apply this plan now?").shows(
            "triton-windows"
        )
        assert as_comfyui(portable, KERNEL).code != 0
        assert clicked.answer(1).menu().shows("The repair is done and checked.")
        # After the menu, the window takes commands.
        clicked.press("0\r").wait_for("_windows_portable>")
        clicked.press("comfy-checks doctor --only=triton-dll-crash\r")
        clicked.wait_for("No fault was found by the checks that ran.").wait_for("_windows_portable>")
        clicked.press("exit\r").status()
    as_comfyui(portable, KERNEL).check()
    assert portable.bat(portable.outer / "comfy-checks.bat", "doctor", "--only=triton.ptxas-starts").code == 0


def test_in_the_wrong_folder_it_says_where_it_belongs(make_portable):
    portable = make_portable(torch=None)
    ran = portable.bat(drop_in(portable.root / "models"), stdin=b"\r\n")
    assert ran.code != 0
    assert b"python_embeded" in ran.stdout


@pytest.mark.parametrize("name", ["my art (1).PNG", "my film.mp4"])
def test_a_dropped_workflow_goes_to_its_own_command(make_portable, name):
    portable = make_portable(torch=None)
    script = drop_in(portable.outer, "import sys; print('command:', *sys.argv[1:3])")
    (portable.outer / name).touch()
    assert "command: workflow --ask" in portable.bat(script, portable.outer / name, stdin=b"exit\r\n").text


def test_it_finds_the_python_of_each_kind_of_install(make_portable, machine):
    """The portable install's Python is moved to where each app keeps its own."""
    portable = make_portable(torch=None, folder="AI art (new)")
    script, home = drop_in(portable.outer, "import sys; print(sys.executable)"), portable.home
    (portable.outer / ".comfyui-desktop-2").touch()
    legacy = machine.drives["D"] / "my art (old)/.venv/Scripts"
    settings = machine.drives["D"] / "Roaming/Comfy Desktop/installations.json"
    settings.parent.mkdir(parents=True)
    record = {"adoptedPythonPath": portable.windows_path(legacy / "python.exe"), "launchArgs": '--a "b & c"'}
    settings.write_text(json.dumps([record], indent=2))
    portable.window = [r"set APPDATA=D:\Roaming"]
    inside = ("python_embedded", "app/env/Scripts", "Data/Packages/ComfyUI/venv/Scripts")
    for place in (*(portable.outer / name for name in inside), legacy):
        place.parent.mkdir(parents=True, exist_ok=True)
        home = home.rename(place)
        assert portable.bat(script, "doctor").text.strip() == portable.windows_path(home / "python.exe")
