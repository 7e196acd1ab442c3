"""Repairs that only rename, and the options that name what."""

import os

import pytest

from comfy_checks.evidence.install import Install
from comfy_checks.evidence.journal import Record
from comfy_checks.frontends.cli import main
from comfy_checks.repairs import changes
from comfy_checks.repairs.journal import Journal
from comfy_checks.repairs.plan import Move
from comfy_checks.repairs.refusal import Refused
from tests.articles.databases import make_database

from . import wheels
from .disks import small_disk


@pytest.fixture
def install(make):
    install = make()
    names = ("节点 a/__init__.py", "b/__init__.py", "b.disabled/__init__.py", "single.py")
    wheels.unpack(dict.fromkeys(names, "# code"), install.root / "custom_nodes")
    return install


def packs(install):
    return sorted(path.name for path in (install.root / "custom_nodes").iterdir())


def test_packs_are_turned_off_and_on(install):
    before = install.tree()
    words = ("--node=节点 a", f"--node={install.root / 'custom_nodes/b'}", "--node=single.py")
    (command,) = install.run("fix", "disable-node", *words, expect="planned")["commands"]
    assert all(word in command for word in (*words, "--apply"))
    assert install.tree() == before
    install.apply("disable-node", *words)
    assert packs(install) == ["b.2.disabled", "b.disabled", "single.py.disabled", "节点 a.disabled"]
    assert not list(install.root.glob(".comfy-checks/*/backup/*"))
    install.run("fix", "disable-node", "--node=节点 a", expect="needless")

    (install.root / "custom_nodes/b").mkdir()
    # The reader has turned one on again by hand.
    (install.root / "custom_nodes/single.py.disabled").rename(install.root / "custom_nodes/single.py")
    assert "b.2.disabled cannot go back" in install.undo(expect="partly-undone")["evidence"][0]
    assert packs(install) == ["b", "b.2.disabled", "b.disabled", "single.py", "节点 a"]
    (install.root / "custom_nodes/b").rmdir()
    install.undo()
    assert install.tree() == before


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["disable-node"], "needs --node=FOLDER"),
        (["disable-node", "--node="], "needs --node=FOLDER"),
        (["caches", "--node=b"], "belongs to"),
        (["--node=b"], "belongs to"),
        *(
            (["disable-node", "--apply", f"--node={name}"], "No node pack")
            for name in ("c", "..", ".", "../comfy")
        ),
    ],
    ids=str,
)
def test_bad_options(install, words, said, capsys):
    before = install.tree()
    assert main(["fix", *words, f"--comfyui={install.root}"]) == 2
    assert said in capsys.readouterr().err
    assert install.tree() == before


def test_a_cut_database_is_set_aside_and_its_successor_kept(install):
    path = make_database(install.root)
    os.truncate(path, 5000)
    before = install.tree()
    assert "database" in install.listed()
    install.apply("database")
    assert [file.name for file in path.parent.iterdir()] == ["comfyui.db.set-aside-1"]
    new = make_database(install.root).read_bytes()
    install.undo()
    after = install.tree()
    assert after.pop("user/comfyui.db.rebuilt-1")[0] == new
    assert after == before


def test_the_folder_of_the_database_is_made(install):
    (install.root / "run.sh").write_text("python main.py --database-url sqlite:///data/db/my.db\n")
    before = install.tree()
    install.apply("database")
    assert (install.root / "data/db").is_dir()
    install.undo()
    assert install.tree() == before


def refusal(folder, *moves):
    with pytest.raises(Refused) as caught:
        changes.prepare(Journal(Install(str(folder), "venv", str(folder))), Record("any"), {}, moves=moves)
    return str(caught.value)


def test_a_move_never_replaces_a_file(tmp_path):
    wheels.unpack({"a": "a", "b": "b"}, tmp_path)
    a, b, c = (tmp_path / name for name in "abc")
    assert "exists already" in refusal(tmp_path, Move(a, b))
    assert "two moves" in refusal(tmp_path, Move(a, c), Move(b, c))


def test_a_move_stays_on_its_disk(tmp_path):
    (tmp_path / "a").touch()
    with small_disk(tmp_path / "disk") as disk:
        assert "two disks" in refusal(tmp_path, Move(tmp_path / "a", disk / "new/a"))
