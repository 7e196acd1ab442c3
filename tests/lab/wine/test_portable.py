"""The doctor itself on Windows: cmd, code pages, pytest, and leaving the install alone."""

import json

import pytest

from comfy_checks.advice import shell
from tests.install.launcher_cases import BATCH, INCLUDED, WORDS
from tests.install.shells import PRINT_ARGUMENTS

from ..verdicts import assert_names
from .machine import CHECKOUT, replace
from .portable import DOCTOR_PYTHON, LAUNCHER
from .scenario import bundled_ptxas, make_crash


def test_cmd_gives_comfyui_the_flags_that_the_doctor_reads(make_portable):
    portable = make_portable()
    replace(
        portable.root / "main.py",
        f"{PRINT_ARGUMENTS}\nopen('flags.json', 'w').write(json.dumps(sys.argv[1:]))".encode(),
    )
    replace(portable.outer / "options.bat", INCLUDED["options.bat"].encode())
    seen = {}
    for case, (text, _flags) in BATCH.items():
        replace(portable.outer / "flags.json", b"null")
        portable.bat(portable.write_bat(portable.outer / LAUNCHER, *text.split("\n")), stdin=b"\n")
        seen[case] = json.loads((portable.outer / "flags.json").read_bytes())
    assert seen == {case: flags for case, (_text, flags) in BATCH.items()}


def test_arguments_survive_cmd(make_portable):
    portable = make_portable()
    start = [portable.windows_path(portable.python_exe), "-c", PRINT_ARGUMENTS]
    seen = [portable.paste(shell.join([*start, word, "end"], "cmd")).text.strip() for word in WORDS]
    assert seen == [json.dumps([word, "end"]) for word in WORDS]


def test_discovery_and_launcher_tests_pass_in_windows_python(make_portable):
    # The cmd test above has the same words.
    options = ("-q", "-p", "no:cacheprovider", "-k", "not survive_cmd")
    make_portable(code_page=1252).run(
        DOCTOR_PYTHON, "-m", "pytest", "tests/install", *options, cwd=CHECKOUT
    ).check()


@pytest.mark.parametrize(("code_page", "written_in"), [(936, "cp936"), (1252, "utf-8")])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_output_in_each_code_page(make_portable, code_page, written_in, language):
    portable = make_portable(code_page=code_page)
    portable.write_launcher(flags="--no-such-flag")
    ran = portable.comfy_checks("doctor", "--quick", f"--lang={language}", cwd=portable.root / "models")
    assert (ran.code, ran.stderr) == (1, b"")
    assert "--no-such-flag" in ran.text
    assert "D:\\AI 绘画\\ComfyUI_windows_portable\\python_embeded\\python.exe" in ran.stdout.decode(
        written_in
    )


def test_install_is_found_on_another_drive_with_its_gbk_launcher(make_portable, machine):
    portable = make_portable(folder="ComfyUI 绘画")
    portable.write_launcher(r"set OUT=%~dp0图", flags='--output-directory "%OUT%"')
    saved = machine.drives["D"] / "found.json"
    portable.comfy_checks("doctor", "--quick", "--save", saved, cwd=machine.drives["C"]).check()
    snapshot = json.loads(saved.read_bytes())
    assert snapshot["install"]["root"] == r"D:\ComfyUI 绘画\ComfyUI"
    assert snapshot["flags"]["given"]["--output-directory"] == [r"D:\ComfyUI 绘画\图"]


def test_pytest_checks_agrees_with_the_doctor_and_nothing_is_changed(working):
    portable = working()
    # ComfyUI's first start makes folders. A trial would make and remove them, which dates their parent anew.
    for name in ("input/3d", "output"):
        (portable.root / name).mkdir(parents=True)
    make_crash(bundled_ptxas(portable))

    def files():
        return {path: path.stat().st_mtime_ns for path in portable.outer.rglob("*")}

    before = files()
    where = f"--comfyui={portable.windows_path(portable.outer)}"
    ran = portable.run(DOCTOR_PYTHON, "-m", "pytest", "checks", where, "-p", "no:cacheprovider", cwd=CHECKOUT)
    assert ran.code == 1
    assert "1 failed" in ran.text and "Traceback" not in ran.text, ran.text
    found = assert_names(portable.doctor(), "triton.ptxas-starts", "ptxas-crash")
    assert found["commands"][0] in ran.text
    assert files() == before


def test_commands_are_written_for_the_shell_that_started_the_doctor(make_portable, machine):
    """Wine has no PowerShell, and the doctor goes by the name of its parent."""
    portable = make_portable()
    parent = machine.drives["D"] / "pwsh.exe"
    replace(parent, (machine.drives["C"] / "windows/system32/cmd.exe").read_bytes())
    code = "from comfy_checks.probes.machine.host import current_shell; print(current_shell())"
    assert portable.run(parent, "/c", DOCTOR_PYTHON, "-c", code).text.strip() == "powershell"
    assert portable.run(parent, "/c", "cmd", "/c", DOCTOR_PYTHON, "-c", code).text.strip() == "cmd"


@pytest.mark.proves("torch.imports")
@pytest.mark.parametrize(
    ("code", "words"),
    [("import os; os.abort()", "ends Python"), ("import threading; threading.Event().wait()", "hangs")],
)
def test_torch_that_never_returns(make_portable, code, words):
    portable = make_portable()
    replace(portable.site_packages / "torch/__init__.py", code.encode())
    assert words in assert_names(portable.doctor("--timeout=8"), "torch.imports", "native-crash")["summary"]
