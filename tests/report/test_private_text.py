"""Prompts, keys and pictures' names stay out of snapshots and reports, and secret flags out of all output."""

import json

import pytest

from comfy_checks import diagnose
from comfy_checks.evidence import store
from comfy_checks.evidence.contents import NodePack
from comfy_checks.evidence.printed import line_filter
from comfy_checks.evidence.trial import Answering, PackLoad, Stop, Trial, WorkflowRun
from comfy_checks.frontends.cli import main
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import set_flags, set_log
from handbook.examples.machines import portable
from tests.articles.installs import Install, free_port

RUN = ["got prompt", "!!! Exception during processing !!!", "Traceback (most recent call last):"]
RUN += ['  File "x.py", line 1, in run']
REJECTED = ["got prompt", "Failed to validate prompt for output 9:", "* KSampler 3:"]


def shared(s, tmp_path, capsys):
    """The snapshot, and the report in both forms."""
    path = store.save(s, tmp_path / "s.json")
    for form in ([], ["--json"]):
        main(["report", f"--snapshot={path}", *form])
    printed = capsys.readouterr().out
    unescaped = json.dumps(json.loads(printed[printed.index('{\n  "markdown"') :]), ensure_ascii=False)
    return (path.read_text("utf-8") + printed + unescaped).replace(str(tmp_path), "")


@pytest.mark.parametrize(
    ("lines", "private", "kept"),
    [
        (
            [
                *REJECTED,
                "  - Failed to convert an input value to a INT value: steps, highlighted otter, invalid literal",
            ],
            "highlighted|otter",
            "INT value: steps",
        ),
        (
            [*REJECTED, "  - Value not in list: sampler_name: 'otter' not in ['euler']"],
            "otter",
            "sampler_name",
        ),
        (
            [*REJECTED, "  - Custom validation failed for node: image - Invalid image file: Anna at 12.png"],
            "Anna|at 12",
            "Invalid image file",
        ),
        (
            [*RUN, r"FileNotFoundError: No such file: 'D:\C\input\wedding\IMG_2041.jpg'"],
            "wedding|2041",
            ".jpg",
        ),
        ([*RUN, "ValueError: cannot parse an otter with a velvet hat"], "otter|velvet", "cannot parse"),
        ([*RUN, "KeyError: long_hair,freckles"], "hair|freckles", "KeyError"),
        ([*RUN, "ValueError: 无法处理 一只水獭"], "水獭", "ValueError"),
        ([*RUN, "ValueError: Cookie: a=1; sid=zq81kk; theme=77123"], "zq81kk|77123", "Cookie"),
        ([*RUN, "ValueError: request failed, key=481516234200"], "481516234200", "request failed"),
        ([*RUN, "ValueError: rejected 9f8e7d6c5b4a and Zx-otterly"], "9f8e|otterly", "rejected"),
        ([*RUN, "OSError: 500 for https://example.invalid/draw/otter/x?q=velvet"], "otter|velvet", "500 for"),
    ],
)
def test_what_slipped_into_a_log_line_is_not_shared(lines, private, kept, tmp_path, capsys):
    s = portable()
    set_log(s, *lines)
    text = shared(s, tmp_path, capsys)
    assert [word for word in private.split("|") if word in text] == []
    assert text.count(kept) >= 3
    statuses = [(found.check, found.status) for found in diagnose(snapshot=tmp_path / "s.json").findings]
    assert statuses == [(found.check, found.status) for found in judge(s).findings]


def test_what_a_trial_printed_is_not_shared(tmp_path, capsys):
    s = portable()
    s.start_asked, s.nodes = True, [NodePack("Lovely Nodes")]
    printed = ["RuntimeError: Lovely Nodes cannot load an otter"]
    stop = Stop("error", lines=printed)
    pack = PackLoad("Lovely Nodes", "failed", lines=printed, prestartup_error=printed[0])
    s.trial = Trial(packs=[pack], stop=stop, run=WorkflowRun("error", lines=printed, stop=stop))
    text = shared(s, tmp_path, capsys)
    assert "otter" not in text
    assert "RuntimeError: Lovely Nodes cannot load an <removed>" in text


def test_the_value_of_an_unknown_flag_is_not_shared(tmp_path, capsys):
    s = portable()
    set_flags(s, "--preview-meth auto --civitai otter --hf=velvet")
    set_log(s, "- **Arguments:** main.py --civitai otter")
    s.trial = Trial(running=Answering(8188, 7, args=s.launch.args))
    text = shared(s, tmp_path, capsys)
    assert ("otter" in text, "velvet" in text) == (False, False)
    assert "--preview-meth auto --civitai <removed> --hf=<removed>" in text


@pytest.mark.parametrize(
    "line",
    [
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (77x2048 and 768x320)",
        "RuntimeError: shape '[1, 16, 64]' is invalid for input of size 4096",
        "ImportError: cannot import name 'cached_otter' from 'otterlib' (/opt/my envs/otterlib/__init__.py)",
        "AttributeError: 'WanVideoSampler' object has no attribute 'wobble'",
        "Value not in list: ckpt_name: 'Juggernaut XL v9.safetensors' not in []",
        r'  File "D:\AI tools\ComfyUI\custom_nodes\otter\draw.py", line 12, in paint',
        "Command '['ptxas.exe', '--version']' returned non-zero exit status 3221225794.",
        "ImportError: DLL load failed while importing _fused: 找不到指定的模块。",
        "kornia.geometry failed with torch 2.9.1+cu130 on sm_120",
    ],
)
def test_an_error_stays_readable(line):
    assert line_filter([], ["kornia"])(line) == line


@pytest.mark.parametrize(
    "words",
    [
        ["doctor", '--args=--api-key hunter2 --base-directory "D'],
        ["doctor", "--args", "--password", "hunter2"],
        ["doctor", "--password", "hunter2"],
        ["--password", "hunter2"],
        ["doctor", "--arg", "--cpu --auth me hunter2"],
        ["undo", "--args=--database-url postgresql://me:hunter2@db/x"],
        ["flags", "--release=0.31.0", "--", "--auth", "me", "hunter2"],
        ["flags", "--release=0.31.0", "--json", "--", "--password", "my hunter2"],
    ],
)
def test_no_error_repeats_a_secret_from_the_command_line(words, capsys):
    assert main(words) in (1, 2)
    assert "hunter2" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("command", ["doctor", "doctor --json", "report", "bisect", "changes"])
def test_no_command_repeats_a_secret_from_the_flags(command, tmp_path, capsys):
    root = Install(tmp_path / "ComfyUI").root
    main([*command.split(), f"--comfyui={root}", f"--args=--port {free_port()} --auth me hunter2"])
    assert "hunter2" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_log_repeats_no_secret_from_the_flags_in_it(form, tmp_path, capsys):
    lines = [
        "$ python main.py --auth me hunter2",
        "main.py: error: unrecognized arguments: --auth me hunter2",
    ]
    (tmp_path / "log.txt").write_text("\n".join(lines))
    main(["log", str(tmp_path / "log.txt"), *form])
    printed = capsys.readouterr().out
    assert (printed.count("--auth <removed>"), "hunter2" in printed) == (2, False)
