"""Every probe, with the parts of a snapshot that it provides and needs."""

from __future__ import annotations

from ..evidence.machine import NO_CUDA_NAME
from ..evidence.parts import LIVE
from .engine.probe import Probe, Visit


def _thorough(v: Visit) -> bool:
    return v.thorough


def _has_triton(v: Visit) -> object:
    return v.thorough and v.s.may_use_cuda and (v.s.version_of("triton") or v.s.version_of("triton-windows"))


# Of those that are ready, the first starts first. A trial start takes longer than all the rest together.
PROBES = (
    Probe(
        "trial.probe", ("trial",), (), lambda v: v.thorough and v.target.root and v.target.python, urgent=True
    ),
    Probe(
        "python.torch_import", ("torch", "torch_gpus", "kitchen", "wheels"), (), _thorough, after=("trial",)
    ),
    Probe("python.interpreter", ("python", "facts", "flags", "package_files"), urgent=True),
    Probe("python.triton", ("triton",), ("python", "gpu"), _has_triton),
    Probe("machine.toolchain", ("toolchain",), ("python", "gpu"), lambda v: v.s.may_use_cuda),
    Probe("machine.memory", ("memory",)),
    Probe("machine.switches", ("switches",)),
    Probe("machine.folders", ("folders",)),
    Probe("machine.stale_variables", ("stale_env",), (), lambda v: v.s.windows),
    Probe("python.kitchen_edits", ("kitchen_edits",), ("python",)),
    Probe("comfyui.unfinished_repairs", ("unfinished_repairs",)),
    Probe("python.leftovers", ("pip_leftovers",), ("python",)),
    Probe("comfyui.ports", ("ports",), ("flags",)),
    Probe("comfyui.database", ("database",), ("flags",)),
    Probe("comfyui.own_folders", ("unwritable",), ("flags",)),
    Probe("comfyui.git", ("checkout",)),
    Probe(
        "python.package_imports",
        ("package_imports",),
        ("package_files",),
        lambda v: v.thorough and v.s.python,
    ),
    Probe("comfyui.search_paths", ("paths",), ("flags",)),
    Probe("packs.nodes", ("nodes",), ("paths",)),
    Probe("packs.cuda_nodes", ("cuda_nodes",), ("paths",)),
    Probe("comfyui.frontend", ("frontend",), ("python", "flags")),
    Probe("packs.pack_scripts", ("scripts",), ("frontend", "nodes"), _thorough),
    Probe("packs.manager", ("manager",), ("python", "nodes")),
    Probe("comfyui.settings", ("settings",), ("flags",)),
    Probe("machine.network", ("network",)),
    Probe("machine.disks", ("disks",), ("python", "paths")),
    Probe("machine.programs", ("programs",)),
    Probe("machine.card_load", ("card_loads",), (), lambda v: v.s.driver and v.s.driver.gpus),
    Probe(
        "packs.cuda_calls",
        ("cuda_calls",),
        ("python", "nodes"),
        lambda v: v.thorough and v.s.vendor in NO_CUDA_NAME,
    ),
    Probe("models.files", ("models",), ("paths",), _thorough),
    Probe("workflow.examine", ("workflow",), ("paths", "cuda_nodes"), lambda v: v.workflow, after=("trial",)),
    Probe("python.live", LIVE, ("torch", "torch_gpus"), lambda v: v.s.torch and v.s.may_use_cuda, alone=True),
)
