"""What happened when the lab compiled comfy-kitchen's Triton kernels for each generation of cards."""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass

from ..core.packed import packed_text
from ..core.records import build


@dataclass
class Outcome:
    # The operations that comfy-kitchen leaves to another backend on this card.
    declined: list[str]
    # The operations that it accepts and Triton cannot compile, each with the format at fault.
    refused: dict[str, str]


@dataclass
class Trial:
    """One Triton with one comfy-kitchen. `targets` are by architecture."""

    kitchen: str
    targets: dict[str, Outcome]


@functools.cache
def trials() -> dict[str, Trial]:
    """Read the lab's results, by the Triton's requirement, such as "triton==3.7.1"."""
    text = packed_text(__package__, "kernels.json")
    return {name: build(Trial, trial) for name, trial in json.loads(text).items()}
