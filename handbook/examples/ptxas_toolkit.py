"""Constructed faults for the ptxas-toolkit article."""

from __future__ import annotations

from comfy_checks.evidence import machine as m
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import GIB, TOOLKITS, add_toolkit, fault, set_gpu, set_torch, there, tool


def _kit(s: Snapshot) -> m.Toolkit:
    return there(there(s.toolchain).toolkit)


@fault("toolkit.needed")
def node_builds_without_toolkit(s: Snapshot) -> None:
    add_toolkit(s)
    chain = there(s.toolchain)
    chain.toolkit, chain.nvcc, chain.ptxas, s.host.env = None, [], [], {}


@fault("toolkit.complete", setup=add_toolkit)
def ptxas_removed(s: Snapshot) -> None:
    _kit(s).ptxas = m.Tool(_kit(s).ptxas.path, exists=False)


@fault("toolkit.shadowing", "warn", add_toolkit)
def conda_comes_first(s: Snapshot) -> None:
    there(s.toolchain).nvcc.insert(0, tool(r"C:\miniconda3\Library\bin\nvcc.exe", "11.8", on_path=True))


@fault("toolkit.environment", "warn")
def window_is_old(s: Snapshot) -> None:
    s.stale_env = [m.StaleVariable("CUDA_PATH", TOOLKITS + r"\v13.0")]


@fault("toolkit.matches-torch", setup=add_toolkit)
def other_major(s: Snapshot) -> None:
    add_toolkit(s, "12.8")


@fault("toolkit.supports-gpu", setup=add_toolkit)
def toolkit_too_old(s: Snapshot) -> None:
    set_gpu(s, "NVIDIA GeForce RTX 5080", 120, 16)
    set_torch(s, "2.9.1+cu128", "12.8")
    add_toolkit(s, "12.4")
    said = ["ptxas fatal   : Value 'sm_120' is not defined for option 'gpu-name'"]
    _kit(s).assembled = {"120": m.Run(_kit(s).ptxas.path, 0xFFFFFFFF, said)}


@fault("toolkit.host-compiler", setup=add_toolkit)
def cl_not_on_path(s: Snapshot) -> None:
    chain = there(s.toolchain)
    chain.compiler = None
    chain.vcvars = (
        r"C:\Program Files (x86)\Microsoft Visual Studio\2022\BuildTools\VC\Auxiliary\Build\vcvars64.bat"
    )


@fault("toolkit.ninja", setup=add_toolkit)
def no_ninja(s: Snapshot) -> None:
    there(s.toolchain).ninja = None


@fault("toolkit.temp-folder")
def temp_is_full(s: Snapshot) -> None:
    there(s.folders)[0].free = GIB // 10


@fault("toolkit.caches", "warn")
def lock_left_behind(s: Snapshot) -> None:
    cache = there(s.folders)[-1]
    cache.stale_locks = [cache.path + r"\py313_cu130\example\lock"]


@fault("toolkit.compiles", setup=add_toolkit)
def visual_studio_too_new(s: Snapshot) -> None:
    _kit(s).compiled = m.Run(
        _kit(s).nvcc.path, 2, ["#error: -- unsupported Microsoft Visual Studio version!"]
    )
