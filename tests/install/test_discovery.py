import json
import os
import subprocess
from pathlib import Path

import pytest

from comfy_checks import InputError
from comfy_checks.probes.install import locate
from tests.standin import make_comfyui

from .launcher_cases import START
from .shells import PYTHON

ON_PATH = f'export PATH="../gpu/bin{os.pathsep}$PATH"'


def write(path, text="", encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def venv(folder, python="Scripts/python.exe"):
    write(folder / "pyvenv.cfg")
    return write(folder / python)


def portable(outer):
    write(outer / "run_nvidia_gpu.bat", f"{START} --windows-standalone-build\r\npause\r\n")
    write(outer / "run_cpu.bat", f"{START} --cpu --windows-standalone-build\r\npause\r\n")
    return make_comfyui(outer / "ComfyUI"), write(outer / "python_embeded/python.exe")


def seen(target):
    return target.install.kind, target.root, target.python


@pytest.fixture
def outer(tmp_path):
    return tmp_path / "AI 绘画 (1)" / "ComfyUI_windows_portable"


@pytest.mark.parametrize("spelling", ["{}", "{}/ComfyUI", "{}/..", "{}/", '"{}"', '{}"', " {} "])
def test_portable_by_any_of_its_folders(outer, spelling):
    root, python = portable(outer)
    target = locate(spelling.format(outer))
    assert seen(target) == ("portable", root, python)
    assert target.launch.args == ["--windows-standalone-build"]
    assert target.launch.source == str(outer / "run_nvidia_gpu.bat")
    assert target.launch.other_launchers == [str(outer / "run_cpu.bat")]


@pytest.mark.parametrize("inside", ["", "ComfyUI", "ComfyUI/custom_nodes", "python_embeded"])
def test_portable_from_the_current_folder(outer, monkeypatch, inside):
    root, python = portable(outer)
    monkeypatch.chdir(outer / inside)
    target = locate()
    assert (*seen(target), target.install.found_by) == ("portable", root, python, "folder")


@pytest.mark.parametrize("given", ["python_embeded", "python_embeded/python.exe"])
def test_portable_by_its_python(outer, given):
    root, python = portable(outer)
    assert seen(locate(python=outer / given)) == ("portable", root, python)


def test_given_flags_replace_the_launchers_but_not_its_variables(outer):
    portable(outer)
    write(outer / "run_nvidia_gpu.bat", f"set CUDA_HOME=E:\\cuda\nset HOME=\n{START} --fast")
    target = locate(outer, args="--lowvram")
    assert (target.launch.args, target.launch.source) == (["--lowvram"], "--args")
    assert target.env["CUDA_HOME"] == "E:\\cuda"
    assert "HOME" not in target.env
    assert locate(outer, args="").launch.args == []


def test_paths_in_a_launcher_start_from_where_it_has_moved(outer):
    root, _python = portable(outer)
    other = write(outer / "py313/python.exe")
    write(outer / "run_nvidia_gpu.bat", "cd ComfyUI\n..\\py313\\python.exe main.py --base-directory ..\\data")
    target = locate(root)
    assert (target.python, target.install.base) == (other, str(outer / "data"))


def test_a_launcher_may_name_its_python_without_exe(outer):
    portable(outer)
    other = write(outer / "py313/python.exe")
    write(outer / "run_nvidia_gpu.bat", "py313\\python ComfyUI\\main.py")
    assert locate(outer).python == other


@pytest.mark.parametrize(
    ("python", "kind"), [("venv/scripts/python.exe", "venv"), ("Python_Embeded/PYTHON.EXE", "portable")]
)
def test_a_python_may_be_typed_in_any_case_as_on_windows(tmp_path, python, kind):
    root = make_comfyui(tmp_path / "ComfyUI")
    write(tmp_path / "venv/pyvenv.cfg")
    typed = write(tmp_path / python)
    assert seen(locate(python=typed)) == (kind, root, typed)


@pytest.mark.parametrize(
    "flags", ["--base-directory data", "--base-dir=data", "--base-directory old --fast --base-directory data"]
)
def test_the_base_folder_is_the_one_that_comfyui_would_use(tmp_path, flags):
    root = make_comfyui(tmp_path / "ComfyUI")
    assert locate(root, args=flags).install.base == str(root / "data")


def test_the_log_is_found_in_a_user_folder_that_a_flag_names(outer):
    root, _python = portable(outer)
    os.utime(write(root / "user/comfyui.log", "text"), (1e9, 1e9))
    current = write(outer / "mine/comfyui.log", "text")
    assert locate(outer, args="--user-directory mine").latest_log == current


def test_the_latest_log_is_not_the_previous_one(outer):
    root, _python = portable(outer)
    current = write(root / "user/comfyui_8188.log", "text")
    os.utime(current, (1e9, 1e9))
    write(root / "user/comfyui_8188.prev.log", "text")
    write(root / "user/comfyui.log")
    assert locate(outer).latest_log == current


@pytest.mark.parametrize(("code", "python"), [("", "python"), ("", ".ext"), ("ComfyUI", "python")])
def test_aki_packs(tmp_path, code, python):
    pack = tmp_path / "秋叶 ComfyUI-aki"
    expected = ("aki", make_comfyui(pack / code), write(pack / python / "python.exe"))
    assert seen(locate(pack)) == expected


@pytest.mark.parametrize("name", [".venv", "venv"])
@pytest.mark.parametrize("python", ["Scripts/python.exe", "bin/python"])
def test_venv_wins_over_a_neighbour_called_python(tmp_path, name, python):
    root = make_comfyui(tmp_path / "ComfyUI")
    write(tmp_path / "python" / python.removeprefix("Scripts/"))
    expected = venv(root / name, python)
    target = locate(root)
    assert seen(target) == ("venv", root, expected)
    assert target.env["PATH"].split(os.pathsep)[0] == str(expected.parent)


@pytest.mark.parametrize(
    ("name", "line", "python"),
    [
        ("run.bat", "call ..\\gpu\\Scripts\\activate.bat", "Scripts/python.exe"),
        ("run.ps1", "..\\gpu\\Scripts\\Activate.ps1", "Scripts/python.exe"),
        ("run.sh", "source ../gpu/bin/activate", "bin/python"),
    ],
)
def test_the_venv_that_the_launcher_activates(tmp_path, name, line, python):
    root = make_comfyui(tmp_path / "ComfyUI")
    unused = venv(root / "venv")
    write(root / name, f"{line}\npython main.py")
    expected = venv(tmp_path / "gpu", python)
    target = locate(root)
    assert (target.python, target.install.other_pythons) == (expected, [str(unused)])


@pytest.mark.parametrize(
    ("name", "text", "chosen"),
    [
        ("run.bat", "set PATH=%~dp0..\\gpu\\bin;%PATH%\npython main.py", "gpu"),
        ("run.bat", "path %PATH%;..\\gpu\\bin\npython main.py", "gpu"),
        ("run.bat", "cd ..\\gpu\\bin\npython ..\\..\\ComfyUI\\main.py", "gpu"),
        ("run.bat", "set /p MORE=\nset PATH=..\\gpu\\bin;%MORE%\npython main.py", "gpu"),
        ("run.bat", "set /p MORE=\nset PATH=%MORE%;..\\gpu\\bin\npython main.py", "ComfyUI/venv"),
        ("run.ps1", f'$env:Path = "../gpu/bin{os.pathsep}$env:Path"\npython main.py', "gpu"),
        ("run.sh", f"{ON_PATH}\npython main.py", "gpu"),
        ("run.sh", f"source venv/bin/activate\n{ON_PATH}\npython main.py", "gpu"),
        ("run.sh", f"{ON_PATH}\nsource venv/bin/activate\npython main.py", "ComfyUI/venv"),
        ("run.sh", f"{ON_PATH}\nuv run python main.py", "ComfyUI/venv"),
        ("run.ps1", "../gpu/bin/Activate.ps1 -ErrorAction Stop\npython main.py", "gpu"),
    ],
)
def test_the_python_that_the_launcher_puts_on_path(tmp_path, name, text, chosen):
    root = make_comfyui(tmp_path / "ComfyUI")
    for folder in (root / "venv", tmp_path / "gpu"):
        venv(folder, "bin/python")
    write(root / name, text)
    assert locate(root).python == tmp_path / chosen / "bin/python"


def test_a_python_on_the_inherited_path_hides_one_that_the_launcher_appends(home):
    root, own = make_comfyui(home / "ComfyUI"), venv(home / "ComfyUI/venv")
    write(home / "bin/python.exe")
    write(home / "later/python.exe")
    write(root / "run.bat", "set PATH=%PATH%;..\\later\npython main.py")
    target = locate(root)
    assert (target.python, target.install.other_pythons) == (own, [])


@pytest.mark.parametrize(
    "line", ["conda activate art\n", "source /opt/conda/bin/activate art\n", "conda run -n art "]
)
def test_the_conda_environment_that_the_launcher_names(home, line):
    root = make_comfyui(home / "ComfyUI")
    for name in ("comfy", "art"):
        write(home / "envs" / name / "conda-meta/history")
        write(home / "envs" / name / "bin/python")
    write(home / ".conda/environments.txt", f"{home / 'envs/comfy'}\r\n\r\n{home / 'envs/art'}\r\n")
    write(root / "run.sh", f"{line}python main.py")
    assert seen(locate(root)) == ("conda", root, home / "envs/art/bin/python")


@pytest.mark.skipif(any(Path(PYTHON).parent.glob("*._pth")), reason="an embedded Python makes no venv")
def test_an_active_environment_counts_only_with_comfyuis_packages(tmp_path, monkeypatch):
    root, active = make_comfyui(tmp_path / "ComfyUI"), tmp_path / "active"
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", active], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(active))
    assert seen(locate(root)) == ("source", root, None)
    write(next(active.rglob("site-packages")) / "spandrel.py")
    assert locate(root).python.parent.parent == active


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_first_desktop_app(home, encoding):
    root = make_comfyui(home / "Local/Programs/ComfyUI/resources/ComfyUI")
    base = home / "Documents/我的 ComfyUI"
    python = venv(base / ".venv")
    write(
        home / "Roaming/ComfyUI/config.json",
        json.dumps({"basePath": str(base)}, ensure_ascii=False),
        encoding,
    )
    settings = {"Comfy.Server.LaunchArgs": {"lowvram": "", "reserve-vram": "2"}}
    write(base / "user/default/comfy.settings.json", json.dumps(settings), encoding)
    log = write(home / "Roaming/ComfyUI/logs/comfyui.log", "text")
    for target in (locate(), locate(base), locate(home / "Local/Programs/ComfyUI")):
        assert seen(target) == ("desktop", root, python)
        assert (target.install.base, target.latest_log) == (str(base), log)
        assert target.launch.args == ["--lowvram", "--reserve-vram", "2"]


def test_second_desktop_app(home, tmp_path):
    folder = tmp_path / "installs/绘画"
    root, python = make_comfyui(folder / "ComfyUI"), venv(folder / "ComfyUI/.venv")
    write(folder / "standalone-env/python.exe")
    records = [{"name": "cloud"}, {"installPath": str(folder), "launchArgs": '--fast --temp-directory "a b"'}]
    write(home / "Roaming/Comfy Desktop/installations.json", json.dumps(records))
    for target in (locate(), locate(folder), locate(root)):
        assert seen(target) == ("desktop", root, python)
        assert target.launch.args == ["--fast", "--temp-directory", "a b"]


def test_comfy_cli(home, tmp_path):
    root = make_comfyui(tmp_path / "100% work")
    python = venv(root / ".venv")
    text = f"[DEFAULT]\ndefault_workspace = {root}\ndefault_launch_extras = --lowvram\n"
    write(home / "Local/comfy-cli/config.ini", text)
    target = locate()
    assert (*seen(target), target.launch.args) == ("comfy-cli", root, python, ["--lowvram"])


@pytest.mark.parametrize(
    "text", ["", "{", "[1]", '{"basePath": 1}', '[{"installPath": "a\\u0000"}]', "[" * 10**5], ids=len
)
def test_damaged_app_settings_hide_nothing(home, text):
    root = make_comfyui(home / "ComfyUI")
    for name in ("ComfyUI/config.json", "Comfy Desktop/installations.json", "comfy-cli/config.ini"):
        write(home / "Roaming" / name, text)
    assert locate().root == root


def test_several_installs_are_all_listed_once(home):
    roots = [
        make_comfyui(home / name)
        for name in ("ComfyUI", "comfyui-old", "Desktop/ComfyUI", "Desktop/ComfyUI 2")
    ]
    roots.append(portable(home / "Downloads/ComfyUI_windows_portable_nvidia/ComfyUI_windows_portable")[0])
    install = locate().install
    assert install.found_by == "search"
    assert sorted([install.root, *install.other_installs]) == sorted(map(str, roots))


def test_no_install_is_no_error(home):
    write(home / "comfy-notes/main.py")
    target = locate()
    assert (target.install, target.python, target.launch.source) == (None, None, None)


@pytest.mark.parametrize(
    ("option", "path", "message"),
    [
        ("comfyui", "nowhere", "There is no folder"),
        ("comfyui", "../../home 用户", "is not a ComfyUI folder. Give --comfyui"),
        ("comfyui", "ComfyUI/models", "Did you mean"),
        ("comfyui", "ComfyUI/main.py", "Did you mean"),
        ("comfyui", "run_cpu.bat", "Did you mean"),
        ("python", "ComfyUI", "There is no Python at"),
        ("python", "python.exe", "There is no Python at"),
    ],
)
def test_wrong_input_is_named(outer, option, path, message):
    portable(outer)
    with pytest.raises(InputError, match=message) as caught:
        locate(**{option: outer / path})
    assert os.path.normpath(outer / path) in str(caught.value)
