import codecs

import pytest

from comfy_checks.diagnosis.run import run_checks
from comfy_checks.probes.install import locate
from comfy_checks.repairs.plan import Examination
from comfy_checks.repairs.refusal import Refused
from comfy_checks.repairs.run import RepairRun
from comfy_checks.topics.examples import set_flags
from comfy_checks.topics.oom_order.launch_flags import REPAIRS, corrected_copy, corrections
from handbook.examples import examples
from handbook.examples.machines import portable
from tests.standin import make_comfyui


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("--listen --normalvram --port 8189", "--listen --port 8189"),
        ("--lowvram --highvram --listen", "--listen"),
        ("--cpu --lowvram", "--cpu"),
        ("–listen ——port 8189", "--listen --port 8189"),
        ("--auto-launch pause --unknown 3", "--auto-launch"),
        ("--reserve-vram=0.2 --cache-lru 10 --base-directory data", "--base-directory data"),
        ("--reserve-vram 2 --lowv", "--reserve-vram 2"),
    ],
)
def test_which_flags_stay(given, kept):
    s = portable()
    set_flags(s, given)
    assert " ".join(word for _old, new in corrections(s) for word in new) == kept


@pytest.mark.parametrize("check", ["flags.effects", "oom.cache", "oom.reserve", "kitchen.triton-backend"])
def test_the_copy_is_judged_on_each_fault_that_calls_for_it(check):
    s = examples()[check].failing()
    s.launch.source = "run.bat"
    assert run_checks(s, [check])[check].repair_id == "launch-flags"
    plan = corrected_copy(Examination(s, {}))
    assert check in plan.checks or plan.faults(s)
    set_flags(s, " ".join(word for _old, new in corrections(s) for word in new))
    assert not plan.faults(s)


def test_a_wrong_value_is_not_guessed():
    s = portable()
    set_flags(s, "--port eighty")
    with pytest.raises(Refused):
        corrections(s)


def planned(folder, name, data):
    (make_comfyui(folder) / name).write_bytes(data)
    target, s = locate(folder), portable()
    s.host.system, s.launch = "windows" if folder.drive else "linux", target.launch
    return corrected_copy(Examination(s, {}, target)).edits[0].new


def test_the_plan_shows_no_secret_and_the_copy_keeps_the_launchers_own(tmp_path):
    script = b"set HF_TOKEN=letmein1\r\npython main.py --password hunter2\r\n"
    assert planned(tmp_path, "run.bat", script) == script.replace(b" --password hunter2", b"")
    target, s = locate(tmp_path), portable()
    s.host.system, s.launch = "windows" if tmp_path.drive else "linux", target.launch
    shown = RepairRun(REPAIRS[0], lambda thorough: Examination(s, {}, target), None, None, 1, print).show()
    assert " set HF_TOKEN=<removed>" in shown.diff
    assert "--password" in shown.steps[0] and "hunter2" not in repr(shown)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\r\n", "\n"])
def test_every_other_byte_is_kept(tmp_path, codec, ending):
    script = (
        'rem 显存不够就加 --normalvram\npython main.py --output-directory "%~dp0输出 目录"{} --listen\npause'
    )
    mark = codecs.BOM_UTF16_BE * (codec == "utf-16-be")
    old, new = (
        mark + script.format(flag).replace("\n", ending).encode(codec) for flag in (" --normalvram", "")
    )
    assert planned(tmp_path, "run.bat", old) == new


@pytest.mark.parametrize(
    ("name", "script", "flag"),
    [
        ("run.bat", "set FLAGS=--listen{}\r\npython main.py %FLAGS%\r\n", " --bad"),
        ("run.bat", "python main.py ^\r\n{} ^\r\n  --listen\r\n", "  --bad"),
        ("run.sh", '# --bad 1\npython main.py{} --listen "$@"\n', " --bad '1'"),
        ("run.ps1", "python main.py{} --listen\n", ' "--bad"'),
    ],
)
def test_where_a_flag_may_be_written(tmp_path, name, script, flag):
    assert planned(tmp_path, name, script.format(flag).encode()) == script.format("").encode()


def test_the_copy_is_checked_and_overwrites_nothing(make):
    install = make()
    original = install.root / "run.sh"
    original.write_text("python main.py --normalvram --listen\n")
    original.chmod(0o755)
    (install.root / "run_fixed.sh").write_text("echo mine\n")
    before = install.tree()
    assert "launch-flags" in install.listed()
    install.apply("launch-flags")
    after = install.tree()
    assert after == {
        **before,
        "run_fixed2.sh": (before["run.sh"][0].replace(b" --normalvram", b""), before["run.sh"][1]),
    }
    install.apply("launch-flags", expect="needless")
    assert install.tree() == after
    install.undo()
    assert install.tree() == before


def test_only_the_value_that_is_used_is_changed(tmp_path):
    script = "A='--bad --cpu'\nA='--fast{}'\npython main.py $A\n"
    assert planned(tmp_path, "run.sh", script.format(" --bad").encode()) == script.format("").encode()


def test_a_flag_in_an_included_file_is_left_to_the_reader(tmp_path):
    (tmp_path / "options.env").write_text("A='--fast --bad'\n")
    with pytest.raises(Refused, match="by hand"):
        planned(tmp_path, "run.sh", b". ./options.env\npython main.py $A\n")


def test_a_script_with_unknown_flags_is_never_repaired(make):
    install = make()
    (install.root / "run.sh").write_text("read -r MORE\npython main.py --normalvram $MORE\n")
    before = install.tree()
    assert "launch-flags" not in install.listed()
    assert "line 2 of" in install.apply("launch-flags", expect="refused")["summary"]
    assert install.tree() == before
