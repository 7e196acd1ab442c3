"""Installs that an app made. The layouts and settings follow each app's source."""

import json
import os
import sys

import pytest

from comfy_checks.probes.install import locate
from comfy_checks.probes.system import windows
from tests.standin import make_comfyui

from .test_discovery import seen, venv, write


def desktop(home, *records):
    write(home / "Roaming/Comfy Desktop/installations.json", json.dumps(records, ensure_ascii=False))


def test_a_migrated_desktop_install_keeps_the_legacy_folder_and_python(home, tmp_path):
    folder, base = tmp_path / "installs/one", home / "Documents/我的 ComfyUI"
    root, python = make_comfyui(folder / "ComfyUI"), venv(base / ".venv")
    make_comfyui(home / "Local/Programs/ComfyUI/resources/ComfyUI")
    write(home / "Roaming/ComfyUI/config.json", json.dumps({"basePath": str(base)}))
    record = {"id": "one", "sourceId": "standalone", "installPath": str(folder), "adopted": True}
    record |= {"adoptedBaseDir": str(base), "adoptedPythonPath": str(python), "launchArgs": "--fast"}
    desktop(home, {"sourceId": "desktop", "installPath": str(base)}, record | {"envVars": {"A": "1", "B": 2}})
    for target in (locate(), locate(folder), locate(base), locate(python=python)):
        assert (*seen(target), target.install.base) == ("desktop", root, python, str(base))
        assert target.launch.args[:4] == [
            "--base-directory",
            str(base),
            "--user-directory",
            str(base / "user"),
        ]
        assert (target.launch.args[-1], target.env["A"], target.env.get("B")) == ("--fast", "1", None)


def test_desktop_with_a_clone_and_a_venv_elsewhere(home, tmp_path):
    root, python = make_comfyui(tmp_path / "clone"), venv(tmp_path / "envs/art")
    desktop(home, {"sourceId": "git", "installPath": str(root), "venvPath": str(tmp_path / "envs/art")})
    assert seen(locate()) == ("desktop", root, python)


def test_desktop_drops_flags_that_comfyui_lacks(home, tmp_path):
    make_comfyui(tmp_path / "one/ComfyUI")
    typed = "--gone 3 --temp-directory 'a b' --old=1 --fast"
    desktop(home, {"installPath": str(tmp_path / "one"), "launchArgs": typed})
    assert locate().launch.args == ["--temp-directory", "a b", "--fast"]


@pytest.mark.parametrize(
    ("shared", "own_exists", "name"),
    [(True, False, "shared_model_paths.yaml"), (True, True, "one.yaml"), (False, False, "one.yaml")],
)
def test_desktops_list_of_model_folders(home, tmp_path, shared, own_exists, name):
    make_comfyui(tmp_path / "one/ComfyUI")
    desktop(home, {"id": "one", "installPath": str(tmp_path / "one"), "useSharedModels": shared})
    if own_exists:
        write(home / "Roaming/Comfy Desktop/instance-model-paths/one.yaml", "a: {}")
    assert locate().app.model_paths.name == name


@pytest.mark.parametrize(
    ("record", "chosen", "inputs", "outputs"),
    [
        ({}, None, "ComfyUI-Shared/input", "ComfyUI-Shared/output"),
        ({}, "chosen", "chosen", "ComfyUI-Shared/output"),
        ({}, "gone", "ComfyUI-Shared/input", "ComfyUI-Shared/output"),
        ({"useSharedInput": False}, "chosen", "own", "ComfyUI-Shared/output"),
        ({"useSharedInputOutput": False}, "chosen", "own", None),
        ({"useSharedPaths": False, "useSharedInput": True}, "chosen", "chosen", None),
    ],
)
def test_desktops_input_and_output_folders(home, tmp_path, record, chosen, inputs, outputs):
    make_comfyui(tmp_path / "one/ComfyUI")
    for name in ("ComfyUI-Shared/input", "ComfyUI-Shared/output", "chosen", "own"):
        (home / name).mkdir(parents=True)
    desktop(home, {"installPath": str(tmp_path / "one"), "inputDir": str(home / "own"), **record})
    if chosen:
        write(home / "Roaming/Comfy Desktop/settings.json", json.dumps({"inputDir": str(home / chosen)}))
    added = ["--input-directory", str(home / inputs)]
    added += ["--output-directory", str(home / outputs)] if outputs else []
    target = locate(args="--fast")
    assert target.launch.args == ["--fast"]
    assert target.whole_args == target.parsed_args == ["--fast", *added]


def test_a_broken_script_is_not_tried_where_an_app_starts_comfyui(home, tmp_path):
    root = make_comfyui(tmp_path / "one/ComfyUI")
    for name in ("run.sh", "run.bat"):
        write(root / name, "gone/python main.py")
    assert locate(root).launch.test.fault.kind == "no-python"
    desktop(home, {"sourceId": "standalone", "installPath": str(tmp_path / "one")})
    assert locate(root).launch.test is None


OPTIONS = [
    {"Name": "--preview-method auto", "Type": "Bool", "OptionValue": True},
    {"Name": "--cpu", "Type": "Bool", "OptionValue": False},
    {"Name": "--port", "Type": "Int", "OptionValue": 8190},
    {"Name": "--listen", "Type": "String", "OptionValue": ""},
    {"Name": "--temp-directory", "Type": "String", "OptionValue": "E:\\图 片"},
    {"Name": "", "Type": "String", "OptionValue": '--fast --name "a b"'},
]


def stability_matrix(library, options=OPTIONS, encoding="utf-8"):
    package = {"PackageName": "ComfyUI", "LibraryPath": "Packages\\Art", "LaunchArgs": options}
    pairs = [{"Key": "A", "Value": "1", "IsEnabled": True}, {"Key": "B", "Value": "2", "IsEnabled": False}]
    settings = {"InstalledPackages": [{"PackageName": "Fooocus", "LibraryPath": "Packages\\F"}, package]}
    text = json.dumps(settings | {"UserEnvironmentVariablesList": pairs}, ensure_ascii=False)
    write(library / "settings.json", text, encoding)
    return make_comfyui(library / "Packages/Art"), venv(library / "Packages/Art/venv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_portable_stability_matrix(home, encoding):
    program = home / "Downloads/StabilityMatrix-win-x64"
    root, python = stability_matrix(program / "Data", encoding=encoding)
    write(root / "run.bat", "python main.py --cpu")
    flags = ["--preview-method", "auto", "--port", "8190", "--temp-directory", "E:\\图 片"]
    for target in (locate(), locate(program), locate(program / "Data"), locate(root)):
        assert seen(target) == ("stability-matrix", root, python)
        assert target.launch.args == [*flags, "--fast", "--name", "a b"]
        assert (target.env["A"], target.env.get("B")) == ("1", None)


def test_stability_matrix_chooses_flags_at_the_first_start(home, tmp_path):
    root, _python = stability_matrix(tmp_path / "library", options=None)
    write(
        home / "Roaming/StabilityMatrix/library.json", json.dumps({"LibraryPath": str(tmp_path / "library")})
    )
    target = locate()
    assert (target.root, target.launch.source, target.launch.unread.reason) == (root, None, "choice")


def pinokio(folder, message):
    params = f'path: "app", venv: "env", env: {{ A: "1" }},\n// message: "python main.py --old"\nmessage: {message}'
    write(
        folder / "start.js",
        f'module.exports = {{ run: [{{ method: "shell.run", params: {{ {params} }} }}] }}',
    )
    return make_comfyui(folder / "app"), venv(folder / "app/env")


def test_pinokio(home, tmp_path):
    folder = tmp_path / "apps/api/comfy.git"
    root, python = pinokio(folder, r"""['python main.py --name "E:\\a b"']""")
    write(home / ".pinokio/config.json", json.dumps({"home": str(tmp_path / "apps")}))
    for target in (locate(), locate(tmp_path / "apps"), locate(folder), locate(root)):
        assert seen(target) == ("pinokio", root, python)
        assert (target.launch.args, target.env["A"]) == (["--name", "E:\\a b"], "1")


@pytest.mark.parametrize(
    ("test", "cards", "flags"),
    [
        ("platform === 'other' && gpu === 'amd'", [], []),
        (f"platform === '{sys.platform}' && gpu === 'amd'", ["pci\\ven_1002"], ["--directml"]),
        ("gpu === 'amd'", ["pci\\ven_1002", "PCI\\VEN_10DE"], []),
        ("gpu === 'amd'", [], None),
        ("args.low", [], None),
    ],
)
def test_pinokios_templates(tmp_path, monkeypatch, test, cards, flags):
    monkeypatch.setattr(windows, "display_adapter_ids", lambda: cards)
    root, _python = pinokio(
        tmp_path / "a", f"\"{{{{{test} ? 'python main.py --directml' : 'python main.py'}}}}\""
    )
    launch = locate(root).launch
    assert (None if launch.unread else launch.args) == flags


@pytest.mark.parametrize("message", ["`python main.py ${flags}`", '"python main.py " + flags'])
def test_flags_that_pinokio_computes_are_unknown(tmp_path, message):
    assert locate(pinokio(tmp_path / "a", message)[0]).launch.unread


@pytest.mark.parametrize("name", ["python_embeded", "python_embedded"])
@pytest.mark.parametrize(("kind", "file"), [("portable", "python.exe"), ("venv", "bin/python")])
def test_easy_install(tmp_path, name, kind, file):
    outer = tmp_path / "ComfyUI-Easy-Install"
    root = make_comfyui(outer / "ComfyUI")
    python = venv(outer / name, file) if kind == "venv" else write(outer / name / file)
    assert seen(locate(outer)) == (kind, root, python)
    write(
        outer / "Start ComfyUI.bat", f"@echo off&&cd /D %~dp0\n.\\{name}\\python.exe -I ComfyUI\\main.py --a"
    )
    assert (locate(root).python, locate(root).launch.args) == (python, ["--a"])


def test_a_launcher_one_folder_above_counts_if_it_starts_this_comfyui(tmp_path):
    root, other = make_comfyui(tmp_path / "work/art"), make_comfyui(tmp_path / "work/test")
    python = venv(tmp_path / "work/gpu", "bin/python")
    write(root.parent / "a.sh", "python main.py --another-program")
    write(root.parent / "b.sh", "cd test\nread A\npython main.py $A")
    write(root.parent / "c.sh", 'cd "$(dirname "$0")/art"\n../gpu/bin/python main.py --fast')
    target = locate(root)
    assert (target.launch.args, target.launch.other_launchers, target.python) == (["--fast"], [], python)
    assert locate(other).launch.unread.path == str(root.parent / "b.sh")


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        '{"InstalledPackages": [1, {"PackageName": "ComfyUI", "LibraryPath": 1}], "home": 1, "LibraryPath": []}',
        '{"InstalledPackages": [{"PackageName": "ComfyUI", "LibraryPath": "x", "LaunchArgs": [{"Name": 1}]}]}',
        '[{"installPath": "x", "sourceId": [], "lastLaunchedAt": "x", "envVars": {"a=": ""}, "id": "\\u0000"}]',
    ],
    ids=len,
)
def test_settings_of_another_shape_hide_nothing(home, text):
    root = make_comfyui(home / "Packages/ComfyUI")
    names = ["settings.json", ".pinokio/config.json", "pinokio/api/a/start.js"]
    for name in (*names, "Roaming/StabilityMatrix/library.json", "Roaming/Comfy/installations.json"):
        write(home / name, text)
    assert os.path.samefile(locate(root).root, root)  # noqa: PTH121
