"""Faults that look like a full GPU and are not: RAM and swap."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.sizes import GIB, gib
from ...core.skip import NotApplicable, Skip, need
from ...evidence import required
from ...evidence.facts import Pinning
from ...evidence.machine import Memory
from ...evidence.snapshot import Snapshot
from ..registry import Result, check
from .predict import banner, pinned_limit, usable_memory

# What the system and ComfyUI itself need outside pinned memory.
_BREATHING_ROOM = 16 * GIB
_SMALL_PAGE_FILE = 8 * GIB


def _memory(s: Snapshot) -> Memory:
    return need(s.memory, _("The memory was not examined."))


@check(
    "oom.pinning",
    N_("Pinned memory leaves the system room"),
    "system-memory",
    section="system-memory",
    needs=("memory",),
    uses=("gpu",),
    requires=("flags.accepted",),
    explains=("oom-killed",),
)
def pinning(s: Snapshot) -> Result:
    """Pinned RAM cannot be swapped out. Takes the limit from the log, or else from this install's own rule."""
    rule = required.facts(s).pinning
    if rule == "absent":
        raise NotApplicable(_("This release pins no memory."))
    required.not_on_cpu(s)
    required.not_unread(s)
    if "--disable-pinned-memory" in s.given:
        return Result("pass", _("Pinned memory is turned off."))
    printed = banner(s).get("pinned")
    if not (printed or isinstance(rule, Pinning)):
        raise Skip(_("This release's pinning rule was not recognised."))
    if not (s.nvidia_gpu or s.vendor == "amd"):
        raise NotApplicable(_("ComfyUI pins memory only for an NVIDIA or AMD card."))
    integrated = s.torch_gpus and s.torch_gpus.gpus and s.torch_gpus.gpus[0].integrated
    if integrated and isinstance(rule, Pinning) and rule.skips_integrated:
        raise NotApplicable(_("This release pins no memory for an integrated GPU."))
    memory = _memory(s)
    ram, swap = usable_memory(rule, memory) if isinstance(rule, Pinning) else (memory.ram, memory.swap or 0)
    limit = int(printed or 0) * 2.0**20
    # A log from before the RAM or the container's limit changed would give the old figure.
    same_ram = abs(int(banner(s).get("total_ram", 0)) * 2**20 - ram) < GIB
    if isinstance(rule, Pinning) and not (printed and same_ram):
        limit = pinned_limit(rule, s.windows, ram, swap)
    summary = _("ComfyUI may pin up to {limit} of {ram} RAM.", limit=gib(limit), ram=gib(ram))
    impact = _("The system can freeze, or kill ComfyUI with no message.")
    turn_off = _("Add --disable-pinned-memory to the launch flags.")
    if memory.container_limit and limit > memory.container_limit:
        seen = [_("This container may use only {limit}.", limit=gib(memory.container_limit))]
        return Result("warn", summary, seen, impact, [turn_off])
    ignores_swap = isinstance(rule, Pinning) and rule.linux_floor_share is None
    if not s.windows and ignores_swap and not swap and memory.ram - limit < _BREATHING_ROOM:
        seen = [_("There is no swap on disk, and this release does not take that into account.")]
        return Result(
            "warn", summary, seen, impact, [turn_off, _("Or update ComfyUI to 0.31.0 or newer, which does.")]
        )
    return Result("pass", summary)


@check(
    "oom.swap",
    N_("The page file or swap has room"),
    "system-memory",
    section="system-memory",
    needs=("memory",),
    background=True,
    explains=("page-file", "oom-killed", "ram-exhausted", "silent-exit"),
)
def swap(s: Snapshot) -> Result:
    """Windows refuses memory beyond RAM plus the page file, even while RAM looks free."""
    memory = _memory(s)
    size = need(memory.swap, _("This system manages its swap by itself."), NotApplicable)
    seen = [_("RAM: {size}", size=gib(memory.ram))]
    if not s.windows:
        seen += (
            [_("zram, which ComfyUI does not count: {size}", size=gib(memory.zram))] if memory.zram else []
        )
        if size:
            return Result("pass", _("There is {size} of swap on disk.", size=gib(size)), seen)
        impact = _("If RAM fills up, the kernel ends ComfyUI and prints only Killed.")
        return Result(
            "info", _("There is no swap on disk."), seen, impact, [_("If that happens, add a swap file.")]
        )
    kind = need(memory.page_file, _("The page file's setting could not be read."))
    if kind == "managed":
        return Result("pass", _("Windows manages the page file; it is {size} now.", size=gib(size)), seen)
    if kind == "fixed" and size >= _SMALL_PAGE_FILE:
        return Result("pass", _("The page file has a fixed size, {size} now.", size=gib(size)), seen)
    return Result(
        "warn",
        _("The page file is turned off.")
        if kind == "off"
        else _("The page file has a fixed size of only {size}.", size=gib(size)),
        seen,
        _("Loading a large model can fail with error 1455, or end ComfyUI with no message."),
        [
            _("Open this, choose Advanced, then Change, tick the automatic size, and restart the computer:"),
            shell.command(s, "SystemPropertiesPerformance"),
        ],
    )
