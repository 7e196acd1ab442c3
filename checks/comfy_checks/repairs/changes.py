"""The only code that changes an install: it replaces files, and is safe to interrupt at any point.

All new files are written to the journal's staging folder before the install is touched. Undoing a change
needs only the record and the backups: no pip, no network and, on one disk, no free space.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..core.files import copy_whole, draft_of, move_whole
from ..core.i18n import _
from ..core.threads import two_at_a_time
from ..evidence.journal import Entry, FileChange, FolderMove, Record
from . import renames
from .journal import Journal
from .plan import Move
from .refusal import Refused
from .renames import free_name

# Maps each path in the install to the staged file that replaces it, or to None if it is removed.
Swaps = Mapping[Path, Path | None]


def digest(path: Path) -> str | None:
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(status.st_mode):
        return hashlib.sha256(b"link " + os.fsencode(path.readlink())).hexdigest()
    if not stat.S_ISREG(status.st_mode):
        return None
    total = hashlib.sha256()
    # Most files are tiny, and a buffer of full size for each would cost more than the hashing.
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(min(status.st_size + 1, 2**20)):
            total.update(block)
    return total.hexdigest()


def _digests(paths: Sequence[Path | None]) -> list[str | None]:
    return [digest(path) if path else None for path in paths]


def _bytecode(paths: Iterable[Path]) -> list[Path]:
    """The cached .pyc files of the source files among these, which must be removed with them.

    Python reuses one if the source has the same size and the same modification time to the second.
    A leftover __pycache__ folder also keeps a removed package importable, as a namespace package.
    """
    stems: dict[Path, set[str]] = {}
    for path in paths:
        if path.suffix == ".py":
            stems.setdefault(path.parent, set()).add(path.stem)
    cached = (
        (file, names) for folder, names in stems.items() for file in (folder / "__pycache__").glob("*.*.pyc")
    )
    return sorted(
        file
        for file, names in cached
        if file.name.removesuffix(".pyc").split(".opt-")[0].rpartition(".")[0] in names
    )


def _read_only(path: Path) -> bool:
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return False
    return stat.S_ISREG(mode) and not mode & stat.S_IWUSR


def _refuse_read_only(paths: Iterable[Path]) -> None:
    """On Linux a rename could replace a read-only file, but someone made it read-only on purpose."""
    locked = [str(p) for p in paths if _read_only(p)]
    if locked:
        raise Refused(_("These files are read-only. Make them writable and try again."), locked[:10])


def _folders_of(paths: Iterable[Path]) -> set[Path]:
    """`parent` is slow over tens of thousands of files, so it is asked of one file in each folder."""
    return {path.parent for path in {path.parts[:-1]: path for path in paths}.values()}


def _remove_empty_folders(folders: Iterable[Path]) -> None:
    """Remove the folders that are empty, the deepest first."""
    for folder in sorted(set(folders), reverse=True):
        with contextlib.suppress(OSError):
            # On Windows rmdir would remove a link to a folder even if that folder has files.
            if not any(folder.iterdir()):
                folder.rmdir()


def prepare(
    journal: Journal,
    record: Record,
    swaps: Swaps,
    set_aside: Sequence[Path] = (),
    moves: Sequence[Move] = (),
    new_folders: Sequence[Path] = (),
) -> Swaps:
    """Fill in the record, and return the swaps in the same order as its files: removals first."""
    whole = {**dict.fromkeys(_bytecode(swaps)), **swaps}
    ordered = dict(sorted(whole.items(), key=lambda swap: (swap[1] is not None, swap[0].parts)))
    _refuse_read_only(ordered)
    before, after = two_at_a_time(_digests, (list(ordered), list(ordered.values())))
    record.files = list(map(FileChange, map(journal.name_of, ordered), before, after))
    record.renames = renames.prepare(journal, moves)
    wanted = {
        *new_folders,
        *(move.to.parent for move in moves),
        *_folders_of(path for path, new in ordered.items() if new),
    }
    parents = {parent for folder in wanted for parent in (folder, *folder.parents)}
    record.new_folders = [journal.name_of(folder) for folder in sorted(parents) if not folder.is_dir()]
    record.moves = [
        FolderMove(journal.name_of(path), journal.name_of(free_name(path, "set-aside"))) for path in set_aside
    ]
    return ordered


def _back_up(path: Path, backup: Path) -> None:
    """Back up with a hard link if possible: it needs no disk space, and the original stays in place."""
    if not path.is_symlink():
        with contextlib.suppress(OSError):
            os.link(path, backup)
            return
    copy_whole(path, backup)


def perform(journal: Journal, entry: Entry, record: Record, swaps: Swaps) -> None:
    numbered = list(enumerate(zip(record.files, swaps.items(), strict=True)))
    for index, (change, (path, new)) in numbered:
        if new is None and change.before:
            move_whole(path, entry.backup(index, change))
    emptied = _folders_of(path for path, new in swaps.items() if new is None)
    _remove_empty_folders(parent for folder in emptied for parent in (folder, *folder.parents))
    for folder in sorted(_folders_of(path for path, new in swaps.items() if new)):
        if not folder.is_dir():
            folder.mkdir(parents=True)
    for index, (change, (path, new)) in numbered:
        if new and change.before:
            _back_up(path, entry.backup(index, change))
        if new:
            move_whole(new, path)
    for folder in map(journal.path_of, record.new_folders):
        if not folder.is_dir():
            folder.mkdir()
    renames.perform(journal, record.renames)
    for move in record.moves:
        folder = journal.path_of(move.path)
        folder.rename(journal.path_of(move.aside))
        # Leave an empty folder in its place, because a symbolic link may point to it.
        folder.mkdir()


def _mode_and_mtime(path: Path) -> tuple[int, int]:
    """Undo restores these too, even when a file's content has not changed."""
    status = path.lstat()
    return status.st_mode, status.st_mtime_ns


def _paths_to_restore(journal: Journal, entry: Entry, record: Record) -> list[tuple[Path, Path | None]]:
    """Each path that undo must still restore, with its backup, or with None if the repair created it.

    Raises Refused, before anything is touched, if a file has changed since the repair or a backup is lost.
    """
    pending: list[tuple[Path, Path | None]] = []
    changed, lost = [], []
    for index, change in enumerate(record.files):
        path, backup = journal.path_of(change.path), entry.backup(index, change)
        now, kept = digest(path), digest(backup)
        # A missing METADATA file means that pip has replaced the package since the repair.
        replaced = entry.state == "done" and path.name == "METADATA" and change.after and now is None
        if replaced or (now not in (change.before, change.after, None) and path.suffix != ".pyc"):
            changed.append(str(path))
        elif change.before is None:
            if now:
                pending.append((path, None))
        elif kept == change.before:
            if now != kept or _mode_and_mtime(path) != _mode_and_mtime(backup):
                pending.append((path, backup))
        elif now != change.before and path.suffix != ".pyc":
            lost.append(str(backup))
    changed += renames.in_the_way(journal, record.renames)
    lost += renames.lost(journal, record.renames)
    forget = _("To keep everything as it is now, run undo with --forget.")
    if changed:
        raise Refused(f"{_('These files have changed since the repair.')} {forget}", changed[:10])
    asides = (journal.path_of(move.aside) for move in record.moves if entry.state == "done")
    if lost := lost + [str(aside) for aside in asides if not aside.is_dir()]:
        raise Refused(f"{_('These backups are missing or damaged.')} {forget}", lost[:10])
    _refuse_read_only(path for path, _backup in pending)
    return pending


def revert(journal: Journal, entry: Entry, record: Record) -> None:
    pending = _paths_to_restore(journal, entry, record)
    entry.mark("undoing")
    renames.revert(journal, record.renames)
    paths = {journal.path_of(change.path) for change in record.files}
    for leftover in (*map(draft_of, sorted(paths)), *_bytecode(paths)):
        if leftover not in paths and os.path.lexists(leftover):
            leftover.unlink()
    for path, backup in pending:
        if backup is None:
            path.unlink()
    bytecode = (path.parent / "__pycache__" for path in paths if path.suffix == ".py")
    _remove_empty_folders([*bytecode, *map(journal.path_of, record.new_folders)])
    for path, backup in pending:
        if backup:
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True)
            move_whole(backup, path)
    for move in record.moves:
        folder, aside = journal.path_of(move.path), journal.path_of(move.aside)
        if aside.is_dir():
            _remove_empty_folders([folder])
            if os.path.lexists(folder):
                folder.rename(free_name(folder, "rebuilt"))
            aside.rename(folder)
    entry.mark("undone")
    shutil.rmtree(entry.folder / "backup", ignore_errors=True)
