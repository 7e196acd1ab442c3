"""Seeded logs, node packs and model files of a given size."""

from __future__ import annotations

import json
import random
import string
import struct
from collections.abc import Iterator
from pathlib import Path

_START = (
    "Total VRAM 12282 MB, total RAM 32768 MB",
    "pytorch version: 2.9.1+cu130",
    "Set vram state to: NORMAL_VRAM",
    "ComfyUI version: 0.31.0",
    "Starting server",
    "To see the GUI go to: http://127.0.0.1:8188",
)


def _run(rng: random.Random, fails: bool) -> Iterator[str]:
    yield "got prompt"
    for model in ("FluxClipModel_", "Flux"):
        yield f"Requested to load {model}"
        yield f"loaded completely; {rng.uniform(4e3, 9e3):.2f} MB usable, {rng.uniform(1e3, 4e3):.2f} MB loaded"
    yield "".join(
        f"\r{n * 5:3}%|{'█' * (n // 2):10}| {n}/20 [00:{n:02}<00:{20 - n:02}, {rng.uniform(1, 3):.2f}it/s]"
        for n in range(21)
    )
    if fails:
        yield "!!! Exception during processing !!! Allocation on device"
        yield "Traceback (most recent call last):"
        for depth in range(12):
            yield f'  File "D:\\ComfyUI\\comfy\\samplers.py", line {100 + depth}, in sample'
            yield "    return self.inner(*args)"
        yield "torch.OutOfMemoryError: Allocation on device"
    yield f"Prompt executed in {rng.uniform(5, 90):.2f} seconds"


def write_log(path: Path, megabytes: int, failing_share: float) -> Path:
    """Write a log of one start, then runs with progress bars, of which this share ends in a traceback."""
    rng = random.Random(0)
    with path.open("wb") as log:
        log.write("\n".join([*_START, ""]).encode())
        while log.tell() < megabytes * 10**6:
            log.write("\n".join([*_run(rng, rng.random() < failing_share), ""]).encode())
    return path


def write_tracebacks(path: Path, megabytes: int) -> Path:
    """Write a log of nothing but tracebacks. No frame, source line or message is repeated, so that no cache helps."""
    rng = random.Random(0)

    def word() -> str:
        return "".join(rng.choices(string.ascii_lowercase, k=8))

    with path.open("wb") as log:
        while log.tell() < megabytes * 10**6:
            frames = (
                f'  File "D:\\ComfyUI\\comfy\\{word()}.py", line {rng.randrange(999)}, in {word()}\n'
                f"    {word()} = self.{word()}(*args)\n"
                for _ in range(12)
            )
            log.write(f"Traceback (most recent call last):\n{''.join(frames)}KeyError: '{word()}'\n".encode())
    return path


def write_content(base: Path, packs: int, models: int) -> Path:
    """Write node packs and models. Each model is a valid safetensors file of 64 MB.

    It is a sparse file, so its weights take no disk space.
    """
    for number in range(packs):
        pack = base / "custom_nodes" / f"node-{number}"
        pack.mkdir(parents=True)
        (pack / "requirements.txt").write_text(f"numpy\npillow>={number % 9}.0\nrequests\n")
        for name in ("__init__", "nodes", "utils"):
            (pack / f"{name}.py").write_text("NODE_CLASS_MAPPINGS = {}\n" * 50)
    size = 64 * 2**20
    header = json.dumps({"weight": {"dtype": "U8", "shape": [size], "data_offsets": [0, size]}}).encode()
    for number in range(models):
        folder = base / "models" / "loras" / f"set-{number // 100}"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"model-{number}.safetensors").open("wb") as model:
            model.write(struct.pack("<Q", len(header)) + header)
            model.truncate(model.tell() + size)
    return base
