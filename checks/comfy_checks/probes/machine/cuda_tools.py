"""Run nvcc and ptxas on the smallest possible input."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...evidence.machine import Run, Tool
from ..engine.runner import Runner

# The oldest PTX that every ptxas in use still reads, so that only the GPU is being judged.
_PTX = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry probe() { ret; }\n"


def examine(runner: Runner | None, path: str | Path, *, on_path: bool = False) -> Tool:
    """Ask for a program's version. Without a runner, only look for the file."""
    tool = Tool(str(path), os.path.isfile(path), on_path=on_path)  # noqa: PTH113
    if runner and tool.exists:
        tool.run = runner.run([tool.path, "--version"])
        found = re.search(r"release (\d+\.\d+)", " ".join(tool.run.output))
        tool.version = found[1] if found and tool.run.ok else None
    return tool


def _produce(runner: Runner, command: list[str], name: str, source: str) -> Run:
    # Whole paths, as Triton and torch pass them: a folder the program cannot spell must fail here too.
    folder = runner.folder()
    (folder / name).write_text(source)
    result = folder / "probe.cubin"
    run = runner.run([*command, str(folder / name), "-o", str(result)], folder=folder)
    if run.ok and not (result.is_file() and result.read_bytes().startswith(b"\x7fELF")):
        return Run(run.path, output=run.output, error="no cubin was written")
    return run


def assemble(runner: Runner, ptxas: str, arch: int) -> Run:
    return _produce(runner, [ptxas, f"--gpu-name=sm_{arch}"], "probe.ptx", _PTX)


def compile_cubin(runner: Runner, nvcc: str, arch: int) -> Run:
    """Compile an empty kernel to a cubin. `nvcc -ptx` would prove nothing, since it stops before ptxas."""
    compiler = ["-ccbin", runner.env["CC"]] if runner.env.get("CC") and os.name != "nt" else []
    return _produce(
        runner, [nvcc, "-cubin", f"-arch=sm_{arch}", *compiler], "probe.cu", "__global__ void probe() {}\n"
    )
