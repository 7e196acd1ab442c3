"""The machine around the install: system, GPUs, memory and compilers. Sizes are in bytes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from ..core.quoting import Shell

System = Literal["windows", "linux", "macos"]
# Whose software drives the GPU. DirectML stands for any card that is used through it.
Vendor = Literal["nvidia", "amd", "intel", "apple", "directml"]
VENDOR_NAMES: dict[Vendor, str] = {
    "nvidia": "NVIDIA",
    "amd": "AMD",
    "intel": "Intel",
    "apple": "Apple",
    "directml": "DirectML",
}
# Those whose torch has no device named "cuda". AMD's ROCm answers to that name.
NO_CUDA_NAME: tuple[Vendor, ...] = ("intel", "apple", "directml")


@dataclass
class Run:
    """One run of a program. `code` is None if it never started (`error`) or did not end."""

    path: str
    code: int | None = None
    output: list[str] = field(default_factory=list)
    error: str | None = None
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.code == 0


@dataclass
class Tool:
    """A CUDA program and its answer to `--version`. `run` is None if it was not started."""

    path: str
    exists: bool = True
    version: str | None = None
    run: Run | None = None
    on_path: bool = False


@dataclass
class Host:
    system: System
    shell: Shell
    wine: bool = False
    wsl: bool = False
    code_page: int | None = None
    # Vendors of the display adapters: nvidia, amd, intel.
    adapters: list[str] = field(default_factory=list)
    # Only the variables that steer compilers and GPUs, as ComfyUI would get them.
    env: dict[str, str] = field(default_factory=dict)


@dataclass
class StaleVariable:
    """A value saved in the Windows registry that the running process does not have."""

    name: str
    saved: str
    current: str | None = None


@dataclass
class GpuProcess:
    pid: int
    name: str
    # Windows' WDDM driver does not give memory per process.
    used: int | None = None
    is_comfyui: bool = False


@dataclass
class Gpu:
    """A card of any vendor."""

    name: str
    # NVIDIA's compute capability as in `sm_86`: major * 10 + minor.
    arch: int | None = None
    total: int | None = None
    used: int | None = None
    uuid: str | None = None
    processes: list[GpuProcess] | None = None
    # Whether its VRAM is a part of the RAM. Only torch tells.
    integrated: bool | None = None


@dataclass
class Driver:
    version: str | None = None
    cuda: str | None = None
    error: str | None = None
    gpus: list[Gpu] = field(default_factory=list)
    # Whether this install's ComfyUI was running when the cards were read, whether or not the driver lists it.
    comfyui_running: bool | None = None


@dataclass
class Memory:
    ram: int
    swap: int | None = None
    zram: int = 0
    page_file: Literal["managed", "fixed", "off"] | None = None
    container_limit: int | None = None


@dataclass
class Toolkit:
    home: str
    chosen_by: Literal["CUDA_HOME", "CUDA_PATH", "PATH", "default"]
    exists: bool
    nvcc: Tool
    ptxas: Tool
    headers: bool
    # ptxas on a tiny PTX file, by architecture number.
    assembled: dict[str, Run] = field(default_factory=dict)
    compiled: Run | None = None


@dataclass
class Toolchain:
    toolkit: Toolkit | None = None
    nvcc: list[Tool] = field(default_factory=list)
    ptxas: list[Tool] = field(default_factory=list)
    compiler_name: str = "c++"
    compiler: str | None = None
    vcvars: str | None = None
    ninja: str | None = None


@dataclass
class Folder:
    role: Literal["temp", "triton", "inductor", "extensions"]
    path: str
    exists: bool = True
    writable: bool = True
    free: int | None = None
    # False if the Windows code page has no characters for this path.
    spellable: bool = True
    stale_locks: list[str] = field(default_factory=list)


@dataclass
class CardLoad:
    """One NVIDIA card at one moment. What the driver does not tell is None."""

    uuid: str | None
    # The share of the last moment in which the card was working, in percent.
    busy: int | None = None
    slowed_by: list[Literal["heat", "overheating", "power-brake"]] | None = None
    lanes: int | None = None
    max_lanes: int | None = None
    free: int | None = None
