import contextlib
import os
import shutil
import sqlite3

import pytest

from tests.repairs.crashes import tree

from .databases import make_database
from .installs import Install, write


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "我的 #1 100%")


def finding(install, flags=""):
    before = tree(install.root)
    found = install.diagnose(flags, only="database")["database.opens"]
    assert tree(install.root) == before
    return found


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_sound_database_is_read_without_a_write(install, journal):
    path = make_database(install.root, "0001_first", journal)
    os.utime(path.parent, (0, 0))
    assert finding(install).summary == f"{path} opens."
    assert path.parent.stat().st_mtime == 0


@pytest.mark.proves("database.opens")
@pytest.mark.parametrize("size", [50, 4096, -4096, -100])
def test_a_cut_database(install, size):
    path = make_database(install.root)
    os.truncate(path, size % path.stat().st_size)
    assert "damaged" in finding(install).summary


def test_a_newer_database(install):
    make_database(install.root, "0009_future")
    assert (finding(install).status, finding(install).evidence) == ("warn", ("0009_future",))
    write(install.root / "alembic_db/versions/0003.py", "revision = computed()")
    assert finding(install).status == "skip"


def as_if_killed(path, *statements):
    """Leave the files as they are while these statements are under way."""
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        for statement in statements:
            connection.execute(statement)
        kept = shutil.copytree(path.parent, path.parent.with_name("kept"))
    shutil.rmtree(path.parent)
    kept.rename(path.parent)


def test_a_write_that_was_cut_off_is_no_damage(install):
    path = make_database(install.root)
    as_if_killed(path, "PRAGMA cache_size=1", "BEGIN", "UPDATE assets SET name = zeroblob(3000)")
    os.truncate(path, path.stat().st_size - 100)
    assert finding(install).status == "pass"


@pytest.mark.parametrize("ending", ["-journal", "-wal"])
def test_damage_that_no_journal_mends(install, ending):
    path = make_database(install.root)
    os.truncate(path, 4096)
    write(path.with_name(f"comfyui.db{ending}"), "pages")
    assert ("damaged" in finding(install).summary, finding(install).repair_id) == (True, "database")


def test_a_newer_revision_that_is_still_in_the_log(install):
    path = make_database(install.root, journal="wal")
    as_if_killed(path, "UPDATE alembic_version SET version_num = '0009_future'")
    assert finding(install).evidence == ("0009_future",)


def test_a_database_that_another_comfyui_has_locked(install):
    fcntl = pytest.importorskip("fcntl")
    path = make_database(install.root)
    with write(path.with_name("comfyui.db.lock")).open() as lock:
        assert finding(install).status == "pass"
        fcntl.flock(lock, fcntl.LOCK_EX)
        found = finding(install)
    assert (found.summary, found.repair_id) == (f"Another ComfyUI is using the database {path}.", None)


def test_a_database_that_is_read_only(install, monkeypatch):
    path, access = make_database(install.root), os.access
    # The tests may run as root, who can write to every file.
    monkeypatch.setattr(os, "access", lambda file, mode, **more: file != path and access(file, mode, **more))
    assert (finding(install).status, f"Make {path} writable" in finding(install).fix) == ("warn", True)


def test_the_flags_say_where_it_is(install, tmp_path):
    write(install.root / "user/comfyui.db", "not a database" * 20)
    assert finding(install, "--database-url sqlite:///:memory:").status == "pass"
    assert finding(install, "--database-url postgresql://server/db").status == "skip"
    (install.root / "user").rename(install.root / "old")
    assert finding(install).status == "pass"
    assert "folder" in finding(install, f'--user-directory "{tmp_path}"').summary


def as_a_later_release(install, rule=""):
    parser = install.root / "comfy/cli_args.py"
    added = "parser.add_argument('--disable-assets', action='store_true')\nparser.set_defaults(database_url=None)\n"
    write(parser, parser.read_text().replace("args = parser", f"{added}args = parser") + rule)


@pytest.mark.parametrize(
    ("rule", "on", "off"),
    [
        ("", "", "--disable-assets"),
        ("args.disable_assets |= not args.windows_standalone_build", "--windows-standalone-build", ""),
    ],
)
def test_a_later_release_stops_while_its_parser_has_assets_on(install, rule, on, off):
    as_a_later_release(install, rule)
    write(install.root / "user/comfyui.db", "not a database" * 20)
    assert (finding(install, on).status, finding(install, off).status) == ("fail", "info")


def test_a_later_release_keeps_it_in_the_user_folder_and_makes_folders(install, tmp_path):
    as_a_later_release(install)
    path = write(tmp_path / "mine/comfyui.db", "not a database" * 20)
    assert str(path) in finding(install, f'--user-directory "{path.parent}"').summary
    assert finding(install, "--database-url sqlite:///new/comfyui.db").status == "pass"
    old = path.rename(install.root / "user/comfyui.db")
    assert str(old) in finding(install, f'--user-directory "{path.parent}"').summary


@pytest.mark.parametrize(("rejected", "status"), [("--medvram", "warn"), ("--port x", "skip")])
def test_a_rejected_flag_does_not_lead_to_another_database(install, tmp_path, rejected, status):
    make_database(install.root, "0001_first")
    own = write(tmp_path / "own.db", "not a database" * 99)
    report = install.diagnose(f"{rejected} --database-url sqlite:///{own.as_posix()}", only="database")
    assert (report.findings[0].check, report["database.opens"].status) == ("flags.accepted", status)
