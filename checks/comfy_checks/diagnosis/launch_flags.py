"""Judge a command line, with an install's own parser or with a release's recorded facts."""

from __future__ import annotations

import os
from pathlib import Path

from ..core.errors import InputError
from ..core.findings import Finding
from ..core.i18n import _
from ..core.status import STATUSES
from ..core.steps import steps_of
from ..evidence.facts import Parser
from ..evidence.install import Launch
from ..evidence.snapshot import Snapshot
from ..knowledge.releases import recorded, unverified
from ..probes.collect import collect
from ..probes.engine import recorded_parser
from ..probes.install import PathLike, locate
from ..probes.machine.host import probe_host
from ..topics.oom_order.launch_flags import effects
from .run import run_checks


def for_release(release: str, args: list[str]) -> Snapshot:
    facts = recorded(release.removeprefix("v"))
    assert isinstance(facts.parser, Parser)
    flags = recorded_parser.parse(facts.parser, args)
    return Snapshot(probe_host(os.environ), launch=Launch(args, "--args"), facts=facts, flags=flags)


def for_install(
    comfyui: PathLike | None, python: PathLike | None, args: list[str] | None, timeout: float
) -> Snapshot:
    """With `args` as None, the launcher's flags are judged."""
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
    s = collect(target, "quick", timeout, lambda text: None, wanted=())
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
