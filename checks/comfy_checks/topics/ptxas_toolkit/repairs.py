"""Set aside what Triton, Inductor and extension builds have cached. It is rebuilt when next needed."""

from __future__ import annotations

import os
from pathlib import Path, PurePath

from ...core.i18n import N_, _
from ...core.skip import need
from ...probes.machine.compile_caches import written_by
from ...repairs.plan import Examination, Move, Needless, Plan, Repair
from ...repairs.renames import free_name


def set_aside(examined: Examination) -> Plan:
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
