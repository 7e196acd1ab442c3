"""`comfy-checks flags`."""

from __future__ import annotations

import argparse

from ...api import DEFAULT_TIMEOUT
from ...core.errors import InputError
from ...core.i18n import _
from ...diagnosis.launch_flags import flag_findings, for_install, for_release
from ...probes.install.launchers import after_main, split_flags
from ..output import terminal
from ..output.subject import install_rows
from .options import add_options
from .result import Result, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument, "comfyui", "python")
    parser.add_argument("--release", metavar="X.Y.Z", help=_("a documented release, in place of an install"))
    parser.add_argument("flags", nargs="*", metavar="-- FLAGS", help=_("the launch flags, after two hyphens"))


def run(options: argparse.Namespace) -> Result:
    # One quoted argument that holds several flags is meant as a whole line.
    whole_line = len(options.flags) == 1 and " " in options.flags[0].partition("=")[0]
    args = split_flags(options.flags[0]) if whole_line else after_main(options.flags)
    if options.release and (options.comfy_comfyui or options.comfy_python):
        raise InputError(_("Choose either --release or an install."))
    if options.release:
        s = for_release(options.release, args)
    else:
        given = args if args or options.separated else None
        s = for_install(options.comfy_comfyui, options.comfy_python, given, DEFAULT_TIMEOUT)
    assert s.facts is not None and s.flags is not None
    findings = flag_findings(s)

    if options.json:
        verdict = {"accepted": s.flags.accepted, "dynamic_vram_requested": s.flags.dynamic_vram_requested}
        listed = [finding.to_dict() for finding in findings]
        print_json({"release": s.facts.version, **verdict, "findings": listed})
    else:
        console = terminal.open_console()
        rows = (
            install_rows(s)[:1]
            if s.install
            else [("ComfyUI", _("{version}, from its recorded facts", version=s.facts.version))]
        )
        if s.flags.accepted:
            asked = _("The flags ask for it; the machine decides the rest.")
            rows.append((_("Dynamic VRAM"), asked if s.flags.dynamic_vram_requested else _("Not asked for.")))
        terminal.show_rows(console, rows)
        for finding in findings:
            terminal.show_finding(console, finding)
    return Result(int(not s.flags.accepted))
