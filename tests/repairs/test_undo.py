"""`undo` acts on the install in which it runs, and takes back all that it can."""

import itertools
import json
import shutil
import subprocess

import pytest

from comfy_checks.evidence.install import Install
from comfy_checks.evidence.journal import PackageChange, Record
from comfy_checks.frontends.cli import main
from comfy_checks.repairs import changes
from comfy_checks.repairs.distributions import package_swaps
from comfy_checks.repairs.journal import Journal
from comfy_checks.repairs.plan import Move
from comfy_checks.repairs.refusal import Refused

from . import crashes, wheels
from .crashes import tree

SITE = "env/Lib/site-packages"


def package(name, version, requires=()):
    files = {f"{name}/__init__.py": version, f"{name}/core.py": version, f"{name}/only{version}.py": ""}
    return wheels.package(name, version, files, requires)


def repair(root, site, *, kind="venv", old=(), new=()):
    """Take the packages `one` and `two` from version 1 to 2, and move two models. Gives the tree before that."""
    wheels.unpack({"main.py": "", "comfy/x": "", "models/a/first": "1", "models/a/second": "2"}, root)
    wheels.unpack({"python.exe": "", "pyvenv.cfg": ""}, site.parents[1])
    wheels.unpack(package("one", "1") | package("two", "1", old), site)
    before, journal = tree(root.parent), Journal(Install(str(root), kind, str(root)))
    wheels.unpack(package("one", "2", new) | package("two", "2"), journal.open_stage() / "Lib/site-packages")
    record = Record("requirements", packages=[PackageChange(name, "1", "2") for name in ("one", "two")])
    moves = [Move(root / "models/a" / name, root / "models/b" / name) for name in ("first", "second")]
    swaps = changes.prepare(
        journal, record, package_swaps(site, [journal.stage], record.packages), moves=moves
    )
    entry = journal.begin(record)
    changes.perform(journal, entry, record, swaps)
    entry.mark("done")
    return before


def as_format_2(root):
    (file,) = root.glob(".comfy-checks/*/done.json")
    record = json.loads(file.read_text())
    record.pop("home", None)
    file.write_text(json.dumps(record | {"format": 2, "moves": []}))


@pytest.fixture
def undo(capsys):
    def undo(root, expect="undone"):
        status = main(["undo", f"--comfyui={root}", "--json"])
        result = json.loads(capsys.readouterr().out)
        assert (result["outcome"], status) == (expect, expect not in ("undone", "needless")), result
        return result

    return undo


each_format = pytest.mark.parametrize("age", [bool, as_format_2], ids=["today's format", "format 2"])
each_kind = pytest.mark.parametrize("kind", ["venv", "portable"])


@each_format
@each_kind
@pytest.mark.parametrize("to", ["b", "far/away/b"])
@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_an_install_that_was_copied_or_moved_with_its_python(tmp_path, undo, age, kind, to, carry):
    first, second = tmp_path / "a", tmp_path / to
    before = repair(first / "ComfyUI", first / SITE, kind=kind)
    age(first / "ComfyUI")
    repaired = tree(first)
    second.parent.mkdir(parents=True, exist_ok=True)
    carry(first, second)
    undo(second / "ComfyUI")
    assert tree(second) == before
    assert tree(first) == (repaired if carry is shutil.copytree else {})


@each_format
def test_the_original_is_undone_beside_its_copy(tmp_path, undo, age):
    before = repair(tmp_path / "a/ComfyUI", tmp_path / "a" / SITE)
    age(tmp_path / "a/ComfyUI")
    repaired = tree(shutil.copytree(tmp_path / "a", tmp_path / "b"))
    undo(tmp_path / "a/ComfyUI")
    assert (tree(tmp_path / "a"), tree(tmp_path / "b")) == (before, repaired)


@each_format
@each_kind
@pytest.mark.parametrize("to", ["a/ComfyUI - Copy", "b/ComfyUI"])
def test_a_copy_leaves_the_python_that_it_shares_with_the_original(tmp_path, undo, age, kind, to):
    root, site, copy = tmp_path / "a/ComfyUI", tmp_path / "a" / SITE, tmp_path / to
    repair(root, site, kind=kind)
    age(root)
    repaired = tree(site), tree(root)
    shutil.copytree(root, copy)
    if not (copy.parent / "env").exists():
        (copy.parent / "env").symlink_to(tmp_path / "a/env")
    assert f"the original install, {root}" in undo(copy, "partly-undone")["evidence"][0]
    assert (tree(site), tree(root)) == repaired
    assert (copy / "models/a/first").is_file()
    undo(root)
    undo(copy)


@each_format
def test_an_install_that_was_moved_away_from_its_python(tmp_path, undo, age):
    root, site = tmp_path / "a/ComfyUI", tmp_path / "a" / SITE
    repair(root, site)
    age(root)
    undo(root.rename(tmp_path / "moved"))
    assert versions(site) == ["1", "1"]


def versions(site):
    """Of `one` and `two`, each of which must be whole."""
    found = []
    for name in ("one", "two"):
        (info,) = site.glob(f"{name}-*")
        found.append(version := info.stem.partition("-")[2])
        assert {file.name for file in (site / name).iterdir()} == {
            "__init__.py",
            "core.py",
            f"only{version}.py",
        }
        assert (site / name / "__init__.py").read_text() == version
    return found


def edit(site):
    (site / "one/core.py").write_text("mine")


def upgrade(site):
    for folder in ("one", "one-2.dist-info"):
        shutil.rmtree(site / folder)
    wheels.unpack(package("one", "3"), site)


def lose_a_backup(site):
    next(site.parents[2].glob("ComfyUI/.comfy-checks/*/backup/*-only1.py")).unlink()


@pytest.mark.parametrize(("spoil", "version"), [(edit, "2"), (upgrade, "3"), (lose_a_backup, "2")])
def test_one_package_stays_whole_and_the_rest_goes_back(tmp_path, undo, spoil, version):
    root, site = tmp_path / "ComfyUI", tmp_path / SITE
    repair(root, site)
    spoil(site)
    kept = tree(site / "one")
    result = undo(root, "partly-undone")
    (line,) = result["evidence"]
    assert line.startswith("The package one stays.")
    assert [change["name"] for change in result["packages"]] == ["two"]
    assert (versions(site), tree(site / "one")) == ([version, "1"], kept)
    assert (root / "models/a/first").is_file()
    assert undo(root, "refused")["evidence"] == [line]


def test_the_rest_goes_back_once_the_edit_is_out_of_the_way(tmp_path, undo):
    root, site = tmp_path / "ComfyUI", tmp_path / SITE
    before = repair(root, site)
    edit(site)
    undo(root, "partly-undone")
    (site / "one/core.py").unlink()
    undo(root)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("needs", [{"new": ["two>=2"]}, {"old": ["one==1"]}], ids=str)
def test_packages_that_need_each_other_stay_together(tmp_path, undo, needs):
    root, site = tmp_path / "ComfyUI", tmp_path / SITE
    repair(root, site, **needs)
    edit(site)
    assert undo(root, "partly-undone")["evidence"][1] == "The package two stays. It goes together with one."
    assert versions(site) == ["2", "2"]


def test_a_deleted_model_is_named_and_the_rest_goes_back(tmp_path, undo):
    root = tmp_path / "ComfyUI"
    before = repair(root, tmp_path / SITE)
    (root / "models/b/first").unlink()
    assert undo(root)["evidence"] == [f"{root / 'models/b/first'} is gone, so it was not moved back."]
    del before["ComfyUI/models/a/first"]
    assert tree(tmp_path) == before
    undo(root, "needless")


def test_models_on_an_unplugged_drive_wait_for_it(tmp_path, undo):
    root = tmp_path / "ComfyUI"
    before = repair(root, tmp_path / SITE)
    away = (root / "models").rename(tmp_path / "away")
    assert "cannot be reached" in undo(root, "partly-undone")["evidence"][0]
    away.rename(root / "models")
    undo(root)
    assert tree(tmp_path) == before


@pytest.mark.slow
def test_a_package_that_pip_reinstalled_in_the_same_version(make, shelf):
    install = make(wheels.torch(), wheels.kitchen("0.2.10"))
    wheels.publish(wheels.kitchen(), shelf)
    before = tree(install.site)
    install.apply("requirements")
    again = ["-m", "pip", "install", "--force-reinstall", *shelf.glob("*.whl")]
    subprocess.run([install.python, *again], check=True)
    install.undo()
    assert tree(install.site) == before


@pytest.mark.slow
def test_a_partial_undo_killed_at_every_write(tmp_path):
    for count in itertools.count(1):
        root, site = tmp_path / f"{count}/ComfyUI", tmp_path / str(count) / SITE
        before = repair(root, site)
        edit(site)
        wheels.unpack({"two-2.dist-info/REQUESTED": "", "two-2.dist-info/INSTALLER": "pip"}, site)
        killed = crashes.killed_at(count, root.parent, "take_back", root)
        with pytest.raises(Refused, match="The package one stays"):
            crashes.unswap(root)
        assert (versions(site), (site / "one/core.py").read_text()) == (["2", "1"], "mine"), count
        (site / "one/core.py").unlink()
        crashes.unswap(root)
        assert tree(root.parent) == before, count
        if not killed:
            break
    assert count > 15
