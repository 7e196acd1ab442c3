"""A constructed install whose gate the repair kitchen-unlock has lowered."""

from __future__ import annotations

from comfy_checks.evidence.facts import Gate
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import fault, set_release, set_torch, there


def unlocked(s: Snapshot) -> None:
    set_torch(s, "2.9.1+cu128", "12.8")
    there(s.facts).kitchen_gate, s.unlocked_to = Gate(12), 12
    there(s.kitchen).backends["cuda"].disabled = False


@fault("kitchen.unlock-kept", "warn", unlocked)
def updated(s: Snapshot) -> None:
    set_release(s, "0.33.0")
    there(s.kitchen).backends["cuda"].disabled = True
