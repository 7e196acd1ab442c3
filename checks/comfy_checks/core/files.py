"""The reader's paths, and writing, copying and moving so that an interruption never leaves a partial file."""

from __future__ import annotations

import contextlib
import errno
import itertools
import os
import shutil
import stat
import sys
from pathlib import Path

from .errors import InputError
from .i18n import _


def reader_path(given: str | os.PathLike[str]) -> Path:
    """Make an absolute path of one that was typed or pasted. cmd turns a closing backslash and quote into a quote."""
    text = os.fspath(given)
    text = text if os.path.lexists(text) else text.strip().strip('"')
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111


def _flush_folder(folder: Path) -> None:
    """Sync a folder, so that a rename in it survives a power cut.

    Windows and some file systems have no call for it.
    """
    with contextlib.suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def write_whole(path: Path, data: bytes) -> None:
    """Write to a temporary file and rename it, so that the old content stays until the new is complete."""
    draft = path.parent / f".{os.urandom(16).hex()}.tmp"
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
        _flush_folder(path.parent)
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def require_current_folder() -> None:
    try:
        Path.cwd()
    except OSError as error:
        raise InputError(
            _("The current folder is gone. Change to another folder, and run this again.")
        ) from error


def write_output(path: Path, text: str) -> None:
    """Save something the reader asked for."""
    target = Path(os.path.realpath(path))
    try:
        if os.path.lexists(target) and not target.is_file():
            raise InputError(_("{path} is not a file. Give a file name to write to.", path=path))
        write_whole(target, text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise InputError(_("Cannot write {path}: {reason}", path=path, reason=error.strerror)) from error


def write_new(path: Path, text: str) -> Path:
    """Save under this name, or as NAME-2, NAME-3 and so on if a file has it already. Gives the path written."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    # An empty file holds nothing to lose, and scripts make one to reserve a name.
    if os.path.isfile(path) and path.stat().st_size:  # noqa: PTH113
        path = next(name for name in numbered if not os.path.lexists(name))
    write_output(path, text)
    return path


def copy_rights(source: Path, target: Path) -> None:
    """Copy the permissions and the owner, as far as the file system and our own rights allow."""
    status = source.stat()
    with contextlib.suppress(OSError):
        target.chmod(stat.S_IMODE(status.st_mode))
        if sys.platform != "win32":
            os.chown(target, status.st_uid, status.st_gid)


def draft_of(path: Path) -> Path:
    """The temporary file for a copy to this path.

    Its name is fixed, so that undo can delete what a killed copy left.
    """
    return path.with_name(f"{path.name}.part~")


def copy_whole(source: Path, target: Path) -> None:
    draft = draft_of(target)
    try:
        shutil.copyfile(source, draft, follow_symlinks=False)
        if not source.is_symlink():
            with draft.open("r+b") as stream:
                os.fsync(stream.fileno())
            status = source.stat()
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            copy_rights(source, draft)
        draft.replace(target)
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def move_whole(source: Path, target: Path) -> None:
    """Rename the file, which needs no free space. Between two disks, copy it and delete the source."""
    try:
        # Path.replace also parses the new path, which adds up over the files of large packages.
        os.replace(source, target)  # noqa: PTH105
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        copy_whole(source, target)
        source.unlink()
