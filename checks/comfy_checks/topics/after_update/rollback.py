"""The repair that puts the packages back as a snapshot had them."""

from __future__ import annotations

import re

from ...advice.damage import from_an_index
from ...analysis.builds import torch_index
from ...analysis.dependencies import closure
from ...analysis.requirements import comfyui_requirements
from ...analysis.variants import variants_of
from ...core.errors import InputError
from ...core.files import reader_path
from ...core.i18n import N_, _
from ...core.text import first_few
from ...core.versions import series
from ...evidence import required, store
from ...evidence.snapshot import Snapshot
from ...knowledge.published import TORCH_FAMILY
from ...repairs.plan import Examination, Needless, Option, PackageRequest, Plan, Repair
from ...repairs.refusal import Refused

# These packages are left as they are, because the repair needs them to run.
_TOOLS = ("pip", "uv", "comfy-checks")
# A snapshot may come from anyone, and its words go on pip's command line.
_PIN = re.compile(r"[a-z0-9][a-z0-9-]*==\d[\w.!+-]*", re.ASCII)


def same_install(old: Snapshot, s: Snapshot) -> bool:
    """Whether the snapshot is of this install, which may have been renamed or moved on its disk since."""
    if not (old.install and old.python and s.install and s.python):
        return False
    cards = [{gpu.uuid for gpu in one.driver.gpus if gpu.uuid} if one.driver else set() for one in (old, s)]
    if old.python.folder_id and old.python.folder_id == s.python.folder_id:
        return True
    # Many people keep a portable install at the same path.
    if all(cards) and cards[0].isdisjoint(cards[1]):
        return False
    return s.path(old.install.root) == s.path(s.install.root)


def _load_snapshot(s: Snapshot, path: str) -> Snapshot:
    """Load the snapshot to go back to. Refuse one of another install or another Python."""
    old, python = store.load(reader_path(path)), required.python(s)
    if not (old.python and old.python.packages):
        raise InputError(_("{path} lists no packages.", path=path))
    then, now = (
        f"Python {series(one.version)}, {host.system}"
        for one, host in ((old.python, old.host), (python, s.host))
    )
    if then != now:
        raise Refused(
            _("The snapshot is of {then}, and this is {now}. Its packages would not fit.", then=then, now=now)
        )
    if not same_install(old, s):
        raise Refused(
            _(
                "The snapshot is of another install, or of this one before it was copied or moved. "
                "Its list could remove packages that your node packs need. Use a snapshot that was saved here."
            ),
            [old.install.root] if old.install else [],
        )
    return old


def _torch_index(name: str, version: str) -> str | None:
    build = re.fullmatch(r"[\d.]+\+(cu\d+|cpu|xpu|rocm[\d.]+)", version)
    return torch_index(build[1]) if build and name in TORCH_FAMILY else None


def _refuse_if_comfyui_moved_on(s: Snapshot, old: Snapshot, after: dict[str, str | None]) -> None:
    then, now = (one.facts.version if one.facts else None for one in (old, s))
    behind = [
        str(wanted)
        for wanted in comfyui_requirements(s)
        if wanted.name in after and ((version := after[wanted.name]) is None or wanted.wants_newer(version))
    ]
    if behind and then != now:
        message = _(
            "ComfyUI was {then} and is now {now}, which needs newer packages. Go back to that ComfyUI first.",
            then=then or "?",
            now=now,
        )
        raise Refused(message, first_few(behind))


def rollback(examined: Examination) -> Plan:
    s, path = examined.s, examined.options["to"][0]
    old = _load_snapshot(s, path)
    names = sorted({*required.python(old).packages, *required.python(s).packages})
    tools = {*_TOOLS, *closure(s, _TOOLS)} - (set(required.python(old).packages) - set(_TOOLS))
    after = {
        name: old.version_of(name)
        for name in names
        if name not in tools and old.version_of(name) != s.version_of(name)
    }
    # A variant that stays has been overwritten by the one that goes.
    after |= {
        other: version for name in after for other in variants_of(name) if (version := old.version_of(other))
    }
    indexes: dict[str, str | None] = {
        name: index for name, version in after.items() if (index := _torch_index(name, version or ""))
    }
    left = [
        name
        for name, version in after.items()
        if version
        and not (_PIN.fullmatch(f"{name}=={version}") and (name in indexes or from_an_index(old, name)))
    ]
    by_hand = _(
        "These came from their own addresses, so put them back by hand: {names}.",
        names=", ".join(f"{name} {after[name]}" for name in left),
    )
    after = {name: version for name, version in after.items() if name not in left}
    if left and (not after or "torch" in left):
        raise Refused(by_hand)
    if not after:
        raise Needless(_("The packages are as in {path}.", path=path))
    _refuse_if_comfyui_moved_on(s, old, after)
    request = PackageRequest(
        [],
        exact={name: version for name, version in after.items() if version},
        remove=[name for name, version in after.items() if version is None],
        indexes=indexes,
        changes_torch=True,
    )
    steps = [
        _(
            "This puts back the versions in {path}, and removes the packages that were added since. "
            "ComfyUI and the node packs stay as they are.",
            path=path,
        )
    ]
    return Plan(
        [*steps, by_hand] if left else steps,
        request=request,
        faults=lambda new: [
            f"{name} {new.version_of(name)}" for name in after if new.version_of(name) != after[name]
        ],
    )


REPAIRS = (
    Repair(
        "rollback",
        N_("Put the packages back as a snapshot had them"),
        rollback,
        quick=True,
        for_packs=True,
        options=(Option("to", "SNAPSHOT", N_("a snapshot from when it worked"), required=True),),
    ),
)
