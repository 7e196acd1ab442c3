"""A compiler cannot use the temporary folder or its cache."""

from __future__ import annotations

import os
from pathlib import Path, PurePath

from ...advice import shell
from ...advice.variables import add_variables
from ...core.i18n import N_, _
from ...core.sizes import gib
from ...core.skip import need
from ...evidence.machine import Folder
from ...evidence.snapshot import Snapshot
from ...logs.patterns import text
from ...logs.signature import SPECIFIC, Signature
from ...probes.machine.compile_caches import written_by
from ...repairs.plan import Examination, Move, Needless, Plan, Repair
from ...repairs.renames import free_name
from ..examples import GIB, fault, there
from ..registry import NVIDIA, Result, check
from .toolkit_use import needed_by

_ROOM_FOR_A_BUILD = 256 * 2**20


def _folders(s: Snapshot) -> list[Folder]:
    return need(s.folders or None, _("The folders were not examined."))


def _why_unusable(s: Snapshot, folder: Folder) -> str | None:
    if folder.role == "temp" and not folder.exists:
        return _("{path} does not exist.", path=folder.path)
    if not folder.writable:
        return _("{path} cannot be written to.", path=folder.path)
    if folder.free is not None and folder.free < _ROOM_FOR_A_BUILD:
        return _("The disk of {path} has only {free} free.", path=folder.path, free=gib(folder.free))
    compiles = s.version_of("triton-windows") or needed_by(s)
    if not folder.spellable and compiles:
        return _(
            "{path} has characters that code page {page} lacks.", path=folder.path, page=s.host.code_page
        )
    return None


def _use_another_folder(s: Snapshot, variables: list[str], name: str) -> list[str]:
    example = f"C:\\{name}" if s.windows else f"/var/tmp/{name}"
    advice = _("Make a folder with a plain name on a disk with room, such as {path}.", path=example)
    return [advice, *add_variables(s, dict.fromkeys(variables, example))]


@check(
    "toolkit.temp-folder",
    N_("Compilers can use the temporary folder"),
    "host-compiler",
    section="folders",
    needs=("folders",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    settles=("compiler-folder",),
    decided_by=("TEMP", "TMP", "TMPDIR"),
)
def temp_folder(s: Snapshot) -> Result:
    """Every compile passes through it. ptxas.exe and tcc.exe also need a path that the code page can spell."""
    temp = need(next((f for f in _folders(s) if f.role == "temp"), None), _("The folders were not examined."))
    if reason := _why_unusable(s, temp):
        impact = _("Triton kernels and CUDA extensions fail to compile, often with a misleading message.")
        fix = _use_another_folder(s, ["TMP", "TEMP"] if s.windows else ["TMPDIR"], "comfy-temp")
        return Result("fail", _("The temporary folder is not usable."), [reason], impact, fix)
    return Result("pass", _("The temporary folder {path} is usable.", path=temp.path))


@check(
    "toolkit.caches",
    N_("The compile caches are usable"),
    "host-compiler",
    section="folders",
    needs=("folders",),
    uses=("cuda_nodes",),
    vendors=NVIDIA,
    requires=("toolkit.temp-folder",),
    decided_by=("TRITON_CACHE_DIR", "TRITON_HOME", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR"),
)
def caches(s: Snapshot) -> Result:
    """Shows where Triton, Inductor and extension builds keep their results, and finds abandoned locks."""
    variables = {
        "triton": "TRITON_CACHE_DIR",
        "inductor": "TORCHINDUCTOR_CACHE_DIR",
        "extensions": "TORCH_EXTENSIONS_DIR",
    }
    folders = [folder for folder in _folders(s) if folder.role in variables]
    for folder in folders:
        if reason := _why_unusable(s, folder):
            impact = _("Whatever compiles into this cache fails.")
            fix = _use_another_folder(s, [variables[folder.role]], f"comfy-{folder.role}")
            return Result("warn", _("A compile cache is not usable."), [reason], impact, fix)
    if locks := [lock for folder in folders for lock in folder.stale_locks]:
        return Result(
            "warn",
            _("An interrupted extension build left its lock file behind."),
            locks,
            _("The next build of that extension waits for ever, with no message."),
            [_("Close ComfyUI and delete the lock:"), *(shell.remove_file(s, lock) for lock in locks)],
            repair="caches",
        )
    return Result(
        "pass", _("The compile caches are usable."), [f"{folder.role}: {folder.path}" for folder in folders]
    )


SIGNATURES = (
    Signature(
        "compiler-folder",
        "host-compiler",
        N_("A CUDA compiler could not use its temporary file."),
        N_(
            "The temporary folder may be missing or full, or have a path that the Windows code page cannot spell."
        ),
        text(
            "nvcc fatal : Could not open output file",
            "ptxas fatal : {Input|Output} file '{}' could not be opened",
        ),
        ("nvcc fatal : Could not open output file /tmp/tmpxft_00000001",),
        samples=(
            "ptxas fatal   : Input file 'tmp1.ptx' could not be opened",
            "ptxas fatal   : Output file 'tmp1.ptx.o' could not be opened",
        ),
        rank=SPECIFIC,
        section="folders",
    ),
)


def set_aside(examined: Examination) -> Plan:
    """Plan to move what Triton, Inductor and extension builds have cached. It is rebuilt when needed."""
    folders = need(examined.s.folders, _("The folders were not examined."))
    caches = [folder for folder in folders if folder.role != "temp" and folder.exists]
    plan = Plan(checks=examined.calling_for("caches"))
    # Two variables may name one folder, or one a folder inside the other's.
    moves: dict[Path, Move] = {}
    asides: dict[str, PurePath] = {}
    for cache in caches:
        if not examined.target:
            asides[cache.path] = examined.s.path(cache.path, "compiled.set-aside-1")
            continue
        folder = Path(os.path.realpath(cache.path))
        aside = free_name(folder / "compiled", "set-aside")
        for path in written_by(cache.role, folder):
            # A link inside the folder leads to something that is not this cache's.
            if path not in moves and Path(os.path.realpath(path)) == path:
                moves[path] = Move(path, aside / path.relative_to(folder), rebuilt=True)
                asides[str(folder)] = aside
    if not asides:
        raise Needless(_("The compile caches are empty."))
    plan.moves = list(moves.values())
    plan.steps = [
        _("What the compilers wrote in {path} is moved to {aside}. Other files stay.", path=path, aside=aside)
        for path, aside in asides.items()
    ]
    plan.afterwards = [
        _("Once ComfyUI works, you may delete {path}", path=aside) for aside in asides.values()
    ]
    return plan


REPAIRS = (Repair("caches", N_("Set the compile caches aside"), set_aside),)


@fault("toolkit.temp-folder")
def temp_is_full(s: Snapshot) -> None:
    there(s.folders)[0].free = GIB // 10


@fault("toolkit.caches", "warn")
def lock_left_behind(s: Snapshot) -> None:
    cache = there(s.folders)[-1]
    cache.stale_locks = [cache.path + r"\py313_cu130\example\lock"]
