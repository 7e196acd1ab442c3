"""The commands that findings print: the flags that they carry, and the program that they start."""

import shlex

import pytest

from comfy_checks.knowledge import shell
from comfy_checks.probes.install.launchers import split_flags
from handbook.examples.machines import portable, set_flags


def launched(flags, source, **launch):
    s = portable()
    s.host.system, s.host.shell = "linux", "posix"
    set_flags(s, flags)
    s.launch.source = source
    vars(s.launch).update(launch)
    return s


def carried(line):
    given = [word.removeprefix("--args=") for word in shlex.split(line) if word.startswith("--args=")]
    return split_flags(*given) if given else None


@pytest.mark.parametrize("source", ["--args", "process"])
@pytest.mark.parametrize("name", ["doctor", "bisect", "workflow", "changes", "report", "fix"])
def test_a_command_carries_flags_that_no_launcher_holds(name, source):
    s = launched("--cpu", source, args=["--cpu", "--base-directory", "/my data/it's"])
    assert carried(shell.again(s, name)) == ["--cpu", "--base-directory", "/my data/it's"]
    assert carried(shell.again(s, "undo")) is None


def test_a_launchers_flags_are_carried_only_if_closing_comfyui_would_lose_them():
    assert (
        carried(shell.again(launched("--cpu", "b.sh", other_launchers=["a.sh"]), "fix", "database")) is None
    )
    running = launched("--cpu", "b.sh", other_launchers=["a.sh"], pid=7)
    assert carried(shell.again(running, "fix", "database")) == ["--cpu"]
    assert carried(shell.again(running, "fix", "launch-flags")) is None


def test_a_command_carries_no_secret():
    s = launched("--api-key hunter2 --database-url postgresql://me:hunter3@db/x", "--args")
    assert carried(shell.doctor(s)) == [
        "--api-key",
        "<removed>",
        "--database-url",
        "postgresql://<removed>@db/x",
    ]
