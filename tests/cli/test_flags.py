import pytest

from tests.probes.interpreters import bare_python
from tests.standin import make_comfyui


@pytest.mark.parametrize(
    ("release", "flags", "accepted", "dynamic", "said"),
    [
        ("0.31.0", "", True, True, "accepted"),
        ("0.31.0", "--lowvram", True, True, "does nothing"),
        ("0.31.0", "--lowv", True, True, "--lowvram does nothing"),
        ("0.3.64", "--lowvram", True, False, "text encoders on the CPU"),
        ("0.31.0", "--highvram", True, False, "silently switches dynamic VRAM off"),
        ("0.31.0", "--highvram --enable-dynamic-vram", True, True, "keeps models in VRAM"),
        ("0.31.0", "--novram --vram-headroom 1", True, False, "--vram-headroom does nothing"),
        ("0.31.0", "--disable-dynamic-vram --enable-dynamic-vram", True, True, "overrides it"),
        ("0.31.0", "--reserve-vram=0.2", True, True, "below the default"),
        ("0.31.0", "--highvram --lowvram", False, False, "not allowed with"),
        ("0.31.0", "--normalvram", False, False, "0.21.1 is the last"),
        ("0.23.0", "--vram-headroom 1", False, False, "arrives in ComfyUI 0.25.0"),
        ("0.31.0", "--lowram", False, False, "Did you mean --lowvram"),
        ("0.31.0", "--reserve-vram 1GB", False, False, "invalid float"),
        ("0.31.0", "--disable", False, False, "ambiguous"),
        ("0.31.0", "--cache-ram 1 2 3", False, False, "at most 2"),
        ("0.31.0", "--verbose debug", False, False, "DEBUG"),
        ("0.31.0", "--json --lang=zh", False, False, "unrecognized"),
        ("0.31.0", "python main.py --cpu", True, False, "on the CPU"),
    ],
)
def test_with_recorded_facts(cli, release, flags, accepted, dynamic, said):
    run = cli("flags", "--json", "--release", release, "--", *flags.split())
    assert (run.json["accepted"], run.json["dynamic_vram_requested"], run.status) == (
        accepted,
        dynamic,
        int(not accepted),
    )
    assert said in str(run.json["findings"])


def test_an_unseen_release_is_asked_itself_and_called_unverified(cli, tmp_path):
    root = make_comfyui(tmp_path)
    (root / "comfyui_version.py").write_text('__version__ = "0.45.0"\n')
    parser = root / "comfy/cli_args.py"
    parser.write_text(parser.read_text().replace("'--lowvram'", "'--brand-new'"))
    run = cli("flags", "--json", "--comfyui", root, "--python", bare_python(), "--", "--brand-new")
    assert run.json["accepted"]
    assert "unverified" in run.json["findings"][0]["summary"]
    assert (
        "--lowvram was removed after ComfyUI 0.33.0" in cli("flags", "--comfyui", root, "--", "--lowvram").out
    )
    assert not list(root.rglob("__pycache__"))


def test_the_launchers_flags_are_the_default(cli, tmp_path):
    (make_comfyui(tmp_path) / "run.sh").write_text("python main.py --highvram\n")
    assert not cli("flags", "--json", "--comfyui", tmp_path).json["dynamic_vram_requested"]
    assert cli("flags", "--json", "--comfyui", tmp_path, "--").json["dynamic_vram_requested"]


def test_bad_usage(cli, tmp_path):
    cli("flags", "--release=9.9", "--", "--cpu").assert_refused("0.31.0")
    cli("flags", "--release=0.31.0", f"--comfyui={tmp_path}").assert_refused("either")
    cli("flags", "--release=0.31.0", "--lowvram").assert_refused("--lowvram")
