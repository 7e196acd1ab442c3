"""Constructed faults for the other-gpus article."""

from __future__ import annotations

from comfy_checks.evidence.contents import NodePack
from comfy_checks.evidence.install import Package, TorchBuild, TorchGpus
from comfy_checks.evidence.machine import Driver, Gpu, Host
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import GIB, fault, set_flags, there


def _without_nvidia(s: Snapshot, host: Host, torch: TorchBuild) -> None:
    s.host, s.driver, s.log = host, Driver(error="NVML Shared Library Not Found"), None
    s.triton = s.toolchain = None
    python = there(s.python)
    python.torch = torch
    del python.packages["triton-windows"]
    tag = "".join(torch.version.partition("+")[1:])
    for name in ("torch", "torchvision", "torchaudio"):
        python.packages[name] = Package(python.packages[name].version.partition("+")[0] + tag)


def on_a_radeon(s: Snapshot) -> None:
    _without_nvidia(s, Host("linux", "posix", adapters=["amd"]), TorchBuild("2.9.1+rocm6.4", hip="6.4"))
    s.torch_gpus = TorchGpus([Gpu("AMD Radeon RX 9070 XT", total=16 * GIB)])


def on_a_mac(s: Snapshot) -> None:
    _without_nvidia(s, Host("macos", "posix"), TorchBuild("2.9.1"))
    s.torch_gpus, s.cuda_calls = TorchGpus(), {}


@fault("backend.override", "warn", on_a_radeon)
def advice_for_an_older_card(s: Snapshot) -> None:
    s.switches = {"HSA_OVERRIDE_GFX_VERSION": "11.0.0"}


@fault("backend.flags", "warn", on_a_mac)
def fp8_to_save_memory(s: Snapshot) -> None:
    set_flags(s, "--fp8_e4m3fn-unet")


@fault("backend.nodes", "info", on_a_mac)
def a_pack_calls_cuda(s: Snapshot) -> None:
    there(s.nodes).append(NodePack("example-faces"))
    s.cuda_calls = {"example-faces": "detector.py:41"}
