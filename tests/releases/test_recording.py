"""The recorder, and the matrix's answer to a checkout that has changed."""

import compileall
import subprocess
from dataclasses import replace

import pytest

from comfy_checks.diagnosis.log_reading import comfyui_messages
from comfy_checks.knowledge.releases import DOCUMENTED, flag_history, recorded
from comfy_checks.probes.comfyui.source import read_source
from handbook.releases import matrix
from handbook.releases.command_lines import disagreements
from handbook.releases.extract import dumps, record
from handbook.releases.history import record_history
from handbook.releases.record import RECORDED
from handbook.releases.statements import compare
from tests.standin import make_comfyui

LEAK = next(text for text in comfyui_messages() if "WARNING, memory leak" in text)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("release", DOCUMENTED)
def test_the_files_are_whole_and_current(release):
    facts = recorded(release)
    assert (RECORDED / f"{release}.json").read_text("utf-8") == dumps(facts)
    assert "unknown" not in dumps(facts)
    assert set(facts.messages) == set(comfyui_messages()), (
        "the log reader changed: record every release again"
    )
    assert {flag.name for flag in facts.parser.flags} <= set(flag_history()["flags"])


def test_every_file_is_documented_and_every_message_exists_somewhere():
    assert {path.stem for path in RECORDED.glob("[0-9]*.json")} == set(DOCUMENTED)
    assert [
        text for text in comfyui_messages() if not any(recorded(r).messages[text] for r in DOCUMENTED)
    ] == []


@pytest.mark.parametrize("release", DOCUMENTED)
def test_figures_are_read_back(release, tmp_path):
    facts = read_source(make_comfyui(tmp_path, release))
    for field in ("version", "reserve", "pinning", "dynamic_vram", "kitchen_gate", "pins"):
        assert getattr(facts, field) == getattr(recorded(release), field)


@pytest.mark.parametrize(
    ("file", "old", "new", "field"),
    [
        ("comfy/model_management.py", "if WINDOWS:\n    EXTRA", "if WINDOWS or MAC:\n    EXTRA", "reserve"),
        ("comfy/model_management.py", "MAX_PINNED_MEMORY = -1", "EXTRA_RESERVED_VRAM *= 2", "reserve"),
        ("comfy/model_management.py", "get_disk_swap_total()", "cgroup_limit()", "pinning"),
        ("main.py", "not is_wsl()", "not is_wsl() and is_fast()", "dynamic_vram"),
        ("comfy/quant_ops.py", "cuda_version < (13,)", "too_old()", "kitchen_gate"),
        ("comfy/quant_ops.py", "import torch", "import (", "kitchen_gate"),
    ],
)
def test_source_that_is_not_recognised_is_unknown(tmp_path, file, old, new, field):
    edit(make_comfyui(tmp_path) / file, old, new)
    assert getattr(read_source(tmp_path), field) == "unknown"


@pytest.mark.parametrize("condition", ["is_integrated_gpu()", "is_laptop()"])
def test_pinning_that_is_off_for_integrated_gpus(tmp_path, condition):
    before = read_source(make_comfyui(tmp_path)).pinning
    switch = (
        "DISABLE_PINNED_MEMORY = args.disable_pinned_memory\n"
        f"if not DISABLE_PINNED_MEMORY and {condition}:\n    DISABLE_PINNED_MEMORY = True\n"
        "if not DISABLE_PINNED_MEMORY:"
    )
    edit(tmp_path / "comfy/model_management.py", "if not args.disable_pinned_memory:", switch)
    known = condition == "is_integrated_gpu()"
    assert read_source(tmp_path).pinning == (replace(before, skips_integrated=True) if known else "unknown")


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("comfy/model_management.py", "= 400 *", "= 500 *", "articles/oom-order: reserve was"),
        (
            "comfy/cli_args.py",
            "'--cache-lru'",
            "'--cache-last'",
            "articles/oom-order, reference/flags: --cache-lru is gone",
        ),
        ("comfy/quant_ops.py", "(13,)", "(14,)", "articles/comfy-kitchen: kitchen_gate was"),
        (
            "comfy/messages.py",
            "print(",
            "print('a model leaks')  # ",
            f"articles/oom-order: the message {LEAK!r} is no longer",
        ),
    ],
)
def test_a_change_names_the_article(tmp_path, file, old, new, said):
    (make_comfyui(tmp_path) / "comfy/messages.py").write_text(f"print({LEAK!r})\n")
    before = record(tmp_path)
    assert compare(before, before) == []
    edit(tmp_path / file, old, new)
    assert any(str(change).startswith(said) for change in compare(before, record(tmp_path)))


def test_the_matrix_fails_on_a_stale_checkout_and_refuses_an_empty_folder(tmp_path, capsys, monkeypatch):
    # This step downloads packages.
    monkeypatch.setattr(matrix, "compare_frontends", lambda: ([], "no frontend"))
    assert matrix.main([str(tmp_path)]) == 2
    edit(make_comfyui(tmp_path / "one") / "comfy/model_management.py", "= 600 *", "= 900 *")
    assert matrix.main([str(tmp_path)]) == 1
    assert "windows_mb=900" in capsys.readouterr().out


def test_seeded_lines_find_a_parser_that_differs(tmp_path):
    parser = record(make_comfyui(tmp_path)).parser
    # Each line imports the parser afresh.
    compileall.compile_dir(tmp_path, quiet=1)
    wrong, accepted = disagreements(parser, tmp_path, 300)
    assert wrong == []
    assert 100 < accepted < 280
    edit(tmp_path / "comfy/cli_args.py", "'--lowvram'", "'--lowmemory'")
    compileall.compile_dir(tmp_path, quiet=1, force=True)
    assert any("--lowvram" in line for line in disagreements(parser, tmp_path, 300)[0])


def test_history_reads_each_version_commit(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    (tmp_path / "comfy").mkdir()
    for version, flags in [("0.9.0", "a b"), ("0.9.0", "a b unreleased"), ("0.10.0", "a c")]:
        (tmp_path / "comfyui_version.py").write_text(f'__version__ = "{version}"\n')
        (tmp_path / "comfy/cli_args.py").write_text(
            "".join(f'p.add_argument("--{flag}")\n' for flag in flags.split())
        )
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", version], check=True)
    spans = {name: tuple(span.values()) for name, span in record_history(tmp_path, "HEAD")["flags"].items()}
    assert spans == {"--a": ("0.9.0", "0.10.0"), "--b": ("0.9.0", "0.9.0"), "--c": ("0.10.0", "0.10.0")}
