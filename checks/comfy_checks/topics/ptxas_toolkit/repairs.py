"""Set the Triton, Inductor and extension caches aside. They are rebuilt when next needed."""

from __future__ import annotations

import os
from pathlib import Path

from ...core.i18n import N_, _
from ...core.skip import need
from ...evidence.snapshot import Snapshot
from ...probes.install.apps import home
from ...repairs.plan import Examination, Needless, Plan, Repair
from ...repairs.refusal import Refused


def _precious(s: Snapshot) -> list[Path]:
    """A variable can name any folder as a cache, also one that holds these."""
    paths = [home(), Path.cwd(), *(Path(f.path) for f in s.folders or [] if f.role == "temp")]
    if s.install:
        inner = ("models", "custom_nodes", "user", "input", "output")
        paths += [Path(s.install.root, "comfy"), *(Path(s.install.base, name) for name in inner)]
    if s.python:
        paths.append(Path(s.python.site_packages))
    return [Path(os.path.realpath(path)) for path in paths]


def set_aside(examined: Examination) -> Plan:
    folders = need(examined.s.folders, _("The folders were not examined."))
    caches = [folder for folder in folders if folder.role != "temp"]
    plan = Plan(checks=examined.calling_for("caches"))
    if examined.target:
        real = {Path(os.path.realpath(cache.path)) for cache in caches}
        full = {path for path in real if path.is_dir() and any(path.iterdir())}
        plan.set_aside = sorted(path for path in full if not full.intersection(path.parents))
        for path in plan.set_aside:
            if any(other.is_relative_to(path) for other in _precious(examined.s)):
                raise Refused(_("{path} is named as a cache, but holds other things too.", path=path))
        names = list(map(str, plan.set_aside))
    else:
        names = [cache.path for cache in caches if cache.exists]
    if not names:
        raise Needless(_("The compile caches are empty."))
    plan.steps = [_("{path} is set aside under a new name.", path=name) for name in names]
    plan.afterwards = [_("Once ComfyUI works, you may delete the folders with set-aside in their name.")]
    return plan


REPAIRS = (Repair("caches", N_("Set the compile caches aside"), set_aside),)
