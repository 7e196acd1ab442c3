"""From a file and a server's answers to findings, and from those to a repair."""

import io
import json
import os

import pytest

from comfy_checks import diagnose
from comfy_checks.evidence import store
from comfy_checks.evidence.models import Identity, LoraFit, Pairing, UsedModel
from comfy_checks.frontends import cli
from comfy_checks.probes.server.answers import Answers
from comfy_checks.probes.server.client import Server
from comfy_checks.probes.workflow import examine
from comfy_checks.repairs.plan import Examination
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import set_gpu
from comfy_checks.topics.model_files.wrong_folder import move_models
from comfy_checks.topics.workflows.given import with_workflow
from handbook.examples import examples
from tests.articles.installs import free_port, write

from .building import FILES, definition, graph, text_to_image


def alarms(report):
    return [finding.check for finding in report.findings if finding.status in ("fail", "warn")]


def test_a_healthy_workflow_raises_nothing_and_its_prompt_is_kept_nowhere(served):
    report = served.examine(text_to_image())
    assert alarms(report) == []
    assert [report[f"workflow.{name}"].status for name in ("nodes", "models", "inputs", "tools")] == [
        "pass"
    ] * 4
    assert "private" not in store.dumps(report._snapshot) + json.dumps(report.to_dict())
    assert "private" not in " ".join(served.asked)


def test_each_missing_node_has_its_pack_and_its_cause(served):
    packs = served.root / "custom_nodes"
    write(packs / "Broken/__init__.py", 'NODE_CLASS_MAPPINGS = {"Blur": Blur}')
    write(packs / ".disabled/resting@1_0/pyproject.toml", '[project]\nname = "comfyui-resting"')
    write(packs / "Old-main/__init__.py")
    write(packs / "Silent/__init__.py")
    node_map = {"https://example.com/someone/Mapped": [["FromMap"], {}]}
    write(served.root / "user/__manager/cache/1_extension-node-map.json", json.dumps(node_map))
    served.more_nodes["OldNode"] = definition(module="custom_nodes.Old-main")
    served.console = f"Cannot import {packs / 'Broken'} module for custom nodes: No module named 'cv2'\n"
    served.scripts = {
        "/extensions/Old-main/a.js": 'LiteGraph.registerNodeType("SetNode", S); LiteGraph.registerNodeType(this.type, this)',
        "/extensions/Old-main/b.js": 'const add = (s) => s + " (old)"; add("Label"); if (node.type === "Blur") {}',
    }
    saved = {
        "Blur": {},
        "Rest": {"cnr_id": "comfyui-resting"},
        "NewNode": {"aux_id": "someone/Old"},
        "Hush": {"cnr_id": "silent"},
        "Far": {"aux_id": "someone/Far-Pack"},
        "FromMap": {},
        "Nameless": {},
        "Future": {"cnr_id": "comfy-core", "ver": "0.31.0"},
        "SetNode": {},
        "Label (old)": {},
    }
    nodes = [(10 + n, kind, [], {}, {"properties": saved[kind]}) for n, kind in enumerate(saved)]
    finding = served.examine(text_to_image(*nodes, (30, "Muted", [], {}, {"mode": 2})))["workflow.nodes"]
    assert (finding.status, finding.problem, finding.subjects) == ("fail", "missing-node", tuple(saved)[:-2])
    assert finding.evidence == (
        "Broken is installed but failed to import: Blur",
        "  No module named 'cv2'",
        "Silent is installed, but ComfyUI has none of its nodes: Hush",
        "resting@1_0 is installed but turned off: Rest",
        "Old-main is loaded, but without these nodes: NewNode",
        "someone/Far-Pack is not installed: Far",
        "  https://github.com/someone/Far-Pack",
        "Mapped is not installed: FromMap",
        "  https://example.com/someone/Mapped",
        "Nothing here says which pack provides: Nameless",
        "Part of ComfyUI 0.31.0, which is newer than this one: Future",
    )


def test_a_node_of_a_later_comfyui_is_known_by_its_name_alone(served):
    finding = served.examine({"1": {"class_type": "Flux2Scheduler", "inputs": {}}})["workflow.nodes"]
    assert finding.by_hand[0].startswith("Update ComfyUI")


@pytest.mark.parametrize("flag", ["--disable-api-nodes", "--offline", "--disable-partner-nodes"])
def test_an_api_node_that_a_flag_hides_needs_no_update(served, flag):
    served.argv = ["main.py", flag[:-2]]
    nodes = [(1, "KlingVideoNode", []), (2, "Flux2Scheduler", [])]
    future = (3, "NotYetReleased", [], {}, {"properties": {"cnr_id": "comfy-core"}})
    finding = served.examine(graph(*nodes, future))["workflow.nodes"]
    advice = {line.split()[-1]: step for line, step in zip(finding.evidence, finding.by_hand, strict=True)}
    assert advice["KlingVideoNode"].startswith(f"To use API nodes, start ComfyUI without {flag}.")
    assert advice["NotYetReleased"].startswith("If the node calls a service")
    assert advice["Flux2Scheduler"].startswith("Update ComfyUI")


def test_a_node_that_a_list_turns_off_needs_no_update(served):
    write(served.root / "off.yaml", "disabled_nodes:\n  - Flux2Scheduler\n")
    workflow = graph((1, "Flux2Scheduler", []))
    served.argv = ["main.py", "--disabled-nodes-config=off.yaml"]
    steps = served.examine(workflow)["workflow.nodes"].by_hand
    assert steps == ("Take these nodes out of that file, and restart ComfyUI.",)
    served.argv = ["main.py", "--disabled-nodes-config", "unseen.yaml"]
    assert served.examine(workflow)["workflow.nodes"].by_hand[0].startswith("First see whether the file")


def test_the_flag_that_hides_all_packs_is_named_also_for_one_that_is_yet_to_be_installed(served):
    write(served.root / "custom_nodes/here/__init__.py")
    served.argv = ["main.py", "--disable-all-custom-nodes"]
    for pack, words in (("here", "--disable-all-custom-nodes hides it"), ("far", "is not installed")):
        finding = served.examine(graph((1, "Blur", [], {}, {"properties": {"cnr_id": pack}})))[
            "workflow.nodes"
        ]
        assert words in finding.evidence[0]
        assert finding.by_hand[0].startswith("Start ComfyUI without --disable-all-custom-nodes")


def loras(*names):
    return text_to_image(
        *(
            (6 + n, "LoraLoaderModelOnly", [name], {"model": ("MODEL", 1 if not n else 5 + n, 0)})
            for n, name in enumerate(names)
        ),
        model=5 + len(names),
    )


def test_where_each_missing_model_is_and_which_of_them_may_be_moved(served):
    other_slash = "a/slash.safetensors" if os.name == "nt" else "a\\slash.safetensors"
    cases = {
        "far.safetensors": ("vae/far.safetensors", "elsewhere", True),
        "deep.safetensors": ("loras/sdxl/deep.safetensors", "subfolder", False),
        "copy.safetensors": ("vae/copy (1).safetensors", "renamed", True),
        "half.safetensors": ("loras/half.safetensors.crdownload", "partial", False),
        other_slash: ("loras/a/slash.safetensors", "slash", False),
        "../out.safetensors": ("loras/out.safetensors", "subfolder", False),
        "model.safetensors": ("other/model.safetensors", "elsewhere", False),
        "base.safetensors": (None, "elsewhere", False),
    }
    for place, _difference, _moved in cases.values():
        if place:
            served.model(place, "lora")
    served.model("loras/CASE.safetensors", "lora")
    report = served.examine(loras(*cases, "case.safetensors", "gone.safetensors"))
    s, finding = report._snapshot, report["workflow.models"]
    found = {model.name: [one.difference for one in model.found] for model in s.workflow.missing_models}
    assert found == {
        **{n: [case[1]] for n, case in cases.items()},
        "case.safetensors": ["case"],
        "gone.safetensors": [],
    }
    assert (finding.status, finding.problem, finding.subjects) == ("fail", "model-file", tuple(found))
    assert f"gone.safetensors belongs in {served.root / 'models/loras'}" in finding.evidence
    assert "move-models" in finding.repair and "my workflow.json" in finding.repair
    plan = move_models(Examination(s, {}, options={"workflow": ["given"]}))
    expected = [name for name, case in cases.items() if case[2]]
    assert [move.to for move in plan.moves] == [served.root / "models/loras" / name for name in expected]


def test_a_packs_loader_reads_the_folder_that_its_source_names(served):
    source = (
        'class Fast:\n    inputs = {"name": (get_filename_list("unet"),)}\nMAPPINGS = {"Fast Loader": Fast}'
    )
    write(served.root / "custom_nodes/fast/nodes.py", source)
    served.more_nodes["Fast Loader"] = definition(module="custom_nodes.fast", name=[[]])
    models = [{"name": "x.gguf", "directory": "loras", "url": "https://example.com/x.gguf"}]
    finding = served.examine(text_to_image((6, "Fast Loader", ["x.gguf"]), models=models))["workflow.models"]
    assert finding.status == "warn"
    assert finding.evidence[0] == f"x.gguf belongs in {served.root / 'models/diffusion_models'}"
    assert finding.evidence[1].endswith("https://example.com/x.gguf")


def test_a_picture_in_a_subfolder_is_there_although_it_is_not_listed(served):
    write(served.root / "input/pasted/a.png")
    nodes = [(n, "LoadImage", [name]) for n, name in enumerate(["pasted/a.png", "b.png"], 1)]
    saves = [(n + 2, "SaveImage", [], {"images": ("IMAGE", n, 0)}) for n in (1, 2)]
    finding = served.examine(graph(*nodes, *saves))["workflow.inputs"]
    assert (finding.problem, finding.subjects) == ("workflow-invalid", ("LoadImage", "b.png"))


def test_a_file_that_the_server_refuses_to_show_is_not_called_absent(served):
    write(served.root / "input/pasted/a.png")
    for name, system, lacks in [
        ("pasted/a..b.png", {}, None),
        ("a..b.png [output]", {}, None),
        ("a..b.png", {}, True),
        ("", {}, True),
        ("/pictures/a.png", {}, None),
        ("/pictures/a.png", {"comfyui_version": "0.31.0"}, True),
        ("pasted\\a.png", {"os": "win32"}, False),
    ]:
        served.system = system
        assert Answers(Server.at(served.url), 30).lacks_file(name) is lacks, name
    workflow = graph((1, "LoadImage", ["pasted/a..b.png"]), (2, "SaveImage", [], {"images": ("IMAGE", 1, 0)}))
    finding = served.examine(workflow)["workflow.inputs"]
    assert finding.status == "skip" and "pasted/a..b.png" in finding.summary


@pytest.mark.parametrize(
    ("kind", "words"), [("lora", "is a LoRA"), ("diffusion-model", "holds no CLIP / VAE")]
)
def test_a_file_in_the_wrong_loader(served, kind, words):
    served.model("checkpoints/base.safetensors", kind)
    finding = served.examine(text_to_image())["workflow.matching"]
    assert (finding.status, finding.problem, finding.subjects) == (
        "fail",
        "model-mismatch",
        ("base.safetensors",),
    )
    assert words in finding.evidence[0]


SDXL, FLUX = Identity("SDXL", [4, 2], 2048), Identity("Flux", [16, 2])


@pytest.mark.parametrize(
    ("model", "role", "part", "fit", "status"),
    [
        (FLUX, "text-encoder", Identity(encoder="CLIP_L"), None, "pass"),
        (FLUX, "text-encoder", Identity(encoder="CLIP_G"), None, "fail"),
        (FLUX, "text-encoder", Identity(encoder="NEXT_YEARS"), None, "skip"),
        (SDXL, "text-encoder", Identity("SD15", [4, 2], 768), None, "fail"),
        (Identity("NextYears"), "text-encoder", Identity(encoder="CLIP_G"), None, "skip"),
        (FLUX, "vae", Identity(latents=[16, 2]), None, "pass"),
        (FLUX, "vae", Identity(latents=[16, 3]), None, "fail"),
        (FLUX, "vae", None, None, "skip"),
        (FLUX, "lora", None, LoraFit(300, 1), "pass"),
        (FLUX, "lora", None, LoraFit(0, 0), "fail"),
        (SDXL, "lora", None, LoraFit(100, 40), "fail"),
        (SDXL, "controlnet", Identity(context=2048, controlnet="unet"), None, "pass"),
        (SDXL, "controlnet", Identity(context=768, controlnet="unet"), None, "fail"),
        (FLUX, "controlnet", Identity(controlnet="unet"), None, "fail"),
    ],
)
def test_parts_are_judged_only_where_that_is_certain(model, role, part, fit, status):
    s = examples()["workflow.matching"].passing()
    s.workflow.models = [
        UsedModel("model", "Loader", identity=model),
        UsedModel("part", "Loader", identity=part),
    ]
    s.workflow.pairings = [Pairing(role, 1, 0, fit)]
    assert judge(s, ["workflow.matching"])["workflow.matching"].status == status


def test_a_fault_of_triton_is_told_before_the_run_only_if_a_node_needs_it():
    s = examples()["triton.ptxas-starts"].failing()
    with_workflow(s)
    assert alarms(judge(s, ["workflows"])) == []
    s.workflow.needs = {"triton": ["TorchCompileModel"]}
    first = judge(s, ["workflows"]).findings[0]
    assert (first.check, first.status, first.subjects[-1]) == (
        "triton.ptxas-starts",
        "fail",
        "TorchCompileModel",
    )


def test_memory_figures_and_their_chart():
    s = examples()["workflow.memory"].passing()
    set_gpu(s, "NVIDIA GeForce RTX 3060", 86)
    report = judge(s, ["workflow.memory"])
    assert report["workflow.memory"].status == "info"
    assert report["workflow.memory"].evidence[-1].startswith("This card does not accelerate fp8")
    assert all(text in report.plot("models").svg for text in ("example-flux", "VRAM: 12.0 GiB", "11.1"))
    s.workflow.models[0].size = 50 * 2**30
    finding = judge(s, ["workflow.memory"])["workflow.memory"]
    assert (finding.status, finding.problem) == ("warn", "system-memory")


def test_exit_statuses(served, capsys, monkeypatch):
    def run(*words):
        return cli.main(list(map(str, words))), capsys.readouterr()

    where = [f"--comfyui={served.root}", f"--server={served.url}"]
    status, printed = run("workflow", served.file(loras("\x1b[31m[b]x.pt")), *where)
    assert (status, "[b]x.pt" in printed.out, "\x1b" in printed.out) == (1, True, False)
    file = served.file(text_to_image())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(file.read_bytes()))))
    for words, said in [
        (["workflow", file, where[0], f"--server=127.0.0.1:{free_port()}"], "could not be asked"),
        (["workflow", write(served.root / "other.json", "{}"), *where], "no ComfyUI workflow"),
        (["log", file], "comfy-checks workflow FILE"),
        (["log", "-"], "comfy-checks workflow FILE"),
    ]:
        status, printed = run(*words)
        assert (status, printed.out, printed.err.count("\n"), said in printed.err) == (2, "", 1, True), words


def test_the_doctor_names_misplaced_files_and_the_repair_moves_them_with_undo(served, capsys):
    wrong = {kind: served.model(f"loras/x/{kind}.safetensors", kind) for kind in FILES}
    served.model("vae/vae.safetensors", "vae")
    served.model("checkpoints/flux.safetensors", "diffusion-model")
    taken = served.model("controlnet/x/controlnet.safetensors")
    finding = diagnose(served.root, only="models.placed")["models.placed"]
    assert sorted(finding.subjects) == sorted(
        f"{kind}.safetensors" for kind in FILES if kind not in ("lora", None)
    )
    assert cli.main(["fix", "move-models", f"--comfyui={served.root}", "--apply"]) == 0, capsys.readouterr()
    assert [kind for kind, path in wrong.items() if path.exists()] == ["lora", "controlnet", None]
    assert (served.root / "models/text_encoders/x/text-encoder.safetensors").read_bytes() == FILES[
        "text-encoder"
    ]
    assert taken.read_bytes() == FILES[None]
    assert not list((served.root / ".comfy-checks").rglob("*.safetensors"))
    assert cli.main(["undo", f"--comfyui={served.root}"]) == 0
    assert {kind: path.read_bytes() for kind, path in wrong.items()} == FILES


def test_a_logs_value_not_in_list_is_answered_with_the_files_place(served):
    path = served.model("vae/t5.safetensors", "text-encoder")
    lines = [
        "got prompt",
        "Failed to validate prompt for output 9:",
        "* CLIPLoader 38:",
        "  - Value not in list: clip_name: 't5.safetensors' not in []",
        "Output will be ignored",
    ]
    report = diagnose(served.root, only="models.found", log=write(served.root / "log.txt", "\n".join(lines)))
    finding = report["models.found"]
    assert (finding.status, finding.subjects) == ("fail", ("t5.safetensors",))
    assert finding.evidence[:2] == (
        f"t5.safetensors belongs in {served.root / 'models/text_encoders'}",
        f"  It lies in another folder: {path}",
    )


@pytest.mark.parametrize(
    ("entry", "pack", "status", "words"),
    [
        ("lora: loras", "", "warn", "Spell the key"),
        ("lora: loras", 'folder_paths.get_filename_list("lora")', "pass", ""),
        ("ipadapter: ipadapter\n  unet: unet", "", "pass", ""),
        ("custom_nodes: gone", "", "fail", "Make that folder"),
    ],
)
def test_each_fault_of_the_extra_paths_has_its_own_advice(served, entry, pack, status, words):
    write(served.root / "custom_nodes/pack/__init__.py", pack)
    write(
        served.root / "extra_model_paths.yaml",
        f"mine:\n  base_path: models\n  checkpoints: checkpoints\n  {entry}\n",
    )
    finding = served.diagnose(only="models.paths")["models.paths"]
    assert (finding.status, words in finding.fix, "UTF-8" in finding.fix) == (status, True, False)


def test_the_repair_renames_what_a_workflow_misses(served, monkeypatch, capsys):
    monkeypatch.setattr(examine, "find_server", lambda target: Server.at(served.url))
    path = served.model("checkpoints/style (1).safetensors", "lora")
    options = [f"--workflow={served.file(loras('style.safetensors'))}", f"--comfyui={served.root}"]
    assert cli.main(["fix", "move-models", *options, "--apply"]) == 0, capsys.readouterr()
    assert (path.exists(), served.listed("loras")) == (False, ["style.safetensors"])
    assert cli.main(["undo", options[1]]) == 0
    assert (path.exists(), served.listed("loras")) == (True, [])


def test_a_comfyui_that_does_not_start_is_no_pass(served):
    report = diagnose(served.root, workflow=served.file(text_to_image()), only="workflows")
    assert [f.status for f in report.findings if f.check.startswith("workflow.")] == ["fail", *["skip"] * 5]
    assert report["workflow.nodes"].summary.startswith("ComfyUI did not start")
