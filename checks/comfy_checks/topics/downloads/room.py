"""Where downloads go, and whether they fit."""

from __future__ import annotations

from ...core.i18n import N_, _
from ...core.sizes import GIB, gib
from ...core.skip import Skip, need
from ...evidence import required
from ...evidence.downloads import Disk
from ...evidence.snapshot import Snapshot
from ..registry import Result, check

# Less than one ordinary model takes.
_LITTLE = 2 * GIB
_ROLES = {
    "models": N_("Models: {path}, {free} free"),
    "output": N_("Results: {path}, {free} free"),
    "packages": N_("Python's packages: {path}, {free} free"),
    "hub": N_("Hugging Face's cache: {path}, {free} free"),
}


def _disks(s: Snapshot) -> list[Disk]:
    required.install(s)
    return need(s.disks, _("The disks were not examined."))


def _line(disk: Disk) -> str:
    return _(_ROLES[disk.role], path=disk.path, free=gib(disk.free or 0))


@check(
    "downloads.cache",
    N_("Hugging Face's cache has a place"),
    "download-failed",
    section="cache",
    needs=("install", "disks"),
    decided_by=("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME"),
)
def cache(s: Snapshot) -> Result:
    """Works out the cache folder from the launcher's variables, and whether it exists or can be made."""
    hub = next(disk for disk in _disks(s) if disk.role == "hub")
    if hub.free is not None:
        return Result("pass", _("Hugging Face's cache is {path}.", path=hub.path))
    return Result(
        "warn",
        _("Hugging Face's cache cannot be made at {path}.", path=hub.path),
        impact=_("Nodes that fetch their own models fail."),
        fix=[
            _(
                "Connect that drive, or point HF_HOME to a folder that you can write to. HF_HUB_CACHE overrides it."
            )
        ],
    )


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
    known = [disk for disk in _disks(s) if disk.free is not None]
    need(known or None, _("The disks were not examined."))
    if not (full := [disk for disk in known if (disk.free or 0) < _LITTLE]):
        # A cache that cannot be made is the fault that downloads.cache reports.
        if unknown := [disk.path for disk in _disks(s) if disk.free is None and disk.role != "hub"]:
            raise Skip(_("The free space could not be measured at {paths}.", paths=", ".join(unknown)))
        summary = _("Each folder has at least {free} free.", free=gib(min(disk.free or 0 for disk in known)))
        return Result("pass", summary, list(map(_line, known)))
    fix = [_("Make room on that drive. Then download again whatever was cut off.")]
    if [disk.role for disk in full] == ["hub"]:
        fix.append(_("Or move the huggingface folder to another drive, and name its new place in HF_HOME."))
    return Result(
        "warn",
        _("A drive that ComfyUI writes to is nearly full."),
        list(map(_line, full)),
        _("Downloads and saves stop halfway, and leave damaged files."),
        fix,
    )
