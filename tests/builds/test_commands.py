"""Every pip command that a reader can meet names published packages that belong together."""

import re

import pytest
from jinja2 import Environment, StrictUndefined

from comfy_checks.core.i18n import language
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.knowledge.published import PYPI, record
from handbook import recordings
from handbook.examples import examples
from handbook.notebooks import DOCS, language_of
from handbook.site import commands, torch_commands
from handbook.site.macros import MACROS

from .commands import faults, requirements

CU130 = "--index-url https://example.invalid/whl/cu130"
PAGES = sorted(path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md"))
COMMAND_MACROS = [
    name for name, macro in MACROS.items() if macro.__module__ in (commands.__name__, torch_commands.__name__)
]


@pytest.mark.parametrize(
    ("command", "python", "fault"),
    [
        (f"torch==2.14.1+cu130 torchvision==0.31.0+cu130 {CU130}", "3.13", "no torchvision"),
        (f"torch==2.13.0+cu130 torchaudio==2.9.1+cu130 {CU130}", "3.13", "does not accept"),
        (f"torch==2.9.1+cu126 {CU130}", "3.13", "no torch"),
        (f"torch==2.9.1+cu130 {CU130}", "3.9", "no torch"),
        ("triton-windows==3.9.*", "3.13", "no triton-windows"),
        ("triton==3.5.1", "3.13", "no triton"),
        ("torch", "3.13", "no CUDA"),
    ],
)
def test_the_judge_refuses_what_cannot_work(command, python, fault):
    [found] = faults(f"pip install {command}", "windows", python)
    assert fault in found


def shown_on(page):
    """Each command, with the torch of its tab, its system, and the Pythons that the tab promises."""
    source = (DOCS / page).read_text("utf-8")
    render = Environment(undefined=StrictUndefined).from_string
    call = rf"\{{\{{ ((?:{'|'.join(COMMAND_MACROS)})\(.*?) \}}\}}"
    with language(language_of(page)):
        parts = re.split(call, source)
        parts[1::2] = [render("{{ " + part + " }}").render(MACROS) for part in parts[1::2]]
    for part in parts:
        torch, pythons, system = None, [], "windows"
        for line in map(str.strip, part.splitlines()):
            if found := re.fullmatch(r'=== "torch ([\d.]+)"|\*\*torch ([\d.]+).*\*\*', line):
                torch = found[1] or found[2]
            elif found := re.search(r"Python (3\.\d+)\D+(3\.\d+)", line):
                pythons = found.groups()
            elif line.startswith("```"):
                system = "linux" if line == "```bash" else "windows"
            elif "pip install " in line and "torch==VERSION" not in line and requirements(line):
                yield line, torch, system, pythons


@pytest.mark.parametrize("page", PAGES)
def test_a_page_ties_no_command_to_a_torch_silently_and_each_installs(page):
    for command, torch, system, pythons in shown_on(page):
        assert torch, f"Use torch_command or triton_command for: {command}"
        assert [fault for python in pythons or ["3.12"] for fault in faults(command, system, python)] == []
        wanted = requirements(command)[0]
        if wanted.name == "torch":
            assert f"torch=={torch}." in command
        elif system == "linux":
            assert str(wanted.specifier) == record().releases(PYPI, "torch")[torch].triton


@pytest.mark.parametrize("page", ["triton-dll-crash.md", "ptxas-toolkit.zh.md"])
def test_each_torch_has_its_own_triton_on_the_page(page):
    shown = {
        torch: str(requirements(command)[0])
        for command, torch, system, _ in shown_on(f"articles/{page}")
        if system == "windows"
    }
    assert shown["2.4"] == "triton-windows==3.1.*"
    assert shown["2.7"] == "triton-windows==3.3.*"
    assert shown["2.14"] == "triton-windows==3.8.*"
    assert "2.16" not in shown


def test_the_torch_page_offers_each_build_up_to_its_last_torch():
    shown = {str(requirements(command)[0]) for command, *_ in shown_on("articles/torch-gpu.md")}
    assert {
        "torch==2.14.1+cu130",
        "torch==2.11.0+cu128",
        "torch==2.14.1+cu126",
        "torch==2.7.1+cu126",
    } <= shown


def test_the_tab_that_opens_first_installs_nothing():
    for text in (torch_commands.torch_command("cu130"), torch_commands.triton_command()):
        first = text.partition('\n=== "torch ')[0]
        assert "pip show torch" in first and "pip install" not in first


def test_the_findings_of_every_example_and_recording():
    snapshots = {name: recordings.load(name) for name in recordings.names()}
    snapshots |= {name: example.failing() for name, example in examples().items()}
    judged = set()
    for name, s in snapshots.items():
        for command in [c for finding in run_checks(s).values() for c in finding.commands]:
            judged |= {wanted.name for wanted in requirements(command)}
            python = s.python.version if s.python else "3.12"
            assert faults(command, s.host.system, python, s.version_of("torch")) == [], (name, command)
    assert judged >= {"torch", "torchvision", "torchaudio", "triton-windows"}


def test_the_page_for_other_gpus_shows_no_torch_for_nvidia():
    calls = re.findall(r"\{\{ check\(.*?\}\}", (DOCS / "articles/other-gpus.md").read_text("utf-8"))
    shown = Environment(undefined=StrictUndefined).from_string("\n".join(calls)).render(MACROS)
    assert "torch.build" in shown and "/whl/cu" not in shown
