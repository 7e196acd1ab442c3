"""The repair of a settings file that ComfyUI cannot read."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ...analysis.settings import readable_settings
from ...core.i18n import N_, _
from ...core.text import decode
from ...repairs.plan import Edit, Examination, Needless, Plan, Repair
from ...repairs.renames import free_name
from .settings import unreadable_files


def rescue_settings(examined: Examination) -> Plan:
    if not (bad := unreadable_files(examined.s)):
        raise Needless(_("No settings file is damaged."))
    plan = Plan(checks=["settings.readable"])
    for file in bad:
        plan.steps.append(
            _(
                "This keeps a copy of {path}, and writes it again with the settings that are whole: {number}",
                path=file.path,
                number=file.readable,
            )
        )
        if examined.target:
            path = Path(os.path.realpath(file.path))
            old, copy = path.read_bytes(), free_name(path, "damaged")
            # ComfyUI's own form: only ASCII, which reads the same in every encoding.
            text = json.dumps(readable_settings(decode(old)), indent=4).replace("\n", os.linesep)
            plan.edits += [Edit(copy, path, old, old), Edit(path, path, old, text.encode())]
            plan.afterwards.append(_("The old file is kept as {path}.", path=copy))
    return plan


REPAIRS = (Repair("settings", N_("Rescue the page's settings"), rescue_settings, quick=True),)
