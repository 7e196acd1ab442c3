"""A settings file that ComfyUI cannot read, and its rescue."""

import json

import pytest

from comfy_checks.analysis.settings import readable_settings
from comfy_checks.frontends.cli import main

from .installs import write

SETTINGS = {"Comfy.Locale": "中文", "Keys": [{"key": "a", "ctrl": True}], "Nested": {"x": 1}, "Size": 125}
WHOLE = json.dumps(SETTINGS, indent=4)
FILE = "user/default/comfy.settings.json"


def judged(install, flags=""):
    return install.diagnose(flags, only="settings.readable")["settings.readable"]


@pytest.mark.parametrize("indent", [4, None])
def test_a_cut_anywhere_keeps_the_whole_settings_and_invents_none(indent):
    text = json.dumps(SETTINGS, indent=indent)
    rescued = [list(readable_settings(text[:cut]).items()) for cut in range(len(text) + 1)]
    assert all(items == list(SETTINGS.items())[: len(items)] for items in rescued)
    assert {len(items) for items in rescued} == {0, 1, 2, 3, 4}


def test_the_settings_after_a_damaged_one_are_rescued():
    assert list(readable_settings(WHOLE.replace("true", "\0\0"))) == ["Comfy.Locale", "Nested", "Size"]


@pytest.mark.proves("settings.readable")
@pytest.mark.parametrize(
    ("content", "said"),
    [
        (WHOLE[:-3], "rescued: 3"),
        ("", "rescued: 0"),
        (b"\0" * 99, "rescued: 0"),
        ("[]", "rescued: 0"),
        (WHOLE.encode("utf-8-sig"), "encoding"),
        (WHOLE.encode("utf-16"), "encoding"),
    ],
)
def test_a_file_that_comfyui_cannot_read(install, content, said):
    assert judged(install).status == "pass"
    write(install.root / FILE, WHOLE)
    assert judged(install).status == "pass"
    write(install.root / FILE, content)
    found = judged(install)
    assert (found.status, found.repair_id) == ("warn", "settings")
    assert said in found.evidence[0]


def test_the_flags_choose_the_files(install, tmp_path):
    write(tmp_path / "people/anna/comfy.settings.json", "{")
    flags = f'--user-directory "{tmp_path / "people"}"'
    assert [judged(install, flags).status, judged(install, f"{flags} --multi-user").status] == [
        "pass",
        "warn",
    ]


def test_the_repair_keeps_a_copy_and_is_undone(install):
    path, where = write(install.root / FILE, WHOLE[:-3]), f"--comfyui={install.root}"
    main(["fix", "settings", "--apply", where])
    assert json.loads(path.read_text()) == {
        name: SETTINGS[name] for name in ("Comfy.Locale", "Keys", "Nested")
    }
    assert path.with_name("comfy.settings.json.damaged-1").read_text() == WHOLE[:-3]
    assert main(["undo", where]) == 0
    assert [file.read_text() for file in path.parent.iterdir()] == [WHOLE[:-3]]
