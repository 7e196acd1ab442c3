"""What each node pack did in a trial start."""

from __future__ import annotations

from dataclasses import replace

from ...core.articles import ARTICLE_OF
from ...core.i18n import N_, _, ngettext
from ...core.skip import Blocked, Skip
from ...core.text import first_few
from ...evidence.log import LogDigest
from ...evidence.snapshot import Snapshot
from ...evidence.trial import PackLoad
from ..registry import Result, check
from ..trial import PACKS_CHECK, advice_for, came_up, held_back, section_for, tried_with_packs
from .cures import cure

_SLOW_SECONDS = 10


def _watched(s: Snapshot) -> list[PackLoad]:
    tried_with_packs(s)
    trial = came_up(s)
    if not trial.packs_watched:
        raise Skip(_("The way in which this release loads node packs was not recognised."))
    return trial.packs


def _reason(pack: PackLoad) -> str:
    if pack.state == "loaded" and pack.caught:
        return pack.caught[0]
    if pack.state != "failed":
        return f"prestartup_script.py: {pack.prestartup_error}" if pack.prestartup_error else _("no message")
    # ComfyUI's closing line repeats the traceback's last, without the error's class.
    lines = [line for line in pack.lines if "Cannot import " not in line] or pack.lines
    return lines[-1] if lines else _("no message")


def _failure(s: Snapshot, faulty: list[PackLoad], log: LogDigest | None) -> Result:
    names, logged = [pack.name for pack in faulty], log.hits if log else []
    cures = {pack.name: cure(s, pack.name, logged, pack.lines or pack.caught[:1]) for pack in faulty}
    repairable = any(one.repairable for one in cures.values())
    unexplained = [name for name, one in cures.items() if not one.steps]
    hits = [hit for hit in logged if hit.values.get("node_pack") in unexplained]
    fix = [*(step for one in cures.values() for step in one.steps), *advice_for(hits)]
    dead = [pack.name for pack in faulty if pack.state == "failed" or pack.prestartup_error]
    advised = {hit.values["node_pack"] for hit in hits if advice_for([hit])}
    if rest := [name for name in unexplained if name not in advised and name in dead]:
        fix.append(
            _("{names}: update or reinstall it, or turn it off if you do not use it.", names=", ".join(rest))
        )
    if rest := [name for name in unexplained if name not in advised and name not in dead]:
        fix.append(
            _(
                "{names}: if you need the missing nodes, install what its README asks for, or update it.",
                names=", ".join(rest),
            )
        )
    seen = [f"{pack.name}: {_reason(pack)}" for pack in faulty]
    seen += [
        _(
            "{name} is missing these nodes, or those in these files: {parts}",
            name=pack.name,
            parts=", ".join(first_few(pack.left_out)),
        )
        for pack in faulty
        if pack.left_out
    ]
    count = len(faulty)
    summary = (
        ngettext("{count} node pack failed to load.", "{count} node packs failed to load.", count)
        if len(dead) == count
        else ngettext(
            "{count} node pack had errors as it loaded.",
            "{count} node packs had errors as they loaded.",
            count,
        )
    )
    lost = dead or any(pack.caught and pack.left_out for pack in faulty)
    cause = None if repairable else next((hit for hit in hits if hit.problem), None)
    return Result(
        "fail" if lost else "warn",
        summary,
        seen,
        _("Some nodes were not loaded. ComfyUI itself can start without them.")
        if lost
        else _("Some of their nodes or features may be missing."),
        fix,
        cause.problem if cause else None,
        subjects=names,
        repair="node-requirements" if repairable else "disable-node" if dead else None,
        repair_options=[] if repairable else [("node", name) for name in dead],
        section=section_for(cause),
    )


@check(
    PACKS_CHECK,
    N_("Every node pack loads in a trial start"),
    "custom-node-import",
    section="custom-node-import",
    needs=("trial",),
    uses=("nodes",),
    also=tuple(ARTICLE_OF),
)
def packs(s: Snapshot) -> Result:
    """Watches ComfyUI load each node pack. It keeps each error, also one that the pack catches, and each node that is left out."""
    trial = tried_with_packs(s)
    troubled = [p for p in trial.packs if p.state == "failed" or p.prestartup_error or p.caught or p.left_out]
    # The check of the folders has the better advice for these.
    misplaced = [pack.name for pack in s.nodes or [] if not pack.has_init]
    if faulty := [pack for pack in troubled if pack.name not in (*misplaced, *trial.held_back)]:
        result = _failure(s, faulty, trial.log)
        return replace(result, fix=[*result.fix, held_back(trial.held_back)]) if trial.held_back else result
    if trial.held_back:
        raise Skip(held_back(trial.held_back))
    if troubled:
        raise Blocked(_("Some folders in custom_nodes cannot be loaded."), "nodes.folders")
    if trial.running and trial.packs_watched:
        return Result("pass", _("The log of the running ComfyUI shows no node pack that failed to load."))
    count = len(_watched(s))
    return Result("pass", ngettext("{count} node pack loaded.", "{count} node packs loaded.", count))


@check(
    "start.slow-packs",
    N_("No node pack slows the start much"),
    "custom-node-import",
    section="slow-packs",
    needs=("trial",),
)
def slow_packs(s: Snapshot) -> Result:
    """Times each node pack's prestartup script and import. The first to import a library pays for all that use it."""
    slow = sorted((p for p in _watched(s) if p.seconds >= _SLOW_SECONDS), key=lambda pack: -pack.seconds)
    if not slow:
        return Result("pass", _("No node pack took {seconds} seconds to load.", seconds=_SLOW_SECONDS))
    return Result(
        "info",
        _("Some node packs are slow to load."),
        [_("{name}: {seconds:.0f} seconds", name=pack.name, seconds=pack.seconds) for pack in slow],
        _("Each start waits for them. Turn off those that you do not use."),
        subjects=[pack.name for pack in slow],
    )
