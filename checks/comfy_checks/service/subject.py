"""What was examined, and how it was chosen."""

from __future__ import annotations

import dataclasses
from typing import Any

from ..advice import shell
from ..core.i18n import N_, _
from ..evidence.machine import VENDOR_NAMES
from ..evidence.redact import shown_args
from ..evidence.required import why_unknown
from ..evidence.snapshot import Snapshot
from ..knowledge.releases import unverified

_KINDS = {
    "portable": N_("Windows portable"),
    "desktop": N_("Desktop"),
    "aki": N_("aki pack"),
    "venv": N_("venv"),
    "conda": N_("conda"),
    "comfy-cli": N_("comfy-cli"),
    "stability-matrix": N_("Stability Matrix"),
    "pinokio": N_("Pinokio"),
    "source": N_("source folder"),
}
_FOUND_BY = {
    "option": N_("as named"),
    "folder": N_("around the current folder"),
    "python": N_("beside its Python"),
    "search": N_("found by searching"),
}
_SHELLS = {"cmd": N_("Command Prompt (cmd)"), "powershell": N_("PowerShell"), "posix": N_("bash or zsh")}


def snapshot_note(path: str) -> str:
    return _(
        "These findings are of the snapshot {path}. Their commands are for the machine that saved it, "
        "where {python} stands for ComfyUI's Python.",
        path=path,
        python=shell.PYTHON,
    )


def install_rows(s: Snapshot) -> list[tuple[str, str]]:
    rows = [(_("Snapshot"), snapshot_note(s.opened_from))] if s.opened_from else []
    if s.install is None:
        return [*rows, ("ComfyUI", _("not found. Name its folder with --comfyui=FOLDER."))]
    version = s.facts.version if s.facts else "unknown"
    about = [
        *([version] if version != "unknown" else []),
        _("portable") if s.install.kind == "portable" and not s.windows else _(_KINDS[s.install.kind]),
        _(_FOUND_BY[s.install.found_by]),
    ]
    rows += [("ComfyUI", f"{s.install.root} ({', '.join(about)})")]
    rows += [("", note) for note in [unverified(version)] if note]
    return rows + [
        ("", _("Also found: {path} (choose with --comfyui)", path=path)) for path in s.install.other_installs
    ]


def _flag_rows(s: Snapshot) -> list[tuple[str, str]]:
    launch = s.launch
    if launch.unread:
        text = why_unknown(launch.unread)
    elif launch.source:
        running = _("the running ComfyUI, process {pid}", pid=launch.pid)
        source = running if launch.source == "process" else launch.source
        text = _("{flags} (from {source})", flags=" ".join(shown_args(s)) or _("none"), source=source)
    else:
        return [(_("Flags"), _('no launcher found. Give yours with --args="...".'))] if s.install else []
    rows = [(_("Flags"), text)]
    if names := [s.path(path).name for path in launch.other_launchers]:
        rows.append(("", _("Also found: {names} (give other flags with --args)", names=", ".join(names))))
    return rows


def subject_rows(s: Snapshot) -> list[tuple[str, str]]:
    """Describe what was examined, as labels and values. A row with no label continues the one above."""
    rows = install_rows(s)
    if s.python:
        torch = f", torch {s.python.torch.version}" if s.python.torch else ""
        rows.append(("Python", f"{s.python.path} ({s.python.version}{torch})"))
    elif s.broken_python:
        rows.append(("Python", _("{path} does not start.", path=s.broken_python)))
    elif s.install:
        rows.append(("Python", _("not found. Name the one that runs ComfyUI with --python=FILE.")))
    others = s.install.other_pythons if s.install else []
    rows += [("", _("Also found: {path} (choose with --python)", path=path)) for path in others]
    rows += _flag_rows(s)
    if s.gpu:
        rows.append(("GPU", s.gpu.name))
    elif s.vendor:
        rows.append(("GPU", VENDOR_NAMES[s.vendor]))
    if s.log:
        rows.append((_("Log"), s.log.source))
    if s.windows:
        rows.append((_("Shell"), _("Commands are written for {shell}.", shell=_(_SHELLS[s.host.shell]))))
    if s.origin == "constructed":
        rows.append((_("Note"), _("This snapshot is a constructed example, not a recording.")))
    return rows


def subject_json(s: Snapshot) -> dict[str, Any]:
    return {
        "origin": s.origin,
        "snapshot": s.opened_from,
        "install": {
            "comfyui": s.install.root if s.install else None,
            "kind": s.install.kind if s.install else None,
            "version": s.facts.version if s.facts else None,
            "python": s.python.path if s.python else s.broken_python,
            "args": None if s.launch.unread else shown_args(s),
            "args_from": s.launch.source,
            "args_unknown": dataclasses.asdict(s.launch.unread) if s.launch.unread else None,
            "pid": s.launch.pid,
            "log": s.log.source if s.log else None,
            "other_installs": s.install.other_installs if s.install else [],
            "other_pythons": s.install.other_pythons if s.install else [],
            "other_launchers": s.launch.other_launchers,
        },
    }
