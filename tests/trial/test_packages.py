"""A trial start leaves every package as it was, whatever a node pack runs."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.repairs import wheels
from tests.repairs.crashes import tree
from tests.repairs.scratch import Scratch, make_pip

from .serving import add_pack

pytestmark = pytest.mark.slow
UV = shutil.which("uv", path=Path(sys.executable).parent)
PIP = "subprocess.check_call([sys.executable, '-m', 'pip', {}]{})"
UNINSTALL = PIP.format("'uninstall', '-y', 'victim'", "")
# What a pack's install.py does.
WAYS = {
    "pip": UNINSTALL,
    "isolated": PIP.format("'--isolated', 'install', 'victim-2.0-py3-none-any.whl'", ""),
    "no variables": PIP.format("'install', 'victim-2.0-py3-none-any.whl'", ", env={}"),
    "inside Python": "from pip._internal.cli.main import main; sys.exit(main(['uninstall', '-y', 'victim']))",
    "a shell script": "subprocess.check_call(['sh', 'pip.sh', sys.executable])",
    "uv in a shell script": f"subprocess.check_call(['sh', 'uv.sh', {UV!r}, sys.executable])",
    "uv, silently": f"subprocess.run([{UV!r}, 'pip', 'uninstall', '--python', sys.executable, 'victim'], check=True, capture_output=True)",
}
RUNS_INSTALLER = (
    "import subprocess, sys\nsubprocess.check_call([sys.executable, 'install.py'])\nfrom victim import new\n"
)


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    return make_pip(tmp_path_factory.mktemp("pip"))


def with_pack(folder, pip, installer, code=RUNS_INSTALLER):
    made = Scratch(folder, wheels.package("victim", "1.0", {"victim.py": ""}), pip=pip)
    wheels.publish(wheels.package("victim", "2.0", {"victim.py": "new = 1"}), folder)
    (folder / "install.py").write_text(f"import subprocess, sys\n{installer}\n")
    (folder / "pip.sh").write_text('"$1" -I -m pip uninstall -y victim\n')
    (folder / "uv.sh").write_text('"$1" pip uninstall --python "$2" victim\n')
    add_pack(made.root, "installer", code)
    return made


def findings(made, *words):
    return {one["check"]: one for one in json.loads(made.text(*words, "--args=", "--json")[1])["findings"]}


@pytest.mark.skipif(os.name == "nt", reason="runs sh")
@pytest.mark.parametrize("way", WAYS)
def test_an_install_script_changes_nothing_and_the_reader_is_not_blamed(tmp_path, pip, way):
    made = with_pack(tmp_path, pip, WAYS[way])
    before = tree(made.site)
    found = findings(made, "doctor", "--start", "--only=start,log.cause")
    assert tree(made.site) == before
    assert [id for id, one in found.items() if one["status"] in ("fail", "warn")] == []
    assert found["start.packs"]["status"] == "skip" and "installer tried" in found["start.packs"]["summary"]


def test_a_requirement_that_is_met_is_no_obstacle(tmp_path, pip):
    made = with_pack(
        tmp_path, pip, PIP.format("'install', 'victim'", ""), RUNS_INSTALLER.replace("import new", "import *")
    )
    assert findings(made, "doctor", "--start", "--only=start")["start.packs"]["status"] == "pass"


def test_bisect_does_not_blame_a_pack_that_the_trial_held_back(tmp_path, pip):
    code = "import subprocess, sys\nsys.exit(subprocess.call([sys.executable, 'install.py']))"
    made = with_pack(tmp_path, pip, UNINSTALL, code)
    before = tree(made.site)
    found = findings(made, "bisect")["bisect.packs"]
    assert (found["status"], found["repair"], tree(made.site)) == ("skip", None, before)
    assert made.text("doctor", "--start", "--only=start,log.cause", "--args=")[0] == 0


def test_a_workflow_changes_no_package_either(tmp_path, pip):
    made = with_pack(tmp_path, pip, UNINSTALL)
    (workflow := tmp_path / "workflow.json").write_text('{"1": {"class_type": "Theirs", "inputs": {}}}')
    before = tree(made.site)
    found = findings(made, "workflow", str(workflow), "--start")
    assert tree(made.site) == before and found["workflow.nodes"]["status"] == "skip"


@pytest.mark.proves("start.packages")
@pytest.mark.parametrize("words", [["doctor", "--start", "--only=port.free"], ["bisect"]])
def test_a_package_that_goes_by_other_means_is_named_with_the_way_back(tmp_path, pip, words):
    deletes = (
        "import importlib.metadata, shutil; shutil.rmtree(importlib.metadata.distribution('victim')._path)"
    )
    found = findings(with_pack(tmp_path, pip, deletes), *words)["start.packages"]
    assert found["status"] == "fail" and "victim==1.0" in found["commands"][0]
