"""Environment variables that change how ComfyUI behaves, and those that an open window has missed."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ...evidence.machine import StaleVariable
from ..engine.named_paths import expand_percent
from ..engine.probe import ProbeContext
from ..system import windows
from .host import KEPT

# These change how a run or a download behaves.
_SWITCHES = (
    "CUDA_LAUNCH_BLOCKING",
    "HF_HUB_DISABLE_XET",
    "HF_HUB_OFFLINE",
    "HSA_OVERRIDE_GFX_VERSION",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "TRANSFORMERS_OFFLINE",
)


def probe_switches(ctx: ProbeContext) -> None:
    ctx.s.switches = {name: ctx.target.env[name] for name in _SWITCHES if ctx.target.env.get(name)}


def _stale(saved: Mapping[str, str], current: Mapping[str, str]) -> list[StaleVariable]:
    """Find the compilers' variables that were saved in Windows after a process's window was opened."""

    def same(value: str) -> str:
        return value.strip().rstrip("\\/").lower()

    expanded = {name: expand_percent(value, {**current, **saved}) for name, value in saved.items()}
    stale = [
        StaleVariable(name, value, current.get(name))
        for name, value in sorted(expanded.items())
        if KEPT.fullmatch(name) and value and same(value) != same(current.get(name, ""))
    ]
    on_path = {same(entry) for entry in current.get("PATH", "").split(";")}
    for entry in dict.fromkeys(expanded.get("PATH", "").split(";")):
        tools = (Path(entry, f"{tool}.exe") for tool in ("nvcc", "ptxas", "cl", "ninja"))
        if entry and same(entry) not in on_path and any(map(os.path.isfile, tools)):
            stale.append(StaleVariable("PATH", entry))
    return stale


def probe_stale(ctx: ProbeContext) -> None:
    set_by_launcher = ctx.target.launcher.env if ctx.target.launcher else {}
    # Signing in again would change nothing about a folder that the launcher adds to PATH or drops from it.
    path = ";".join(env.get("PATH", "") for env in (os.environ, ctx.target.env))
    stale = _stale(windows.saved_environment(), {**os.environ, "PATH": path})
    ctx.s.stale_env = [one for one in stale if one.name == "PATH" or one.name not in set_by_launcher]
