"""Constructed faults for the comfy-kitchen article."""

from __future__ import annotations

from comfy_checks.evidence import install as i
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import SITE, fault, set_flags, set_gpu, set_release, set_torch, there


@fault("kitchen.version")
def code_updated_alone(s: Snapshot) -> None:
    there(s.python).packages["comfy-kitchen"] = i.Package("0.2.10")


@fault("kitchen.imports")
def import_fails(s: Snapshot) -> None:
    s.kitchen = None
    s.failures["kitchen_probe.load"] = i.Failure(
        "error", ["ModuleNotFoundError: No module named 'comfy_kitchen.tensor'"]
    )


@fault("kitchen.cu130-gate", "warn")
def cu128(s: Snapshot) -> None:
    set_torch(s, "2.9.1+cu128", "12.8")


@fault("kitchen.cu130-fits", "warn")
def driver_too_old(s: Snapshot) -> None:
    cu128(s)
    there(s.driver).version, there(s.driver).cuda = "572.83", "12.8"


@fault("kitchen.backends", "warn")
def extension_does_not_load(s: Snapshot) -> None:
    there(s.kitchen).backends["cuda"] = i.Backend(False, False, "DLL load failed while importing _C")


@fault("kitchen.formats", "info", lambda s: set_gpu(s, "NVIDIA GeForce RTX 5080", 120, 16))
def ampere(s: Snapshot) -> None:
    set_gpu(s, "NVIDIA GeForce RTX 3090", 86, 24)


def triton_backend_on_ampere(s: Snapshot) -> None:
    set_torch(s, "2.8.0+cu128", "12.8")
    set_gpu(s, "NVIDIA GeForce RTX 3090", 86, 24)
    set_flags(s, "--enable-triton-backend")
    there(s.kitchen).backends["triton"].disabled = False
    there(s.python).packages["triton-windows"], there(s.triton).version = i.Package("3.4.0.post21"), "3.4.0"


@fault("kitchen.triton-backend", "warn", triton_backend_on_ampere)
def triton_without_fp8(s: Snapshot) -> None:
    there(s.python).packages["triton-windows"] = i.Package("3.4.0.post20")


@fault("kitchen.hand-edits")
def forced_by_hand(s: Snapshot) -> None:
    s.kitchen_edits = [
        i.KitchenEdit("disable-emptied", SITE + r"\comfy_kitchen\registry.py"),
        i.KitchenEdit("fp4-limit", SITE + r"\comfy_kitchen\backends\cuda\__init__.py"),
    ]


def asks_for_attention(s: Snapshot) -> None:
    set_release(s, "0.33.0")
    set_flags(s, "--use-ck-attention")
    there(s.kitchen).attention = True


@fault("kitchen.attention", setup=asks_for_attention)
def attention_unavailable(s: Snapshot) -> None:
    there(s.kitchen).attention = False
