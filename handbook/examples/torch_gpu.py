"""Constructed faults for the torch-gpu article."""

from __future__ import annotations

from comfy_checks.evidence import install as i
from comfy_checks.evidence import machine as m
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import fault, set_flags, set_gpu, set_torch, there


@fault("driver.present")
def no_driver(s: Snapshot) -> None:
    s.driver, s.torch_gpus = m.Driver(error="NVML Shared Library Not Found"), i.TorchGpus()


@fault("torch.imports")
def torch_crashes(s: Snapshot) -> None:
    s.torch = s.torch_gpus = s.kitchen = None
    s.failures["torch_probe.load"] = i.Failure(
        "crash", ["Windows fatal exception: access violation"], 0xC0000005
    )


@fault("torch.build")
def cpu_build(s: Snapshot) -> None:
    set_torch(s, "2.9.1+cpu", None)
    s.torch_gpus = i.TorchGpus(error="Torch not compiled with CUDA enabled")


@fault("driver.version")
def old_driver(s: Snapshot) -> None:
    there(s.driver).version, there(s.driver).cuda = "566.36", "12.7"
    s.torch_gpus = i.TorchGpus()


@fault("torch.sees-gpu")
def card_hidden(s: Snapshot) -> None:
    set_flags(s, "--cuda-device 1")
    s.torch_gpus = i.TorchGpus(error="No CUDA GPUs are available")


@fault("torch.supports-gpu")
def pascal_on_cu130(s: Snapshot) -> None:
    set_gpu(s, "NVIDIA GeForce GTX 1080 Ti", 61, 11)
