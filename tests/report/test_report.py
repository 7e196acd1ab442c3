import json

import pytest
from markdown_it import MarkdownIt

from comfy_checks import diagnose
from comfy_checks.core.text import last_lines
from comfy_checks.evidence import store
from comfy_checks.evidence.anonymise import anonymiser
from comfy_checks.evidence.contents import Checkout, NodePack, PackIdentity
from comfy_checks.evidence.install import Failure, Package
from comfy_checks.evidence.printed import line_filter
from comfy_checks.evidence.redact import shown_args, snapshot_data
from comfy_checks.frontends.cli import main
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import set_flags, set_log
from handbook.examples import examples
from handbook.examples.machines import portable
from tests.articles.installs import Install, free_port, write

# Put together here, so that no scanner takes this file for a leak.
SHAPED = [
    "hf_" + "aB3" * 11,
    "sk-" + "proj-" + "x9Z" * 9,
    "ghp_" + "Q7" * 18,
    "eyJ" + "hbGciOiJI.eyJzdWIiOiIx.c2ln",
]
SECRETS = [
    *SHAPED,
    "from-the-environment-7",
    "flagvalue1",
    "joined2",
    "urlpass3",
    "query4",
    "header5678",
    "json6",
]
PRIVATE = ["Wei Zhang", "weizhang", "studio-nas", "render-box", "wei@example.org", "192.168.1.20", "red fox"]
TRACEBACK = [
    "got prompt",
    "!!! Exception during processing !!!",
    "Traceback (most recent call last):",
    '  File "x.py", line 1, in run',
]
ERRORS = [
    f"ValueError: {' '.join(SHAPED)} from-the-environment-7",
    'ValueError: https://me:urlpass3@studio-nas/x?t=query4 Authorization: Bearer header5678 {"api_key": "json6"}',
    r"ValueError: C:\Users\Wei Zhang\a \\studio-nas\models weizhang render-box wei@example.org 192.168.1.20",
    "ValueError: could not convert string to float: 'a red fox in snow'",
]


@pytest.fixture(params=ERRORS)
def options(request, tmp_path, monkeypatch):
    for name, value in {
        "CIVITAI_TOKEN": SECRETS[4],
        "USERNAME": "weizhang",
        "COMPUTERNAME": "RENDER-BOX",
    }.items():
        monkeypatch.setenv(name, value)
    root = Install(tmp_path / "home/weizhang/ComfyUI").root
    write(root / "user/comfyui.log", "\n".join([*TRACEBACK, request.param, ""]))
    flags = f"--port {free_port()} --api-key flagvalue1 --hf-token=joined2"
    return [f"--comfyui={root}", f"--args={flags}", "--quick"]


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_nothing_planted_is_in_a_report(options, form, capsys):
    assert main(["report", *options, *form]) == 1
    out = capsys.readouterr().out
    assert [word for word in SECRETS + PRIVATE if word in out] == []
    assert all(word in out for word in ("ValueError", "--api-key", "flags.accepted", "2.13.0+cu130"))


def test_a_saved_snapshot_has_no_secret_and_replays(options, tmp_path, capsys):
    main(["doctor", *options, "--json", f"--save={tmp_path / 's.json'}"])
    before = [(f["check"], f["status"]) for f in json.loads(capsys.readouterr().out)["findings"]]
    saved = (tmp_path / "s.json").read_text("utf-8")
    assert "ValueError" in saved
    assert [word for word in SECRETS if word in saved] == []
    assert [(f.check, f.status) for f in diagnose(snapshot=tmp_path / "s.json").findings] == before


def test_a_secret_that_only_the_launcher_sets(tmp_path):
    root = Install(tmp_path / "ComfyUI").root
    write(root / "run.bat", f"set SERVICE_KEY=4f9a77c1d2e0\r\npython main.py --port {free_port()}\r\n")
    write(root / "user/comfyui.log", "\n".join([*TRACEBACK, "ValueError: rejected 4f9a77c1d2e0", ""]))
    saved = store.dumps(diagnose(root, quick=True)._snapshot)
    assert "rejected <removed>" in saved
    assert "4f9a77c1d2e0" not in saved


def test_evidence_without_secrets_is_saved_as_it_is(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "portable")
    for example in examples().values():
        assert "<removed>" not in json.dumps(snapshot_data(example.failing()))


@pytest.mark.parametrize(
    "text",
    [
        "tokenizers==0.13.3 google-auth>=2 opencv-python 4.12.0.88 nvidia-curand 10.3.9.90",
        "lora key not loaded: lora_unet.alpha",
        "Unexpected key lora_unet_down_blocks_0_attentions_1, token indices sequence length 154 > 77",
        "git+https://github.com/facebookresearch/sam2.git@main torch.cuda.local_rank",
        "https://huggingface.co/Comfy-Org/Wan_2.1_ComfyUI_repackaged/resolve/main/wan21t2v14Bfp8e4m3fnscaled.safetensors",
        "Failed to resolve 'huggingface.co'; unable to connect to the server; module threading.local()",
        "ModuleNotFoundError: No module named 'cv2'",
        "cannot import name 'hf_hub_download' from 'huggingface_hub'",
        "--tls-keyfile key.pem --listen 0.0.0.0 http://127.0.0.1:8188 https://download.pytorch.org/whl/cu130",
        r"No such file: 'D:\my best models\a b c.safetensors', can't load what isn't there",
        "error while attempting to bind on address ('127.0.0.1', 8188)",
    ],
)
def test_what_a_maintainer_needs_stays(text):
    assert anonymiser(portable())(text) == text


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        (r"'C:\\Users\\张伟\\x'", "张伟"),
        ("/mnt/c/Users/jo/x /Users/jo/y /tmp/torchinductor_jo", "jo"),
        ("HTTPSConnectionPool(host='proxy.corp', port=443)", "corp"),
        ("bind on address ('203.0.113.9', 8188)", "203"),
        ("['main.py', '--api-key', 'abc']", "abc"),
        (r"No such folder: C:\Users\Mary Ann", "Ann"),
        (r"No such folder: 'C:\Users\mary ann'", "ann"),
        ("/media/jo/disk/x and /run/media/jo/y", "jo"),
        ("Failed to resolve 'buildbox' ([Errno -2] Name or service not known)", "buildbox"),
        ("fatal: Could not resolve host: buildbox", "buildbox"),
        ("Cannot connect to host buildbox:443 ssl:default", "buildbox"),
        ("Connection to mirror.studio.example timed out.", "studio"),
        ("the share on nas01.studio.lan is gone", "studio"),
        ("proxy git.studio.com:3128 refused", "studio"),
        ("OPENAI_KEY=abc password: 'a abc'", "abc"),
    ],
)
def test_other_shapes(text, gone):
    assert gone not in anonymiser(portable())(text)


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        ('{"inputs": {"text": "image"}}', "image"),
        ("negative_prompt=low resolution", "resolution"),
        ("KeyError: '一只红色的狐狸'", "狐狸"),
        ("KeyError: 'masterpiece,1girl,solo'", "girl"),
        ("ValueError: 'a large fox that was cut off in the mid", "large"),
    ],
)
def test_a_prompt_of_any_words_is_removed_where_it_is_marked(text, gone):
    assert gone not in line_filter([], [])(text)


def test_the_readers_text_stays_in_its_fence(tmp_path, capsys):
    s = examples()["models.intact"].failing()
    s.nodes = [NodePack(name) for name in ("```", "`````", "x\n```\n# Title", "<img src=x> \x1b[2J")]
    s.install.root = s.models.bad[0].path = "\n````\n![x](y)"
    store.save(s, tmp_path / "s.json")
    main(["report", f"--snapshot={tmp_path / 's.json'}"])
    out = capsys.readouterr().out
    outside = "".join(token.content for token in MarkdownIt().parse(out) if token.type != "fence")
    assert all(text in out and text not in outside for text in ("Title", "<img", "![x]"))
    assert "\x1b" not in out


def test_an_output_that_cannot_be_written_is_refused(tmp_path, capsys):
    store.save(portable(), tmp_path / "s.json")
    for name in ("no/r.md", ""):
        assert main(["report", f"--snapshot={tmp_path / 's.json'}", f"--output={tmp_path / name}"]) == 2
    assert capsys.readouterr().out == ""


HEX = "9f8e7d6c5b4a" + "39281706f5e4d3c2b1a0"


@pytest.mark.parametrize(
    "text",
    [
        f"Invalid API key: {HEX}",
        f"Incorrect API key provided: {HEX}.",
        f"the access token '{HEX}' has expired",
        f"API 密钥无效：{HEX}",
        f"Max retries exceeded with url: /api/download/models/1?type=Model&t={HEX} (Caused by x)",
        f"Max retries exceeded with url: /v1/{HEX}/status (Caused by x)",
        f"404 for https://example.invalid/hooks/{HEX}",
        f"404 for https://example.invalid/bot123456:{HEX}/send",
        f"bad proxy me:{HEX}@proxy.example.invalid:3128",
        f"bad proxy http://me:{HEX[:16]}/{HEX[16:]}@proxy:3128",
        f"bad proxy http://me:{HEX[:16]}@{HEX[16:]}@proxy:3128",
    ],
)
def test_a_secret_is_in_neither_report_nor_snapshot(text):
    s = portable()
    s.torch.noise = [text]
    for cleaned in (store.dumps(s), anonymiser(s)(text)):
        assert HEX[:8] not in cleaned
        assert HEX[-8:] not in cleaned


def test_a_programs_long_line_is_cleaned_before_it_is_shortened():
    (line,) = last_lines(f"{'word ' * 100}token={HEX * 7} end")
    assert line.endswith("token=<removed> end")


@pytest.mark.parametrize("label", ["token=", "rejected "])
def test_a_logs_long_line_is_cleaned_before_it_is_shortened(tmp_path, monkeypatch, capsys, label):
    monkeypatch.setenv("SERVICE_KEY", HEX * 4 if label == "rejected " else "")
    root = Install(tmp_path / "ComfyUI").root
    write(
        root / "user/comfyui.log", "\n".join([*TRACEBACK, f"ValueError: {'word ' * 60}{label}{HEX * 4}", ""])
    )
    main(["doctor", f"--comfyui={root}", "--only=log.cause", "--quick", f"--save={tmp_path / 's.json'}"])
    main(["report", f"--snapshot={tmp_path / 's.json'}"])
    for text in (capsys.readouterr().out, (tmp_path / "s.json").read_text("utf-8")):
        assert (f"{label}<removed>" in text, HEX[:8] in text) == (True, False)


def test_a_report_leaves_out_nothing_that_a_helper_needs(tmp_path, capsys):
    s = portable()
    packs = [f"pack{number:02}" for number in range(15)]
    s.nodes = [
        NodePack(name, identity=PackIdentity(name, "1.5.0", checkout=Checkout("0a1b2c3d4e")))
        for name in packs
    ]
    s.python.packages |= {f"user{n}": Package("1.0", [f"needed{n}>=2"]) for n in range(15)}
    s.failures["wheels_probe.xformers"] = Failure("error", ["ImportError: DLL load failed"])
    set_log(
        s, *(f"Cannot import custom_nodes/{name} module for custom nodes: fault of {name}" for name in packs)
    )
    store.save(s, tmp_path / "s.json")
    main(["report", f"--snapshot={tmp_path / 's.json'}"])
    sections = dict(part.split("\n", 1) for part in capsys.readouterr().out.split("### ")[1:])
    assert all(f"fault of {name}" in sections["Log"] for name in packs)
    assert all(f"{name} 1.5.0 0a1b2c3d4e" in sections["Custom nodes"] for name in packs)
    assert all(f"needed{n}>=2" in sections["Conflicts"] for n in range(15))
    assert all(f"{name} {one.version}" in sections["Packages"] for name, one in s.python.packages.items())
    assert "DLL load failed" in sections["Failed imports and probes"]


@pytest.mark.parametrize("flags", ["--password hunter2", "--password=hunter2", "--cpu --auth me huntertwo"])
def test_a_short_or_plain_password_is_not_shown_among_the_flags(flags):
    s = portable()
    set_flags(s, flags)
    shown = " ".join(shown_args(s))
    assert "hunter" not in shown and shown.startswith(flags[:5])


@pytest.mark.parametrize("flags", [f"--api-key {HEX}", f"--database-url postgresql://me:{HEX}@db/x"])
def test_the_finding_on_the_flags_shows_no_secret(flags):
    s = portable()
    set_flags(s, flags)
    found = judge(s, ["flags.accepted"]).findings[0]
    assert flags.split()[0] in str(found.to_dict())
    assert HEX not in str(found.to_dict())
