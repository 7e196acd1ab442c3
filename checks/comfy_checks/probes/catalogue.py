"""Every probe, with the parts of a snapshot that it provides and needs."""

from __future__ import annotations

from ..evidence.machine import NO_CUDA_NAME
from ..evidence.parts import LIVE
from .probe import Probe, Visit


def _thorough(v: Visit) -> bool:
    return v.thorough


def _has_triton(v: Visit) -> object:
    return v.thorough and v.s.may_use_cuda and (v.s.version_of("triton") or v.s.version_of("triton-windows"))


# Of those that are ready, the first starts first. A trial start takes longer than all the rest together.
PROBES = (
    Probe(
        "trial.probe", ("trial",), (), lambda v: v.thorough and v.target.root and v.target.python, urgent=True
    ),
    Probe("torch_import", ("torch", "torch_gpus", "kitchen", "wheels"), (), _thorough, after=("trial",)),
    Probe("interpreter", ("python", "facts", "flags", "package_files"), urgent=True),
    Probe("triton", ("triton",), ("python", "gpu"), _has_triton),
    Probe("toolchain", ("toolchain",), ("python", "gpu"), lambda v: v.s.may_use_cuda),
    Probe("memory", ("memory",)),
    Probe("switches", ("switches",)),
    Probe("folders", ("folders",)),
    Probe("stale_variables", ("stale_env",), (), lambda v: v.s.windows),
    Probe("kitchen_edits", ("kitchen_edits",), ("python",)),
    Probe("unfinished_repairs", ("unfinished_repairs",)),
    Probe("leftovers", ("pip_leftovers",), ("python",)),
    Probe("ports", ("ports",), ("flags",)),
    Probe("database", ("database",), ("flags",)),
    Probe("own_folders", ("unwritable",), ("flags",)),
    Probe("git", ("checkout",)),
    Probe("package_imports", ("package_imports",), ("package_files",), lambda v: v.thorough and v.s.python),
    Probe("search_paths", ("paths",), ("flags",)),
    Probe("nodes", ("nodes",), ("paths",)),
    Probe("cuda_nodes", ("cuda_nodes",), ("paths",)),
    Probe("frontend", ("frontend",), ("python", "flags")),
    Probe("pack_scripts", ("scripts",), ("frontend", "nodes"), _thorough),
    Probe("manager", ("manager",), ("python", "nodes")),
    Probe("settings", ("settings",), ("flags",)),
    Probe("network", ("network",)),
    Probe("disks", ("disks",), ("python", "paths")),
    Probe("programs", ("programs",)),
    Probe("card_load", ("card_loads",), (), lambda v: v.s.driver and v.s.driver.gpus),
    Probe(
        "cuda_calls",
        ("cuda_calls",),
        ("python", "nodes"),
        lambda v: v.thorough and v.s.vendor in NO_CUDA_NAME,
    ),
    Probe("models", ("models",), ("paths",), _thorough),
    Probe("workflow.examine", ("workflow",), ("paths", "cuda_nodes"), lambda v: v.workflow, after=("trial",)),
    Probe("live", LIVE, ("torch", "torch_gpus"), lambda v: v.s.torch and v.s.may_use_cuda, alone=True),
)
