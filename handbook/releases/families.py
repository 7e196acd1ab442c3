"""Real templates with true headers must raise nothing, and each wrong part that is swapped in must be named."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from comfy_checks import diagnose
from comfy_checks.core.findings import Finding
from comfy_checks.knowledge.loaders import FOLDER_OF
from comfy_checks.probes.install import locate
from comfy_checks.probes.server.answers import Answers
from comfy_checks.service.doctor import Report
from comfy_checks.workflows.flat import Flat
from comfy_checks.workflows.flatten import flatten
from comfy_checks.workflows.inputs import model_inputs
from comfy_checks.workflows.reader import WorkflowFile, read_workflow

from .templates import PATIENCE, serving, template_files

Prompt = dict[str, dict[str, Any]]
# The wrong file, and the model that it does not fit.
Swap = tuple[str, ...]


class Case(NamedTuple):
    template: str
    # The names in true_headers.py of the right model, and of a wrong text encoder, VAE and LoRA.
    model: str
    encoder: str
    vae: str
    lora: str


CASES = (
    Case("sdxlturbo_example", "sdxl", "t5", "flux vae", "sd15 lora"),
    Case("sd3.5_simple_example", "sd3", "qwen3", "sd vae", "sdxl lora"),
    Case("flux_dev_full_text_to_image", "flux", "umt5", "wan vae", "sdxl lora"),
    Case("image_flux2_klein_text_to_image", "flux2", "t5", "flux vae", "wan lora"),
    Case("image_qwen_image", "qwen", "qwen3", "flux vae", "flux lora"),
    Case("image_z_image_turbo", "z-image", "qwen2.5", "flux2 vae", "qwen lora"),
    Case("text_to_video_wan", "wan", "t5", "flux vae", "hunyuan lora"),
    Case("hunyuan_video_text_to_video", "hunyuan", "t5", "sd vae", "wan lora"),
)
# By the start of a file's name in those templates.
_PARTS = {
    "clip_l": "clip-l",
    "t5xxl": "t5",
    "umt5": "umt5",
    "llava": "llama",
    "qwen_2.5": "qwen2.5",
    "qwen_3": "qwen3",
    "ae.": "flux vae",
    "flux2-vae": "flux2 vae",
    "qwen_image_vae": "wan vae",
    "wan_2.1_vae": "wan vae",
    "hunyuan_video_vae": "hunyuan vae",
    "Qwen-Image-Lightning": "qwen lora",
}
_MODEL_FOLDERS = ("checkpoints", "diffusion_models")
# A right ControlNet and a wrong one.
_CONTROLNETS = {
    "sdxl": ("sdxl controlnet", "sd15 controlnet"),
    "flux": ("flux controlnet", "sdxl controlnet"),
}


def _file(name: str) -> str:
    return f"{name}.safetensors"


def _as_prompt(flat: Flat) -> Prompt:
    return {
        id: {"class_type": node.type, "inputs": {**node.values, **node.links}} for id, node in flat.items()
    }


def _insert(
    prompt: Prompt, input: str, users: str, kind: str, through: str | None = None, **values: Any
) -> None:
    """Feed this input, in the nodes whose type holds `users`, from a new node. `through` takes the old link."""
    for id, node in list(prompt.items()):
        if input in node["inputs"] and any(word in node["class_type"] for word in users.split()):
            old = {through: node["inputs"][input]} if through else {}
            prompt[new := f"{id} {len(prompt)}"] = {"class_type": kind, "inputs": {**values, **old}}
            node["inputs"][input] = [new, 0]


def _swapped(case: Case, flat: Flat) -> tuple[Prompt, list[Swap]]:
    """Every part at once, beside a LoRA and a ControlNet that are right. Gives the files that must be named."""
    prompt, controlnets = _as_prompt(flat), _CONTROLNETS.get(case.model, ())
    _insert(prompt, "clip", "CLIPTextEncode", "CLIPLoader", clip_name=_file(case.encoder), type="wan")
    _insert(prompt, "vae", "VAEDecode", "VAELoader", vae_name=_file(case.vae))
    for lora in (f"{case.model} lora", case.lora):
        _insert(prompt, "model", "Sampler Guider", "LoraLoaderModelOnly", "model", lora_name=_file(lora))
    for name in controlnets:
        prompt[name] = {"class_type": "ControlNetLoader", "inputs": {"control_net_name": _file(name)}}
        _insert(prompt, "positive", "Sampler", "ControlNetApply", "conditioning", control_net=[name, 0])
    model = next(name for node, _spec, name in model_inputs(flat) if FOLDER_OF[node.type] in _MODEL_FOLDERS)
    return prompt, [(_file(name), model) for name in (case.encoder, case.vae, case.lora, *controlnets[1:])]


def _in_the_wrong_loader(case: Case, flat: Flat) -> tuple[Prompt, list[Swap]]:
    """A diffusion model where a whole checkpoint is needed."""
    prompt = _as_prompt(flat)
    name = _file("flux" if case.model in ("sdxl", "sd3") else case.model)
    prompt["wrong"] = {"class_type": "CheckpointLoaderSimple", "inputs": {"ckpt_name": name}}
    for node in prompt.values():
        if "CLIPTextEncode" in node["class_type"]:
            node["inputs"]["clip"] = ["wrong", 1]
    return prompt, [(name,)]


def _files(case: Case, flat: Flat, prompt: Prompt, answers: Answers) -> Iterator[tuple[str, str]]:
    for node, _spec, name in model_inputs(flat):
        part = next((part for start, part in _PARTS.items() if name.startswith(start)), case.model)
        yield f"{FOLDER_OF[node.type]}/{name}", part
    own = {name for _node, _spec, name in model_inputs(flat)}
    for node, _spec, name in model_inputs(flatten(WorkflowFile(prompt=prompt), answers.definitions)):
        if name not in own:
            yield f"{FOLDER_OF[node.type]}/{name}", name.removesuffix(".safetensors")


def _side_by_side(prompts: dict[str, Prompt]) -> Prompt:
    """One workflow, since each examination imports torch."""

    def renamed(prefix: str, value: Any) -> Any:
        return [f"{prefix} {value[0]}", value[1]] if isinstance(value, list | tuple) else value

    return {
        f"{prefix} {id}": {**node, "inputs": {k: renamed(prefix, v) for k, v in node["inputs"].items()}}
        for prefix, prompt in prompts.items()
        for id, node in prompt.items()
    }


def _unnamed(swaps: list[Swap], finding: Finding) -> Iterator[str]:
    """Each swap must have a line of its own that starts with the file, and there must be no other line."""
    lines = list(finding.evidence)
    for names in swaps:
        if found := [
            line for line in lines if line.startswith(names[0]) and all(name in line for name in names)
        ]:
            lines = [line for line in lines if line not in found]
        else:
            yield f"the swap {names} is not named"
    yield from (f"a right file is blamed: {line}" for line in lines)


def compare_families(install: Path) -> tuple[list[str], int]:
    """What was judged wrongly, and how many swaps were made."""
    target = locate(install)
    assert target.python and target.root
    templates = {file.stem: file for file in template_files(target.python)}
    with tempfile.TemporaryDirectory() as scratch, serving(install, base := Path(scratch)) as server:

        def examine(prompts: dict[str, Prompt]) -> Report:
            (file := base / "workflow.json").write_text(json.dumps(_side_by_side(prompts)), "utf-8")
            options: dict[str, Any] = {"only": "workflows", "timeout": PATIENCE, "lang": "en"}
            flags = f'--cpu --base-directory "{base}"'
            return diagnose(install, args=flags, workflow=file, server=server.url, **options)

        answers = Answers(server, PATIENCE)
        flats = {
            case: flatten(read_workflow(templates[case.template]), answers.definitions) for case in CASES
        }
        files: dict[str, str] = {}
        changed: dict[str, Prompt] = {}
        swaps: list[Swap] = []
        for case, flat in flats.items():
            for change in (_swapped, _in_the_wrong_loader):
                prompt, made = change(case, flat)
                changed[f"{case.model}{change.__name__}"] = prompt
                swaps += [swap for swap in made if swap not in swaps]
                files |= {
                    str(base / "models" / path): name for path, name in _files(case, flat, prompt, answers)
                }
        command = [str(target.python), "-B", str(Path(__file__).with_name("true_headers.py"))]
        subprocess.run(command, input=json.dumps(files), text=True, cwd=target.root, check=True)
        healthy = examine({case.model: _as_prompt(flat) for case, flat in flats.items()})
        # Memory depends on the machine that runs this.
        raised = [f for f in healthy.findings if f.status != "pass" and f.check != "workflow.memory"]
        wrong = [f"the templates raise {finding} {finding.evidence}" for finding in raised]
        wrong += _unnamed(swaps, examine(changed)["workflow.matching"])
    return [f"articles/workflows: {line}" for line in wrong], len(swaps)
