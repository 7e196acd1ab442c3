"""Decide which packages of a recorded repair must stay as they are. Each goes back whole, or not at all."""

from __future__ import annotations

import contextlib
import email
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ..core.i18n import _
from ..core.text import read_text
from ..evidence.journal import PackageChange
from .distributions import listed_in, package_of

_INFO = (".dist-info", ".egg-info")
# pip and uv write these anew at each install, also of the same wheel.
_INSTALLER_NOTES = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json", "uv_build.json")


def _rejects(metadata: Path | None, name: str, version: str | None) -> bool:
    """Whether the package that a METADATA file describes cannot do with this version of another, or without it."""
    text = read_text(metadata) if metadata else None
    for line in email.message_from_string(text or "").get_all("Requires-Dist", ()):
        with contextlib.suppress(ValueError):
            wanted = Requirement(line)
            if canonicalize_name(wanted.name) != name or (wanted.marker and not wanted.marker.evaluate()):
                continue
            if version is None or not wanted.specifier.contains(version, prereleases=True):
                return True
    return False


class RecordedPackages:
    """The packages of a recorded repair, and their files. `backups` maps each path of the record to its backup."""

    def __init__(self, changes: Sequence[PackageChange], backups: Mapping[Path, Path]) -> None:
        self._changes, self._backups = {change.name: change for change in changes}, backups
        self._infos = sorted({path.parent for path in backups if changes and path.parent.suffix in _INFO})
        self._site = min(
            (info.parent for info in self._infos), key=lambda site: len(site.parts), default=None
        )
        self._infos = [info for info in self._infos if info.parent == self._site]
        self._present = list(self._site.glob("[!~]*-info")) if self._site else []
        self._owners: dict[Path, set[str]] = {}
        for info in {*self._infos, *(info for name in self._changes for info in self._installed(name))}:
            lists = filter(None, (info / "RECORD", backups.get(info / "RECORD")))
            for name in (name for file in lists for name in listed_in(file) or ()):
                path = Path(os.path.normpath(info.parent / name))
                self._owners.setdefault(path, set()).add(package_of(info))

    def of(self, path: Path) -> set[str]:
        """The packages that a file belongs to. One that no RECORD lists may be of any."""
        if path.parent.name == "__pycache__":
            path = path.parent.with_name(path.name.partition(".")[0] + ".py")
        if path in self._owners:
            return self._owners[path]
        if self._site not in path.parents:
            return set()
        return {package_of(info) for info in self._infos if info in path.parents} or set(self._changes)

    def by_installer(self, path: Path) -> bool:
        """Whether the installer makes this file itself: a note in the dist-info folder, or a script."""
        if path.parent.suffix in _INFO:
            return path.name in _INSTALLER_NOTES
        return (
            path.parent.name in ("bin", "Scripts") and path in self._owners and self._site not in path.parents
        )

    def added_by_installers(self) -> list[Path]:
        """Notes that a later install has added. They would keep the folder of a removed version alive."""
        notes = (info / name for info in self._infos for name in _INSTALLER_NOTES)
        return [path for path in notes if path not in self._backups and os.path.lexists(path)]

    def _installed(self, name: str) -> list[Path]:
        return [info for info in self._present if package_of(info) == name and (info / "METADATA").is_file()]

    def _replaced(self, names: Collection[str], *, finished: bool) -> Iterator[str]:
        """The packages that the reader has since removed, or changed to a version that the record does not know."""
        for name in names:
            installed = self._installed(name)
            if set(installed) - set(self._infos) or (
                finished and self._changes[name].after and not installed
            ):
                yield name

    def _at_odds(self, stays: str, goes: str) -> bool:
        """Whether one package as it is now and another as it was would reject each other."""
        now = next(iter(self._installed(stays)), None)
        old = (self._backups.get(info / "METADATA") for info in self._infos if package_of(info) == goes)
        return _rejects(now and now / "METADATA", goes, self._changes[goes].before) or any(
            _rejects(file, stays, now.stem.partition("-")[2] if now else None) for file in old
        )

    def staying(self, obstacles: Mapping[Path, str], pending: set[Path], *, finished: bool) -> dict[str, str]:
        """Each package that stays, and why. `pending` are the files that undo would otherwise change."""
        owners = {frozenset(self.of(path)) for path in (*pending, *obstacles) if path.suffix != ".pyc"}
        unfinished = [name for name in self._changes if any(name in names for names in owners)]
        staying = dict.fromkeys(
            self._replaced(unfinished, finished=finished), _("It was replaced or removed since the repair.")
        )
        for path, why in obstacles.items():
            staying = dict.fromkeys(sorted(self.of(path)), why) | staying
        waiting = list(staying)
        while waiting:
            stays = waiting.pop()
            for goes in [name for name in unfinished if name not in staying]:
                if any({stays, goes} <= names for names in owners) or self._at_odds(stays, goes):
                    staying[goes] = _("It goes together with {name}.", name=stays)
                    waiting.append(goes)
        return staying
