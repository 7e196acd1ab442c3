"""Saving never replaces a file."""

import json

from comfy_checks import diagnose
from comfy_checks.evidence import store
from comfy_checks.frontends.cli import main, report
from comfy_checks.service.doctor import judge
from handbook.examples.machines import portable
from tests.articles.installs import Install


def test_a_second_snapshot_gets_a_number_which_is_told(tmp_path, capsys):
    root, good = Install(tmp_path / "ComfyUI").root, tmp_path / "good.json"
    store.save(portable(), good)
    doctor = ["doctor", f"--comfyui={root}", "--quick", f"--save={good}"]
    main(doctor)
    assert "good-2.json" in capsys.readouterr().out
    main([*doctor, "--json"])
    assert json.loads(capsys.readouterr().out)["saved"] == str(tmp_path / "good-3.json")
    assert diagnose(root, quick=True).save(good) == tmp_path / "good-4.json"
    assert store.load(good) == portable()
    assert store.load(tmp_path / "good-2.json").install.root == str(root)


def test_an_edited_report_stays(tmp_path, capsys):
    path = tmp_path / "report.md"
    command = ["report", f"--snapshot={store.save(portable(), tmp_path / 's.json')}", f"--output={path}"]
    main(command)
    path.write_text(edited := path.read_text("utf-8") + "What I tried", "utf-8")
    main(command)
    report.write(judge(portable()), path)
    assert path.read_text("utf-8") == edited
    told = capsys.readouterr().err
    for name in ("report-2.md", "report-3.md"):
        assert name in told
        assert "RTX 4070" in (tmp_path / name).read_text("utf-8")


def test_an_empty_file_is_filled(tmp_path):
    (tmp_path / "s.json").touch()
    assert store.save(portable(), tmp_path / "s.json") == tmp_path / "s.json"
