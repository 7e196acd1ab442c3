"""Flags that are not known are never taken for no flags."""

import dataclasses
import json

import pytest

from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence.install import Launch, Unread
from comfy_checks.frontends.cli import main
from comfy_checks.probes.install import locate
from comfy_checks.topics.registry import all_checks
from handbook.examples import examples
from tests.standin import make_comfyui

from .shells import PYTHON

UNKNOWN = Launch(unread=Unread("menu.bat", "choice"))


def test_no_fault_that_flags_cause_passes_when_they_are_unknown():
    verdicts = {}
    for id, example in examples().items():
        failing = example.failing()
        if failing.launch.args != example.passing().launch.args or "flags" in all_checks()[id].needs:
            finding = run_checks(dataclasses.replace(failing, launch=UNKNOWN, flags=None), [id])[id]
            verdicts[id] = finding.status
            assert finding.status != "skip" or "menu.bat chooses them" in finding.summary, id
    assert verdicts["flags.accepted"] == "skip"
    assert not [id for id, status in verdicts.items() if status == "pass"]


@pytest.mark.parametrize(
    ("id", "variable", "when_healthy"),
    [
        ("downloads.offline", "HF_HUB_OFFLINE", "skip"),
        ("downloads.proxy", "https_proxy", "skip"),
        ("tools.git", "PATH", "pass"),
        ("triton.ptxas-found", "TRITON_PTXAS_BLACKWELL_PATH", "skip"),
    ],
)
def test_no_verdict_rests_on_a_variable_whose_value_is_unknown(id, variable, when_healthy):
    def finding(s, name):
        launch = dataclasses.replace(s.launch, unknown_variables=[name])
        return run_checks(dataclasses.replace(s, launch=launch), [id])[id]

    example = examples()[id]
    assert finding(example.passing(), variable).status == when_healthy
    assert finding(example.failing(), variable).summary.startswith(f"This depends on {variable},")
    assert finding(example.failing(), "UNRELATED").status not in ("pass", "skip")


@pytest.mark.parametrize(("inherited", "status"), [({}, "fail"), ({"CUDA_VISIBLE_DEVICES": "-1"}, "skip")])
def test_a_menu_of_cards_does_not_hide_that_torch_sees_none(inherited, status):
    s = examples()["torch.sees-gpu"].failing()
    s.launch.unknown_variables, s.host.env = ["CUDA_VISIBLE_DEVICES"], inherited
    assert run_checks(s, ["torch.sees-gpu"])["torch.sees-gpu"].status == status
    healthy = dataclasses.replace(examples()["torch.sees-gpu"].passing(), launch=s.launch)
    assert run_checks(healthy, ["torch.sees-gpu"])["torch.sees-gpu"].status == "skip"


def test_unknown_variables_are_kept_when_the_flags_are_given(options, tmp_path):
    assert locate(tmp_path / "ComfyUI", PYTHON, "--cpu").launch.unknown_variables == ["MORE"]


@pytest.fixture
def options(tmp_path):
    root = make_comfyui(tmp_path / "ComfyUI")
    (root / "run.bat").write_text("set /p MORE=\npython main.py --normalvram %MORE%")
    return [f"--comfyui={root}", f"--python={PYTHON}"]


def test_the_heading_and_the_json_say_so_also_from_a_snapshot(options, tmp_path, capsys):
    saved = tmp_path / "saved.json"
    main(["doctor", "--quick", "--only=flags", "--json", f"--save={saved}", *options])
    result = json.loads(capsys.readouterr().out)
    unknown = {"path": str(tmp_path / "ComfyUI/run.bat"), "reason": "value", "line": 2}
    assert [result["install"][key] for key in ("args", "args_from", "args_unknown")] == [None, None, unknown]
    assert {finding["status"] for finding in result["findings"]} == {"skip"}
    main(["doctor", f"--snapshot={saved}"])
    assert "The flags are unknown: line 2 of" in " ".join(capsys.readouterr().out.split())


def test_the_flags_command_does_not_judge_an_empty_line_instead(options, capsys):
    assert main(["flags", *options]) == 2
    assert "are unknown" in " ".join(capsys.readouterr().err.split())
    assert main(["flags", *options, "--", "--fast"]) == 0
