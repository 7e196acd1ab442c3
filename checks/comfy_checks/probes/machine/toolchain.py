"""Find the CUDA Toolkit that torch would choose, any other nvcc and ptxas, and the C++ compiler."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from ...evidence.machine import Tool, Toolchain, Toolkit
from ...evidence.snapshot import Snapshot
from ..engine.probe import ProbeContext
from ..engine.runner import Runner
from .cuda_tools import assemble, compile_cubin, examine

_EXE = ".exe" if os.name == "nt" else ""
# Where Linux packages put a Toolkit. torch knows only the first.
_PREFIXES = (Path("/usr/local"), Path("/opt"))


def _which(name: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(name, path=env.get("PATH", ""))


def _default_homes() -> list[Path]:
    if os.name == "nt":
        return sorted(Path("C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA").glob("v*.*"))
    return [path for path in [_PREFIXES[0] / "cuda"] if path.exists()]


def choose_home(
    env: Mapping[str, str],
) -> tuple[str, Literal["CUDA_HOME", "CUDA_PATH", "PATH", "default"]] | None:
    """Choose the Toolkit's folder as torch.utils.cpp_extension does, and say where the choice came from."""
    if env.get("CUDA_HOME"):
        return env["CUDA_HOME"], "CUDA_HOME"
    if env.get("CUDA_PATH"):
        return env["CUDA_PATH"], "CUDA_PATH"
    if nvcc := _which("nvcc", env):
        return str(Path(nvcc).parent.parent), "PATH"
    return next(((str(home), "default") for home in _default_homes()), None)


def _everywhere(name: str, env: Mapping[str, str], site_packages: Path | None) -> dict[Path, bool]:
    """Every copy of a program, those on PATH first and in its order, each with whether it is on PATH."""
    on_path = [Path(entry.strip('"')) for entry in env.get("PATH", "").split(os.pathsep) if entry]
    homes = [Path(value) for key, value in env.items() if re.fullmatch(r"CUDA_(HOME|PATH\w*)", key) and value]
    homes += _default_homes()
    if os.name != "nt":
        homes += [home for prefix in _PREFIXES for home in sorted(prefix.glob("cuda*"))]
    if site_packages:
        homes += [
            site_packages / part
            for part in ("triton/backends/nvidia", "nvidia/cuda_nvcc", "nvidia/cu13", "torch")
        ]
    found: dict[str, tuple[Path, bool]] = {}
    for folder in [*on_path, *(home / "bin" for home in homes)]:
        path = folder / (name + _EXE)
        if os.path.isfile(path):  # noqa: PTH113
            found.setdefault(os.path.realpath(path), (path, folder in on_path))
    return dict(found.values())


def _vcvars(env: Mapping[str, str]) -> str | None:
    bases = [Path(env[name]) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)") if name in env]
    scripts = [
        p for base in bases for p in base.glob("Microsoft Visual Studio/*/*/VC/Auxiliary/Build/vcvars64.bat")
    ]
    # The latest by the folder that names the year.
    return str(max(scripts, key=lambda path: path.parts[-6])) if scripts else None


def _toolchain(
    env: Mapping[str, str], runner: Runner | None, site_packages: Path | None, archs: Sequence[int]
) -> Toolchain:
    """Find the compilers. With a runner, also try them for the architectures `archs`."""
    compiler = "cl" if os.name == "nt" else env.get("CXX") or "c++"
    chain = Toolchain(
        compiler_name=compiler,
        compiler=_which(next(iter(compiler.split()), compiler), env) or _which(compiler, env),
        vcvars=_vcvars(env),
        ninja=_which("ninja", env),
    )
    chain.nvcc, chain.ptxas = (
        [
            examine(runner, path, on_path=listed)
            for path, listed in _everywhere(name, env, site_packages).items()
        ]
        for name in ("nvcc", "ptxas")
    )
    if (choice := choose_home(env)) is None:
        return chain

    home = Path(choice[0])

    def tool(name: str, known: list[Tool]) -> Tool:
        path = str(home / "bin" / (name + _EXE))
        return next((tool for tool in known if tool.path == path), None) or examine(runner, path)

    headers = [home / "include/cuda_runtime.h", *home.glob("targets/*/include/cuda_runtime.h")]
    kit = chain.toolkit = Toolkit(
        *choice,
        exists=os.path.isdir(home),  # noqa: PTH112
        nvcc=tool("nvcc", chain.nvcc),
        ptxas=tool("ptxas", chain.ptxas),
        headers=any(map(os.path.isfile, headers)),
    )
    if runner and kit.ptxas.version:
        kit.assembled = {str(arch): assemble(runner, kit.ptxas.path, arch) for arch in archs}
        if kit.nvcc.version and chain.compiler:
            kit.compiled = compile_cubin(runner, kit.nvcc.path, next(iter(archs), 80))
    return chain


def _build_targets(s: Snapshot) -> list[int]:
    """The architectures that torch would build an extension for."""
    listed = re.findall(r"(\d{1,2})\.(\d)", s.host.env.get("TORCH_CUDA_ARCH_LIST", ""))
    return [int(major + minor) for major, minor in listed] or ([s.cuda_arch] if s.cuda_arch else [])


def probe(ctx: ProbeContext) -> None:
    site_packages = Path(ctx.s.python.site_packages) if ctx.s.python else None
    runner = ctx.runner if ctx.thorough else None
    ctx.s.toolchain = _toolchain(ctx.target.env, runner, site_packages, _build_targets(ctx.s))
