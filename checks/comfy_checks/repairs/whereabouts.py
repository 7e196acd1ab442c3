"""Find the files of a recorded repair in an install that may have been moved or copied since."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from ..evidence.journal import Entry, History, Record


def _from_name(home: Path, name: str) -> Path:
    return Path(os.path.normpath(home / name))


def _older_twins(journal: History, entry: Entry, paths: list[Path]) -> Iterator[Path]:
    """The installs near these paths that hold the same record, and had their journal before this one."""
    record, born = entry.file.read_bytes(), _created_at(journal.folder)
    for folder in {parent for path in paths for parent in Path(os.path.realpath(path)).parents}:
        with contextlib.suppress(OSError):
            for home in (home for child in folder.iterdir() for home in (child, child / journal.home.name)):
                other = home / journal.folder.name
                with contextlib.suppress(OSError):
                    records = (file.read_bytes() for file in (other / entry.folder.name).glob("*.json"))
                    if record in records and _created_at(other) < born:
                        yield home


def _created_at(folder: Path) -> int:
    """When this journal was created or copied here. A copy keeps the modification time, so that would not tell."""
    try:
        return (folder / ".gitignore").stat().st_ctime_ns
    except OSError:
        return 0


def _left_behind(home: Path, path: Path) -> Iterator[Path]:
    """Where the install was, if a folder of this path is now beside it, as a venv that came along is."""
    for above in home.parents[:2]:
        for folder, name in zip(reversed(path.parents), path.parts[1:], strict=True):
            old = folder / home.relative_to(above)
            if os.path.lexists(above / name) and (_is_install(old) or not os.path.lexists(folder / name)):
                yield old


def _is_install(home: Path) -> bool:
    return os.path.exists(home / "main.py") or os.path.exists(home / ".comfy-checks")  # noqa: PTH110


def _first_home(journal: History, entry: Entry, record: Record) -> Path:
    """Where the install was when it was repaired. Formats 1 and 2 do not say, so their paths must tell."""
    if record.home:
        return Path(record.home)
    absolute = (change.path for change in record.files if Path(change.path).is_absolute())
    names = [*itertools.islice(absolute, 1), *(rename.to for rename in record.renames)]
    paths = [_from_name(journal.home, name) for name in names]
    outside = (path for path in paths if not path.is_relative_to(journal.home))
    twins = sorted(_older_twins(journal, entry, [journal.home, *paths]))
    return next(
        iter([*twins, *(old for path in outside for old in _left_behind(journal.home, path))]), journal.home
    )


class Whereabouts:
    """Turns the names in one record into the paths of the install in which undo runs."""

    def __init__(self, journal: History, entry: Entry, record: Record) -> None:
        self._home, self.first_home = journal.home, _first_home(journal, entry, record)
        self._moved = self.first_home != self._home
        self._copied = (
            self._moved and _is_install(self.first_home) and not self.first_home.samefile(self._home)
        )
        self._real = functools.cache(os.path.realpath)

    def path(self, name: str) -> Path:
        """Where a recorded file is now. One outside the install has moved with it if its topmost folder has."""
        if not (self._moved and Path(name).is_absolute()):
            return _from_name(self._home, name)
        try:
            steps = Path(os.path.relpath(name, self.first_home)).parts
        except ValueError:
            # On another drive.
            return Path(name)
        top = _from_name(self._home, str(Path(*steps[: steps.count("..") + 1])))
        return _from_name(self._home, str(Path(*steps))) if os.path.lexists(top) else Path(name)

    def is_the_originals(self, name: str) -> bool:
        """Whether this is a copy that has no such file of its own, but shares the original's."""
        return self._copied and (
            self._real(self.path(name).parent) == self._real(_from_name(self.first_home, name).parent)
        )
