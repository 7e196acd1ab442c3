"""What running real work in ComfyUI's interpreter showed. Sizes are in bytes.

A job that raised, crashed or hung has no result here; it is in the snapshot's `failures`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

# The most that a live check may allocate. Triton's and Inductor's tuners take half of it.
VRAM_BUDGET = 512 * 2**20
# CUDA's own context comes on top, and a running ComfyUI must not be squeezed.
VRAM_NEEDED = 3 * VRAM_BUDGET


@dataclass
class Work:
    """A result compared with a reference, or code that was only "compiled" for want of a GPU."""

    outcome: Literal["match", "mismatch", "compiled"]
    # The length of the difference over that of the reference. None if it is not a finite number.
    deviation: float | None = None


@dataclass
class Operation:
    """One operation on one backend. "unsupported" ones are left to another backend."""

    name: str
    outcome: Literal["match", "mismatch", "error", "unsupported"]
    deviation: float | None = None
    milliseconds: float | None = None
    message: str | None = None

    @property
    def wrong(self) -> bool:
        return self.outcome in ("mismatch", "error")


def left_to_eager(backends: dict[str, list[Operation]], name: str) -> list[str]:
    """The matrix products that this card can do and this backend does not take. They are most of a model's time."""
    eager, own = (
        {op.name for op in backends.get(backend, []) if op.outcome != "unsupported"}
        for backend in ("eager", name)
    )
    return [product for product in ("int8_linear", "scaled_mm_nvfp4") if product in eager - own]


@dataclass
class Pinning:
    size: int
    # CUDA's error number; 0 if the memory was pinned.
    code: int = 0
    intact: bool = False
    pinned_milliseconds: float | None = None
    pageable_milliseconds: float | None = None


@dataclass
class Overflow:
    """An allocation that was meant to be refused, and whether work went on after it."""

    refusal: str | None
    recovered: bool


@dataclass
class Live:
    device: Literal["cuda", "cpu"]
    name: str = "CPU"
    # Below VRAM_NEEDED nothing was run.
    free: int | None = None
    operation: Work | None = None
    triton: Work | None = None
    compiled: Work | None = None
    extension: Work | None = None
    # By backend. One that could not be loaded has no operations.
    backends: dict[str, list[Operation]] = field(default_factory=dict)
    pinning: Pinning | None = None
    # By attention backend, with one operation for each data type.
    attention: dict[str, list[Operation]] | None = None
    overflow: Overflow | None = None
    # torch's name for the allocator that ComfyUI's own code chose: "native" or "cudaMallocAsync".
    allocator: str | None = None

    @property
    def on_gpu(self) -> bool:
        return self.device == "cuda"

    @property
    def short_of_vram(self) -> bool:
        return self.free is not None and self.free < VRAM_NEEDED
