"""Which of several NVIDIA cards CUDA calls device 0."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .machine import Gpu


def visible_devices(given: Mapping[str, Sequence[str]], env: Mapping[str, str]) -> list[str] | None:
    """The numbers or UUIDs that ComfyUI's flags or the environment name, or None if neither names any."""
    chosen = "".join(given.get("--cuda-device", ()))
    if chosen in ("", "all"):
        if default := given.get("--default-device"):
            # ComfyUI lists every card, with this one first.
            return [default[0], "all"]
        chosen = env.get("CUDA_VISIBLE_DEVICES", chosen)
    return [word.strip() for word in chosen.split(",")] if chosen else None


def first_card(cards: Sequence[Gpu], visible: Sequence[str] | None, env: Mapping[str, str]) -> Gpu | None:
    """Find the card that CUDA calls device 0.

    `cards` are in NVML's order, which is by PCI slot. A name that fits no card gives the default one.
    """
    if env.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
        # CUDA then puts the fastest first. The newest generation is the best guess at it.
        cards = sorted(cards, key=lambda card: -(card.arch or 0))
    first = visible[0] if visible else "0"
    if first.isdecimal() and int(first) < len(cards):
        return cards[int(first)]
    # The start of a UUID is enough for CUDA.
    named = [card for card in cards if first and (card.uuid or "").lower().startswith(first.lower())]
    return next(iter(named or cards), None)
