"""Writing an install's journal of repairs."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import stat
from pathlib import Path

from ..core.files import write_whole
from ..evidence.journal import Entry, History, Record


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


class Journal(History):
    @property
    def stage(self) -> Path:
        """Where new files wait. The name is short because Windows limits the length of pip's paths under it."""
        return self.folder / "new"

    def open_stage(self) -> Path:
        self.clear_stage()
        self.stage.mkdir(parents=True)
        if not (self.folder / ".gitignore").exists():
            write_whole(self.folder / ".gitignore", b"*\n")
        return self.stage

    def clear_stage(self) -> None:
        """Delete the files that wait to be installed, and the journal's folder if it never got a record."""
        shutil.rmtree(self.stage, ignore_errors=True)
        with contextlib.suppress(OSError):
            for draft in self.folder.glob(".*.tmp"):
                draft.unlink()
            if {path.name for path in self.folder.iterdir()} <= {".gitignore"}:
                shutil.rmtree(self.folder)

    def begin(self, record: Record) -> Entry:
        number = max((number for number, _folder in self._folders()), default=0) + 1
        draft = Entry(self.stage / "entry", "started")
        (draft.folder / "backup").mkdir(parents=True)
        record.home = str(self.home)
        write_whole(draft.file, json.dumps(record, default=vars, indent=1).encode())
        entry = Entry(self.folder / f"{number:04}-{record.repair}", "started")
        draft.folder.rename(entry.folder)
        return entry
