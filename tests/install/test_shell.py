import os
import subprocess

import pytest

from comfy_checks.advice import shell
from comfy_checks.evidence.install import Launch
from comfy_checks.evidence.machine import Host
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.probes.install.launchers import read_launcher

from .launcher_cases import WORDS
from .shells import PRINT_ARGUMENTS, PYTHON, needs_bash, needs_powershell, run_script

SHELLS = [
    pytest.param("posix", "run.sh", marks=needs_bash),
    pytest.param("powershell", "run.ps1", marks=needs_powershell),
]


@pytest.mark.parametrize(("kind", "name"), SHELLS)
def test_arguments_survive_the_real_shell(home, kind, name):
    (home / name).write_bytes(shell.join([PYTHON, "-c", PRINT_ARGUMENTS, *WORDS], kind).encode())
    assert run_script(home / name) == WORDS


@pytest.mark.skipif(os.name != "nt", reason="cmd is a Windows program")
@pytest.mark.parametrize("word", WORDS)
def test_arguments_survive_cmd(word):
    line = shell.join([PYTHON, "-c", "import sys; print(ascii(sys.argv[1:]))", word, "end"], "cmd")
    assert subprocess.check_output(line, shell=True, text=True).strip() == ascii([word, "end"])


@pytest.mark.parametrize(("kind", "name"), SHELLS)
def test_a_variable_is_set_and_removed_in_the_real_shell(home, kind, name):
    s = Snapshot(Host("linux" if kind == "posix" else "windows", kind), launch=Launch(source=name))
    value = "it's $HOME `id` 图"
    lines = [
        shell.launcher_line(s, "KEPT", value),
        shell.launcher_line(s, "GONE", value),
        shell.unset_variable(s, "GONE"),
        shell.command(
            s, PYTHON, "-c", "import json, os; print(json.dumps([*map(os.getenv, ('KEPT', 'GONE'))]))"
        ),
    ]
    (home / name).write_bytes("\n".join(lines).encode())
    assert run_script(home / name) == [value, None]


@pytest.mark.parametrize("value", ["D:\\CUDA 工具\\bin", "D:\\100% a&b (1)", "it's $HOME #1", "a$(b)`c`"])
@pytest.mark.parametrize(
    ("name", "variable"),
    [("run.bat", "TRITON_PTXAS.EXE_PATH"), ("run.ps1", "TRITON_PTXAS.EXE_PATH"), ("run.sh", "CUDA_HOME")],
)
def test_the_doctor_reads_the_launcher_line_that_it_advised(home, name, variable, value):
    host = Host("linux", "posix") if name == "run.sh" else Host("windows", "cmd")
    line = shell.launcher_line(Snapshot(host, launch=Launch(source=name)), variable, value)
    (home / name).write_bytes(f"{line}\npython main.py\n".encode())
    assert read_launcher(home / name, {}).env == {variable: value}


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("cmd", '"D:\\AI 绘画\\python.exe" -m pip install "numpy<2"'),
        ("powershell", "& 'D:\\AI 绘画\\python.exe' -m pip install 'numpy<2'"),
        ("posix", "'D:\\AI 绘画\\python.exe' -m pip install 'numpy<2'"),
    ],
)
def test_only_what_needs_quotes_gets_them(kind, line):
    assert shell.join(["D:\\AI 绘画\\python.exe", "-m", "pip", "install", "numpy<2"], kind) == line


@pytest.mark.parametrize("kind", ["cmd", "powershell", "posix"])
def test_a_command_is_one_printable_line(kind):
    assert shell.join(["python", "a\nb\r\x1b[2J"], kind).isprintable()
