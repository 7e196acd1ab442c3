"""A drive that ComfyUI writes to is full."""

from __future__ import annotations

from ...core.i18n import N_, _
from ...core.sizes import GIB, gib
from ...core.skip import Skip, need
from ...evidence import required
from ...evidence.downloads import Disk
from ...evidence.snapshot import Snapshot
from ...logs.patterns import text
from ...logs.signature import SPECIFIC, Signature
from ..examples import fault, there
from ..registry import Result, check

# Less than one ordinary model takes.
_NEARLY_FULL = 2 * GIB
_MAKE_ROOM = N_("Make room on that drive. Then download again whatever was cut off.")
_ROLES = {
    "models": N_("Models: {path}, {free} free"),
    "output": N_("Results: {path}, {free} free"),
    "packages": N_("Python's packages: {path}, {free} free"),
    "hub": N_("Hugging Face's cache: {path}, {free} free"),
}


def disks(s: Snapshot) -> list[Disk]:
    required.install(s)
    return need(s.disks, _("The disks were not examined."))


def _describe(disk: Disk) -> str:
    return _(_ROLES[disk.role], path=disk.path, free=gib(disk.free or 0))


@check(
    "disk.space",
    N_("There is room for models, results and caches"),
    "disk-full",
    section="disk-full",
    needs=("install", "disks"),
    transient=True,
    explains=("disk-full",),
)
def disk_space(s: Snapshot) -> Result:
    """Measures each folder's own drive. The cache is often on another one than ComfyUI."""
    known = [disk for disk in disks(s) if disk.free is not None]
    need(known or None, _("The disks were not examined."))
    if not (full := [disk for disk in known if (disk.free or 0) < _NEARLY_FULL]):
        # A cache that cannot be made is the fault that downloads.cache reports.
        if unknown := [disk.path for disk in disks(s) if disk.free is None and disk.role != "hub"]:
            raise Skip(_("The free space could not be measured at {paths}.", paths=", ".join(unknown)))
        summary = _("Each folder has at least {free} free.", free=gib(min(disk.free or 0 for disk in known)))
        return Result("pass", summary, list(map(_describe, known)))
    fix = [_(_MAKE_ROOM)]
    if [disk.role for disk in full] == ["hub"]:
        fix.append(_("Or move the huggingface folder to another drive, and name its new place in HF_HOME."))
    return Result(
        "warn",
        _("A drive that ComfyUI writes to is nearly full."),
        list(map(_describe, full)),
        _("Downloads and saves stop halfway, and leave damaged files."),
        fix,
    )


SIGNATURES = (
    Signature(
        "disk-full",
        "disk-full",
        N_(
            "A disk ran out of space. It may be the system drive, which holds the temporary folder and the caches."
        ),
        _MAKE_ROOM,
        text(
            "No space left on device",
            "not enough space on the disk",
            "{WinError|os error} 112{end}",
            "Disk quota exceeded",
            "database or disk is full",
            end=r"\b",
        ),
        ("OSError: [Errno 28] No space left on device", "OSError: [WinError 112] 磁盘空间不足。"),
        samples=(
            "There is not enough space on the disk. (os error 112)",
            "OSError: [Errno 122] Disk quota exceeded",
            "sqlite3.OperationalError: database or disk is full",
        ),
        rank=SPECIFIC,
    ),
)


@fault("disk.space", "warn")
def system_drive_is_full(s: Snapshot) -> None:
    there(s.disks)[-1].free = GIB // 5
