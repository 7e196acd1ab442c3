"""Constructed faults for the bad-runs article."""

from __future__ import annotations

from comfy_checks.evidence.contents import WheelImport
from comfy_checks.evidence.install import Package
from comfy_checks.evidence.live import Operation
from comfy_checks.evidence.machine import CardLoad
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import GIB, fault, ran_live, set_flags, there


@fault("precision.flags", "info")
def copied_from_a_guide(s: Snapshot) -> None:
    set_flags(s, "--windows-standalone-build --fast --fp16-vae")


def with_xformers(s: Snapshot) -> None:
    ran_live(s)
    there(s.python).packages["xformers"] = Package("0.0.33.post2", ["torch==2.9.1"])
    there(s.wheels)["xformers"] = WheelImport()
    there(s.live).attention = {
        name: [Operation(dtype, "match", 0.0, 1.5) for dtype in ("float16", "bfloat16")]
        for name in ("pytorch", "xformers")
    }


@fault("live.attention-backends", setup=with_xformers)
def not_a_number(s: Snapshot) -> None:
    there(there(s.live).attention)["xformers"][0] = Operation("float16", "mismatch")


@fault("speed.device", "info")
def vae_on_the_cpu(s: Snapshot) -> None:
    set_flags(s, "--windows-standalone-build --cpu-vae")


@fault("speed.debugging", "warn")
def left_in_the_launcher(s: Snapshot) -> None:
    s.switches = {"CUDA_LAUNCH_BLOCKING": "1"}


def sampling(s: Snapshot) -> None:
    s.card_loads = [CardLoad(there(s.gpu).uuid, busy=99, slowed_by=[], lanes=16, max_lanes=16, free=GIB)]


@fault("speed.spill", "info", sampling)
def vram_is_full(s: Snapshot) -> None:
    there(s.card_loads)[0].free = 40 * 2**20


@fault("speed.throttling", "warn", sampling)
def fan_has_stopped(s: Snapshot) -> None:
    there(s.card_loads)[0].slowed_by = ["heat", "overheating"]


@fault("speed.link", "info", sampling)
def in_the_lower_slot(s: Snapshot) -> None:
    there(s.card_loads)[0].lanes = 4
