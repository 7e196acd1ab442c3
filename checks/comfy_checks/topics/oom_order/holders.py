"""Whose the used VRAM is. The driver often cannot say, and that share is then nobody's fault."""

from __future__ import annotations

from dataclasses import dataclass

from ...core.i18n import _
from ...core.skip import Skip
from ...evidence import required
from ...evidence.machine import GpuProcess
from ...evidence.snapshot import Snapshot


@dataclass(frozen=True)
class Holders:
    """A card's VRAM in bytes. `unclear` may be a running ComfyUI's or another program's."""

    total: int
    comfyui: int
    others: int
    unclear: int
    # The programs that are known not to be this ComfyUI, the largest first.
    programs: list[GpuProcess]


def _may_be_comfyui(s: Snapshot, process: GpuProcess) -> bool:
    if process.is_comfyui:
        return True
    if s.driver and s.driver.comfyui_running is False:
        return False
    python = process.name.lower().startswith("python")
    if s.windows:
        return python and process.used is None
    # In a container the driver gives the host's process numbers, which have no name there.
    return process.name == "?" or (python and (process.used is None or s.install is None))


def holders(s: Snapshot) -> Holders:
    required.not_on_cpu(s)
    gpu = required.gpu(s)
    if gpu.used is None or gpu.total is None:
        raise Skip(_("The driver does not report this card's memory use."))
    processes = sorted(gpu.processes or [], key=lambda process: -(process.used or 0))
    programs = [process for process in processes if not _may_be_comfyui(s, process)]
    candidates = [process for process in processes if _may_be_comfyui(s, process)]
    comfyui = min(gpu.used, sum(process.used or 0 for process in candidates if process.is_comfyui))
    rest = gpu.used - comfyui
    if candidates:
        settled = all(process.is_comfyui and process.used is not None for process in candidates)
    else:
        # In a container or under WSL the driver may list no process at all, or leave ComfyUI out.
        settled = (s.windows and bool(processes)) or bool(s.driver and s.driver.comfyui_running is False)
    others = rest if settled else min(rest, sum(process.used or 0 for process in programs))
    return Holders(gpu.total, comfyui, others, rest - others, programs)
