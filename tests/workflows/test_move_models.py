"""`fix move-models` moves only what is ComfyUI's own and surely meant, and breaks nothing on the way."""

import json

import pytest

from comfy_checks import diagnose
from comfy_checks.frontends import cli
from tests.articles.installs import write
from tests.repairs.crashes import tree

from .building import FILES


@pytest.fixture
def fix(served, capsys):
    def fix(expect):
        cli.main(["fix", "move-models", f"--comfyui={served.root}", "--apply", "--json"])
        result = json.loads(capsys.readouterr().out)
        assert result["outcome"] == expect, result
        return result

    return fix


def miss(served, name):
    lines = ["got prompt", "Failed to validate prompt for output 9:", "* LoraLoader 38:"]
    lines += [f"  - Value not in list: lora_name: '{name}' not in []", "Output will be ignored"]
    write(served.root / "user/comfyui.log", "\n".join(lines))


def finding(served, check):
    return diagnose(served.root, only=check)[check]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_previews_and_notes_go_with_their_model_and_come_back(served, fix):
    models = served.root / "models"
    served.model("checkpoints/style (1).safetensors", "lora")
    served.model("checkpoints/style (1).v2.safetensors", "checkpoint")
    for ending in ("preview.png", "civitai.info", "safetensors.sha256", "v2.png"):
        write(models / f"checkpoints/style (1).{ending}", ending)
    miss(served, "style.safetensors")
    before = tree(models)
    fix("applied")
    endings = ("civitai.info", "preview.png", "safetensors", "safetensors.sha256")
    assert names(models / "loras") == [f"style.{ending}" for ending in endings]
    assert names(models / "checkpoints") == [
        "base.safetensors",
        "style (1).v2.png",
        "style (1).v2.safetensors",
    ]
    assert cli.main(["undo", f"--comfyui={served.root}"]) == 0
    assert tree(models) == before


@pytest.mark.parametrize("place", ["models/loras/alias.safetensors", "custom_nodes/pack/weights.safetensors"])
def test_a_file_that_a_link_leads_to_stays(served, fix, place):
    link = served.root / place
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(served.model("vae/style.safetensors", "lora"))
    placed = finding(served, "models.placed")
    assert (placed.repair, [step[:4] for step in placed.by_hand]) == (None, ["Copy"])
    assert "A link leads to" in fix("refused")["evidence"][0]
    assert link.read_bytes() == FILES["lora"]


@pytest.mark.parametrize("shared_by", ["yaml", "link", "link to all"])
def test_another_programs_store_is_left_alone(served, fix, tmp_path, shared_by):
    store, models = tmp_path / "forge/models", served.root / "models"
    write(store / "VAE/style.safetensors", FILES["lora"])
    (store / "Stable-diffusion").mkdir()
    if shared_by == "yaml":
        write(served.root / "extra_model_paths.yaml", f"a111:\n  base_path: {store}\n  vae: VAE\n")
    elif shared_by == "link":
        (models / "vae").symlink_to(store / "VAE")
    else:
        (store / "VAE").rename(store / "vae")
        models.rename(tmp_path / "old")
        models.symlink_to(store)
    miss(served, "style.safetensors")
    before = tree(store)
    for check in ("models.placed", "models.found"):
        found = finding(served, check)
        assert (found.repair, found.by_hand[0].startswith("Leave a file in a shared folder")) == (None, True)
    fix("refused")
    assert tree(store) == before


def test_nothing_is_put_into_another_programs_store(served, fix, tmp_path):
    (store := tmp_path / "forge/Lora").mkdir(parents=True)
    (served.root / "models/loras").symlink_to(store)
    served.model("vae/style.safetensors", "lora")
    assert "by hand" in fix("refused")["evidence"][0]
    assert names(store) == []


def test_a_misspelt_key_is_mended_and_no_file_moves(served, fix, tmp_path):
    model = write(tmp_path / "forge/Lora/style.safetensors", FILES["lora"])
    text = (
        f"\ufeff# 我的 lora: 模型\r\na111:\r\n  base_path: {tmp_path / 'forge'}\r\n  lora: Lora  # lora\r\n"
    )
    file = write(served.root / "extra_model_paths.yaml", text.encode())
    miss(served, "style.safetensors")
    assert "move-models" in finding(served, "models.found").repair
    fix("applied")
    assert (file.read_bytes(), model.exists()) == (text.replace("  lora:", "  loras:").encode(), True)
    assert finding(served, "models.found").status == "pass"
    assert cli.main(["undo", f"--comfyui={served.root}"]) == 0
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("place", "wanted", "moved"),
    [
        ("loras/style_v1_0.safetensors", "style_v10.safetensors", False),
        ("vae/style_v1_0.safetensors", "style_v10.safetensors", False),
        ("vae/style - Copy.safetensors", "style.safetensors", False),
        ("loras/sdxl/style.safetensors", "style.safetensors", False),
        ("vae/style.safetensors.safetensors", "style.safetensors", True),
        ("vae/my%20style (2).safetensors", "my style.safetensors", True),
    ],
)
def test_only_a_downloads_slip_is_renamed_and_a_listed_file_never(served, fix, place, wanted, moved):
    path = served.model(place)
    miss(served, wanted)
    fix("applied" if moved else "needless")
    assert (path.exists(), (served.root / "models/loras" / wanted).exists()) == (not moved, moved)


def test_a_file_that_another_loader_rightly_lists_stays(served, fix):
    miss(served, "base.safetensors")
    log = served.root / "user/comfyui.log"
    log.write_text(log.read_text().replace("lora_name", "unet_name"))
    assert "copy it" in fix("needless")["summary"]
    assert names(served.root / "models/checkpoints") == ["base.safetensors"]
