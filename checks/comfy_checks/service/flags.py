"""Judge a command line, with an install's own parser or with a release's recorded facts."""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import NamedTuple

from ..core.cancel import cancellable, raise_if_cancelled
from ..core.errors import InputError
from ..core.findings import Finding
from ..core.i18n import _
from ..core.status import STATUSES
from ..core.steps import steps_of
from ..diagnosis.run import run_checks
from ..evidence.facts import Parser
from ..evidence.install import Launch
from ..evidence.snapshot import Snapshot
from ..knowledge.releases import recorded, unverified
from ..probes.collect import collect
from ..probes.engine import recorded_parser
from ..probes.install import PathLike, locate
from ..probes.install.launchers import after_main, split_flags
from ..probes.machine.host import probe_host
from ..topics.oom_order.launch_flags import effects
from .doctor import DEFAULT_TIMEOUT, silent
from .subject import install_rows


class FlagVerdict(NamedTuple):
    release: str
    accepted: bool
    dynamic_vram_requested: bool | None
    findings: list[Finding]
    # What judged the flags, as labels and values.
    rows: list[tuple[str, str]]


def for_release(release: str, args: list[str]) -> Snapshot:
    facts = recorded(release.removeprefix("v"))
    assert isinstance(facts.parser, Parser)
    flags = recorded_parser.parse(facts.parser, args)
    return Snapshot(probe_host(os.environ), launch=Launch(args, "--args"), facts=facts, flags=flags)


def _for_install(comfyui: PathLike | None, python: PathLike | None, args: list[str] | None) -> Snapshot:
    """Run the install's own parser on these flags, or with None, on the launcher's."""
    target = locate(comfyui, python)
    if target.root is None:
        raise InputError(
            _("No ComfyUI was found. Name its folder with --comfyui, or a release with --release.")
        )
    if args is None and target.launch.unread:
        raise InputError(
            _(
                "The flags in {path} are unknown. Write them after two hyphens.",
                path=target.launch.unread.path,
            )
        )
    if args is not None or target.launch.source is None:
        target.launch = Launch(args or [], "--args")
    s = collect(target, "quick", DEFAULT_TIMEOUT, silent, wanted=())
    raise_if_cancelled()
    if s.flags is None:
        reason = next((failure.lines[-1] for failure in s.failures.values() if failure.lines), "")
        path = Path(target.root, "comfy", "cli_args.py")
        raise InputError(_("{path} could not be run: {reason}", path=path, reason=reason))
    return s


def flag_findings(s: Snapshot) -> list[Finding]:
    """Whether the line is accepted, and one finding for each flag that bears on memory or backends."""
    findings = [run_checks(s, ["flags.accepted"])["flags.accepted"]]
    for effect in effects(s):
        steps = (_("Remove {flag}.", flag=effect.flag),) if effect.status == "warn" else ()
        findings.append(
            Finding(
                "flags.effects",
                "launch-flags",
                effect.status,
                f"{effect.flag} {effect.text}",
                steps=steps_of(steps),
                subjects=(effect.flag,),
            )
        )
    if s.facts and (note := unverified(s.facts.version)):
        findings.append(Finding("flags.release", "launch-flags", "info", note))
    return sorted(findings, key=lambda finding: STATUSES.index(finding.status))


def judge_flags(
    words: list[str] | None,
    *,
    comfyui: PathLike | None = None,
    python: PathLike | None = None,
    release: str | None = None,
    cancel: threading.Event | None = None,
) -> FlagVerdict:
    """Say what an install or a documented release makes of these flags, or with None, of the launcher's."""
    if release and (comfyui or python):
        raise InputError(_("Choose either --release or an install."))
    if words:
        # One quoted argument that holds several flags is meant as a whole line.
        whole_line = len(words) == 1 and " " in words[0].partition("=")[0]
        words = split_flags(words[0]) if whole_line else after_main(words)
    with cancellable(cancel):
        s = for_release(release, words or []) if release else _for_install(comfyui, python, words)
    assert s.facts is not None and s.flags is not None
    recorded_row = ("ComfyUI", _("{version}, from its recorded facts", version=s.facts.version))
    rows = install_rows(s)[:1] if s.install else [recorded_row]
    return FlagVerdict(
        s.facts.version, s.flags.accepted, s.flags.dynamic_vram_requested, flag_findings(s), rows
    )
