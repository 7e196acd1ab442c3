"""Every probe, with the parts of a snapshot that it provides and needs."""

from __future__ import annotations

from ..evidence.machine import NO_CUDA_NAME
from ..evidence.parts import LIVE
from .comfyui import database, frontend, git, own_folders, ports, search_paths, settings, unfinished_repairs
from .engine.probe import Probe, ProbeContext
from .machine import (
    card_load,
    disks,
    folders,
    memory,
    network,
    programs,
    stale_variables,
    switches,
    toolchain,
)
from .models import files
from .packs import cuda_calls, cuda_nodes, manager, nodes, pack_scripts
from .python import interpreter, kitchen_edits, leftovers, live, package_imports, torch_import, triton
from .trial import probe as trial
from .workflow import examine


def _thorough(ctx: ProbeContext) -> bool:
    return ctx.thorough


def _has_triton(ctx: ProbeContext) -> object:
    return (
        ctx.thorough
        and ctx.s.may_use_cuda
        and (ctx.s.version_of("triton") or ctx.s.version_of("triton-windows"))
    )


# Of those that are ready, the first starts first. A trial start takes longer than all the rest together.
PROBES = (
    Probe(trial.probe, ("trial",), (), lambda ctx: ctx.thorough and ctx.target.root and ctx.target.python),
    Probe(torch_import.probe, ("torch", "torch_gpus", "kitchen", "wheels"), (), _thorough, after=("trial",)),
    Probe(interpreter.probe, ("python", "facts", "flags", "package_files")),
    Probe(triton.probe, ("triton",), ("python", "gpu"), _has_triton),
    Probe(toolchain.probe, ("toolchain",), ("python", "gpu"), lambda ctx: ctx.s.may_use_cuda),
    Probe(memory.probe, ("memory",)),
    Probe(switches.probe, ("switches",)),
    Probe(folders.probe, ("folders",)),
    Probe(stale_variables.probe, ("stale_env",), (), lambda ctx: ctx.s.windows),
    Probe(kitchen_edits.probe, ("kitchen_edits",), ("python",)),
    Probe(unfinished_repairs.probe, ("unfinished_repairs",)),
    Probe(leftovers.probe, ("pip_leftovers",), ("python",)),
    Probe(ports.probe, ("ports",), ("flags",)),
    Probe(database.probe, ("database",), ("flags",)),
    Probe(own_folders.probe, ("unwritable",), ("flags",)),
    Probe(git.probe, ("checkout",)),
    Probe(
        package_imports.probe,
        ("package_imports",),
        ("package_files",),
        lambda ctx: ctx.thorough and ctx.s.python,
    ),
    Probe(search_paths.probe, ("paths",), ("flags",)),
    Probe(nodes.probe, ("nodes",), ("paths",)),
    Probe(cuda_nodes.probe, ("cuda_nodes",), ("paths",)),
    Probe(frontend.probe, ("frontend",), ("python", "flags")),
    Probe(pack_scripts.probe, ("scripts",), ("frontend", "nodes"), _thorough),
    Probe(manager.probe, ("manager",), ("python", "nodes")),
    Probe(settings.probe, ("settings",), ("flags",)),
    Probe(network.probe, ("network",)),
    Probe(disks.probe, ("disks",), ("python", "paths")),
    Probe(programs.probe, ("programs",)),
    Probe(card_load.probe, ("card_loads",), (), lambda ctx: ctx.s.driver and ctx.s.driver.gpus),
    Probe(
        cuda_calls.probe,
        ("cuda_calls",),
        ("python", "nodes"),
        lambda ctx: ctx.thorough and ctx.s.vendor in NO_CUDA_NAME,
    ),
    Probe(files.probe, ("models",), ("paths",), _thorough),
    Probe(examine.probe, ("workflow",), ("paths", "cuda_nodes"), lambda ctx: ctx.workflow, after=("trial",)),
    Probe(
        live.probe, LIVE, ("torch", "torch_gpus"), lambda ctx: ctx.s.torch and ctx.s.may_use_cuda, alone=True
    ),
)
